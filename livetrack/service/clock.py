"""The service's clocks, and what is worth saying when they misbehave."""

import math
import sys
import time
from collections.abc import Iterator

from livetrack.limits import SHORTEST_GAP_S
from livetrack.outputs.tick import TakeStatus

_LEAST_JUMP_S = 1.0


class Clock:
    """The loop's only source of time, so that a test can put a simulated one in its place."""

    def now(self) -> float:
        """Return seconds that go on while the machine sleeps, and that nobody can set."""
        if sys.platform == "linux":  # perf_counter stands still while Linux sleeps
            return time.clock_gettime(time.CLOCK_BOOTTIME)
        return time.perf_counter()

    def wall(self) -> float:
        return time.time()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


def moment(elapsed_s: float, take: TakeStatus) -> str:
    """Return the present in words: in the take's own time if one is being recorded, as `faults` has it."""
    return f"{elapsed_s:.1f} s of the run" if take.state == "off" else f"{take.duration_s:.1f} s of the take"


class TimeWatch:
    def __init__(self, period_s: float) -> None:
        self._longest_s = max(SHORTEST_GAP_S, 2.0 * period_s)
        self._elapsed_s = self._wall_at_start = math.nan

    def notices(self, elapsed_s: float, wall_time: float, take: TakeStatus) -> Iterator[str]:
        """Give a notice if the run has stalled, or the computer's clock has been set, since the last poll."""
        before = self._elapsed_s
        shift_s = wall_time - elapsed_s - self._wall_at_start
        self._elapsed_s = elapsed_s
        self._wall_at_start = wall_time - elapsed_s
        if elapsed_s - before > self._longest_s:
            stalled_s = elapsed_s - before
            if take.duration_s >= stalled_s:
                when = f"from {take.duration_s - stalled_s:.2f} to {take.duration_s:.2f} s of the take"
            else:
                when = f"from {before:.2f} to {elapsed_s:.2f} s of the run"
            yield f"No samples {when}: the machine stalled or slept."
        elif abs(shift_s) > _LEAST_JUMP_S:
            when = moment(elapsed_s, take)
            yield f"The computer's clock moved by {shift_s:+.0f} s at {when}. Takes keep their own time."
