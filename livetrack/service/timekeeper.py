"""A run's timecode."""

import math
from datetime import datetime

from livetrack.outputs.tick import TakeStatus
from livetrack.tracking.timecode import DEFAULT_RATE, Timecode, TimecodeRate
from livetrack.tracking.timecode_track import SyncPoint

_INTERVAL_S = 0.25


class Timekeeper:
    """Ties the timecode to the frames' clock, a few times a second. A tick's own is worked out only if it is wanted."""

    def __init__(self, rate: TimecodeRate | None) -> None:
        self._rate = rate or DEFAULT_RATE
        self._point: SyncPoint | None = None
        self._due_s = -math.inf

    def sync(self, frame_time: float, clock_s: float, wall_time: float, take: TakeStatus) -> SyncPoint:
        """Return the sync point for a tick. A take looks at the time of day once, and then keeps its own time."""
        is_take_starting = take.state != "off" and not take.duration_s
        if self._point and clock_s < self._due_s and not is_take_starting:
            return self._point
        self._due_s = clock_s + _INTERVAL_S
        if not (self._point and take.duration_s):
            self._point = SyncPoint(frame_time, Timecode.of_day(datetime.fromtimestamp(wall_time), self._rate))
        return self._point
