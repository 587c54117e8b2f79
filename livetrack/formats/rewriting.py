"""Making a new version of a growing file, without holding up whoever writes to it."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from io import SEEK_END, FileIO

from livetrack.formats.drafts import draft_of, sync
from livetrack.formats.growing_file import GrowingFile

Conversion = Callable[[Iterable[bytes]], Iterable[bytes]]


class Rewriting:
    """Another thread makes a draft of what a conversion gives of the file's lines, while the file grows on."""

    def __init__(self, file: GrowingFile, conversion: Conversion) -> None:
        """The conversion must stop at the last line that the file has by now. The file may be moved meanwhile."""
        self._file = file
        with ExitStack() as stack:
            self._draft = stack.enter_context(draft_of(file.settled_path()))
            self._old = stack.enter_context(file.path.open("rb"))
            self._work = stack.enter_context(ThreadPoolExecutor(1)).submit(self._convert, conversion)
            self._cleanup = stack.pop_all()

    @property
    def is_ready(self) -> bool:
        return self._work.done()

    def finish(self, ending: bytes, patch_offset: int, patch: bytes) -> None:
        """Wait for the draft, add an ending, patch it, and put it in the file's place. An OSError leaves the file."""
        with self._cleanup:
            self._work.result()
            with self._draft.open("r+b") as new:
                new.seek(0, SEEK_END)
                new.write(ending)
                new.seek(patch_offset)
                new.write(patch)
            self._file.replace_by(self._draft)

    def close(self) -> None:
        """Remove the draft, if it was not put in the file's place."""
        self._cleanup.close()

    def _convert(self, conversion: Conversion) -> None:
        with self._old, self._draft.open("wb") as new:
            new.writelines(conversion(self._old))
        with FileIO(self._draft, "r+") as file:
            sync(file)  # or a power cut could leave an empty file in the old one's place
