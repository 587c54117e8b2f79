"""Poses at any times to poses on an exact grid."""

import math
from collections.abc import Iterator

from livetrack.arrays import Floats

_SAME_TIME_S = 2e-5  # times in text files are rounded
_LONGEST_BLEND_S = 0.55  # over a longer gap the pose is held, since a slow glide would pass for a performance


def _between(before: Floats, after: Floats, fraction: float) -> Floats:
    after = after.copy()
    after[(before[:, 3:] * after[:, 3:]).sum(axis=1) < 0.0, 3:] *= -1.0
    return before + fraction * (after - before)


class Resampler:
    """Rows fall at `origin_time` + k / `rate_hz`, from the one nearest to the first poses."""

    def __init__(self, rate_hz: float, origin_time: float) -> None:
        self._rate_hz, self._origin_time = rate_hz, origin_time
        self._next_row, self._last_elapsed = 0, 0.0
        self.last_poses: Floats | None = None

    def add(self, time: float, poses: Floats) -> Iterator[Floats]:
        """Take poses (n, 7) and give the rows up to their time. Rotations in between are not normalised."""
        elapsed, before, last_elapsed = time - self._origin_time, self.last_poses, self._last_elapsed
        self.last_poses, self._last_elapsed = poses, elapsed
        if before is None:
            self._next_row = math.ceil(elapsed * self._rate_hz - 0.5)
        while (row_elapsed := self._next_row / self._rate_hz) <= elapsed + _SAME_TIME_S:
            self._next_row += 1
            if before is None or row_elapsed >= elapsed - _SAME_TIME_S or elapsed <= last_elapsed:
                yield poses
            elif elapsed - last_elapsed > _LONGEST_BLEND_S:
                yield before
            else:
                yield _between(before, poses, (row_elapsed - last_elapsed) / (elapsed - last_elapsed))

    @property
    def next_row_is_nearer(self) -> bool:
        """To the last poses, than the last row is."""
        return self._next_row <= self._last_elapsed * self._rate_hz + 0.5
