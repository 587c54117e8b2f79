"""Turning a stream of poses at any times into rows on an exact grid."""

import math
from collections.abc import Iterator

from livetrack.arrays import Floats
from livetrack.geometry.interpolation import poses_between

_SAME_TIME_S = 2e-5  # times in text files are rounded
_LONGEST_BLEND_S = 0.55  # over a longer gap the pose is held, since a slow glide would pass for a performance


class Resampler:
    """Row k falls at `origin_time` + k / `rate_hz`. They run from the one nearest the first poses to the last's."""

    def __init__(self, rate_hz: float, origin_time: float) -> None:
        self._rate_hz = rate_hz
        self._origin_time = origin_time
        self._first_row = 0
        self._next_row = 0
        self._last_poses: Floats | None = None
        self._last_elapsed_s = 0.0

    def add(self, time: float, poses: Floats) -> list[Floats]:
        """Take the poses (n, 7) at the next time, and return the rows that are due by then."""
        return [row for row, _ in self.add_with_shares(time, poses)]

    def add_with_shares(self, time: float, poses: Floats) -> list[tuple[Floats, float]]:
        """Take the next poses, and return each row that is due with its share of the way to them, from 0 to 1."""
        elapsed_s = time - self._origin_time
        if self._last_poses is None:
            self._first_row = self._next_row = math.ceil(elapsed_s * self._rate_hz - 0.5)
        rows = []
        while (row_s := self._next_row / self._rate_hz) <= elapsed_s + _SAME_TIME_S:
            rows.append(self._row_at(row_s, elapsed_s, poses))
            self._next_row += 1
        self._last_poses = poses
        self._last_elapsed_s = elapsed_s
        return rows

    def finish(self, stride: int = 1) -> Iterator[Floats]:
        """Hold the last poses up to the row nearest to them, among those whose number is a multiple of `stride`."""
        if self._last_poses is not None:
            nearest_row = stride * math.floor(self._last_elapsed_s * self._rate_hz / stride + 0.5)
            for _ in range(self._next_row, max(nearest_row, self._first_row) + 1):
                yield self._last_poses

    def _row_at(self, row_s: float, elapsed_s: float, poses: Floats) -> tuple[Floats, float]:
        gap_s = elapsed_s - self._last_elapsed_s
        if self._last_poses is None or row_s >= elapsed_s - _SAME_TIME_S or gap_s <= 0.0:
            return poses, 1.0
        if gap_s > _LONGEST_BLEND_S:
            return self._last_poses, 0.0
        share = (row_s - self._last_elapsed_s) / gap_s
        return poses_between(self._last_poses, poses, share), share
