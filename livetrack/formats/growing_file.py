"""A file that can be read while it is being written, and after a crash."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from io import FileIO
from pathlib import Path

from livetrack.formats.drafts import draft_of, publish, sync, when_free


class GrowingFile:
    """A new file that grows by whole pieces: it appears with its first, and a piece that fails is taken back."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file: FileIO | None = None
        self.size = 0

    def append(self, piece: bytes) -> None:
        if self._file is None:
            with draft_of(self.path) as draft:
                draft.write_bytes(piece)
                publish(draft, self.path)
            when_free(self._reopen)
        else:
            try:
                self.patch(self.size, piece)
            except OSError:
                with suppress(OSError):  # the first error is the one that explains
                    self._file.truncate(self.size)
                raise
        self.size += len(piece)

    def rewrite(self, converted: Callable[[Iterable[bytes]], Iterable[bytes]]) -> None:
        """Replace the file in one step by what `converted` makes of its lines. After an OSError it is as it was."""
        assert self._file
        with draft_of(self.path) as draft:
            with self.path.open("rb") as old, draft.open("wb") as new:
                new.writelines(converted(old))
                size = new.tell()
            with FileIO(draft, "r+") as file:
                sync(file)  # or a power cut could leave an empty file in the old one's place
            self._file.close()  # Windows cannot replace a file that is open
            try:
                when_free(lambda: draft.replace(self.path))
                self.size = size
            finally:
                when_free(self._reopen)

    def _reopen(self) -> None:
        self._file = FileIO(self.path, "r+")

    def patch(self, offset: int, piece: bytes) -> None:
        assert self._file
        self._file.seek(offset)
        while piece:
            piece = piece[self._file.write(piece) :]

    def close(self) -> None:
        if self._file:
            with self._file:
                sync(self._file)
