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
        self._is_paused = False  # it was closed to be replaced
        self.size = 0

    @property
    def is_settled(self) -> bool:
        """Whether `settled_path` and `replace_by` would not have to wait."""
        return True

    def append(self, piece: bytes, then_patch: tuple[int, bytes] | None = None) -> None:
        """Add a piece. Any but the first may have `then_patch`: an offset and bytes, such as a count of the pieces.

        That follows the piece with nothing between, so that a kill seldom parts them.
        """
        if self._file is None:
            with draft_of(self.path) as draft:
                draft.write_bytes(piece)
                publish(draft, self.path)
            when_free(self._reopen)
        else:
            self._resume()
            try:
                self.patch(self.size, piece)
                if then_patch:
                    self.patch(*then_patch)
            except OSError:
                with suppress(OSError):  # the first error is the one that explains
                    self._file.truncate(self.size)
                raise
        self.size += len(piece)

    def settled_path(self) -> Path:
        """Return where the file is, once nothing else is being done to it."""
        return self.path

    def replace_by(self, draft: Path) -> None:
        """Put a draft in the file's place in one step. After an OSError the file is as it was.

        The next write opens it again, so that a failure to do that is not taken for a failure to replace it.
        """
        assert self._file
        path = self.settled_path()
        size = draft.stat().st_size
        self._file.close()  # Windows cannot replace a file that is open
        self._is_paused = True
        when_free(lambda: draft.replace(path))
        self.size = size

    def _resume(self) -> None:
        if self._is_paused:
            when_free(self._reopen)
            self._is_paused = False

    def _reopen(self) -> None:
        self._file = FileIO(self.path, "r+")

    def patch(self, offset: int, piece: bytes) -> None:
        assert self._file
        self._file.seek(offset)
        while piece:
            piece = piece[self._file.write(piece) :]

    def close(self) -> None:
        if self._file:
            self._resume()
            with self._file:
                sync(self._file)
