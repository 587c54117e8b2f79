"""The most that livetrack takes on, well above real use. docs/reliability.md lists them for users."""

import math

from livetrack.errors import LivetrackError

MOST_DEVICES = 256
MOST_JOINTS, DEEPEST_NESTING = 2000, 200
MOST_JOINT_FRAMES = 50_000_000  # ten hours of the humanoid at 60 frames a second
FRAME_RATES_HZ = (1.0, 10_000.0)  # of a BVH that is read
LONGEST_S = 24 * 3600.0
LOG_RATES_HZ = (0.5, 10_000.0)  # of a log without times
LONGEST_LINE, LARGEST_HIERARCHY, LARGEST_RECORD_BYTES = 1 << 20, 16 << 20, 64 << 20  # in a log, a BVH and a take
LARGEST_BYTES = {"settings": 16 << 20, "avatar": 1 << 30, "BVH": 2 << 30}

SHORTEST_GAP_S = 0.25  # a spell without frames that is worth a word
_GAP_ALLOWANCE_S, _LONGEST_STEP_S = 600.0, 2.0


class Span:
    """The time that a recording covers. Gaps are filled when it is solved, so a few bytes must not claim days."""

    def __init__(self, longest_s: float = LONGEST_S) -> None:
        self._longest_s = min(longest_s, LONGEST_S)
        self._first, self._last, self._empty_s = math.nan, math.nan, 0.0

    def extend(self, time: float) -> None:
        if not math.isfinite(time):
            raise LivetrackError(f"The time is {time}. Give a number.")
        if math.isnan(self._first):
            self._first = self._last = time
        if time < self._last:
            raise LivetrackError(f"The time goes back from {self._last:g} to {time:g} s. Split the file there.")
        if time - self._last > _LONGEST_STEP_S:
            self._empty_s += time - self._last
            if 2.0 * self._empty_s > _GAP_ALLOWANCE_S + time - self._first:
                raise LivetrackError(
                    f"The time leaps from {self._last:g} to {time:g} s, and a recording's gaps may be only "
                    f"{_GAP_ALLOWANCE_S / 60:g} minutes longer than the rest of it. Mend that time, or split the file."
                )
        if time - self._first > self._longest_s:
            raise LivetrackError(f"It lasts more than {self._longest_s / 3600:g} hours. Split the file.")
        self._last = time
