"""Giving finger joints to a BVH that has rows on disk already."""

from collections.abc import Iterable, Iterator
from itertools import islice

from livetrack.formats.bvh.layout import Layout, count_text
from livetrack.formats.growing_file import GrowingFile
from livetrack.formats.rewriting import Rewriting


class Widening:
    """The version with fingers of a file that grows on without them."""

    def __init__(self, file: GrowingFile, old: Layout, old_count: int, rows: list[bytes]) -> None:
        """The file has `old_count` rows of the `old` layout. `rows`, to which the writer adds, are all after those."""
        self.layout = old.with_fingers()
        self.rows = rows
        self._file = file
        self._old = old
        self._old_count = old_count
        self._rewriting: Rewriting | None = None

    def advance(self) -> bool:
        """Begin to rewrite the old rows, unless that has begun, and return whether they are done."""
        if not self._rewriting:
            self._rewriting = Rewriting(self._file, self._widened)
            return False
        return self._rewriting.is_ready

    def finish(self, frame_count: int) -> list[bytes]:
        """Replace the file, which has so many rows by now, and return those that are still to be written."""
        assert self._rewriting
        written = frame_count - self._old_count
        self._rewriting.finish(b"".join(self.rows[:written]), self.layout.count_offset, count_text(frame_count))
        return self.rows[written:]

    def close(self) -> None:
        if self._rewriting:
            self._rewriting.close()

    def _widened(self, lines: Iterable[bytes]) -> Iterator[bytes]:
        yield self.layout.head(self._old_count)
        first = self._old.head(self._old_count).count(b"\n")
        yield from map(self._old.with_resting_fingers, islice(lines, first, first + self._old_count))
