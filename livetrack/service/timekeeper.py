"""A run's timecode: from LTC where there is some, and otherwise from the time of day."""

import math
from datetime import datetime

from livetrack.outputs.tick import TakeStatus
from livetrack.service.sound.ltc_follower import LOST_AFTER_S, LtcFollower, LtcReading
from livetrack.tracking.timecode import DEFAULT_RATE, Timecode, TimecodeRate
from livetrack.tracking.timecode_track import SyncPoint

_INTERVAL_S = 0.25


class Timekeeper:
    """Ties the timecode to the frames' clock, a few times a second. A tick's own is worked out only if it is wanted."""

    def __init__(self, rate: TimecodeRate | None, ltc: LtcFollower | None = None) -> None:
        """`rate` is the one that the user asked for, if any."""
        self._rate = rate
        self._ltc = ltc
        self._point: SyncPoint | None = None
        self._on_clock: SyncPoint | None = None  # the same on the computer's clock, which a fast replay outruns
        self._due_s = -math.inf
        self._notices: list[str] = []

    def sync(self, frame_time: float, clock_s: float, wall_time: float, take: TakeStatus) -> SyncPoint:
        """Return the sync point for a tick. A take looks at the time of day once, and then keeps its own time."""
        is_take_starting = take.state != "off" and not take.duration_s
        if self._point and clock_s < self._due_s and not is_take_starting:
            return self._point
        self._due_s = clock_s + _INTERVAL_S
        if reading := self._ltc and self._ltc.reading:
            self._point = self._by_ltc(reading, clock_s)._replace(time=frame_time)
        elif not (self._point and take.duration_s):
            if self._ltc and not self._point:
                self._notices.append("NO LTC is heard, so timecode is the time of day until it is. See --ltc-device.")
            timecode = Timecode.of_day(datetime.fromtimestamp(wall_time), self._rate or DEFAULT_RATE)
            self._point = SyncPoint(frame_time, timecode)
        return self._point

    def drain_notices(self) -> list[str]:
        notices = self._notices
        self._notices = []
        return notices

    def _by_ltc(self, reading: LtcReading, clock_s: float) -> SyncPoint:
        timecode = reading.at(clock_s)
        own = timecode.rate
        if self._rate and self._rate == TimecodeRate(2 * own.fps, own.is_drop_frame):  # LTC goes no higher than 30
            timecode = Timecode.at(timecode.seconds, self._rate)
        point = SyncPoint(clock_s, timecode, "LTC" if clock_s - reading.clock_s < LOST_AFTER_S else "free run")
        self._tell_of(point, reading.channel)
        self._on_clock = point
        return point

    def _tell_of(self, point: SyncPoint, channel: int) -> None:
        before = self._on_clock
        timecode = point.timecode
        if point.source == "free run":
            if not (before and before.source == "free run"):
                self._notices.append(f"LTC is LOST at {timecode}. The timecode runs on by the computer's clock.")
        elif not before or before.timecode.rate != timecode.rate:
            not_as_asked = f", not {self._rate}" if self._rate and self._rate != timecode.rate else ""
            self._notices.append(
                f"Following LTC on channel {channel} from {timecode}, at {timecode.rate} frames a second{not_as_asked}."
            )
        elif not before.leads_to(point):
            self._notices.append(f"LTC has JUMPED from {before.at(point.time)} to {timecode}.")
        elif before.source == "free run":
            self._notices.append(f"LTC is back at {timecode}.")
