"""A file that can be read while it is being written, and after a crash."""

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
