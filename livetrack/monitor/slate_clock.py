"""A service's timecode, run on between its messages."""

from collections import deque

from livetrack.tracking.timecode import Timecode
from livetrack.tracking.timecode_track import SyncPoint

_KEPT_POINTS = 8  # two seconds of messages
_LONGEST_DELAY_S = 0.3  # a timecode that is further behind than this has jumped back


class SlateClock:
    """A message can be read late but never early, so of the last few, the one that is furthest ahead is believed."""

    def __init__(self) -> None:
        self.source = ""  # "time of day", "LTC" or "free run"
        self._points: deque[SyncPoint] = deque(maxlen=_KEPT_POINTS)
        self._best: SyncPoint | None = None

    def hear(self, timecode: Timecode, source: str, now: float) -> None:
        expected = self.at(now)
        if expected and (expected.rate != timecode.rate or expected.seconds_since(timecode) > _LONGEST_DELAY_S):
            self._points.clear()
        self.source = source
        self._points.append(SyncPoint(now, timecode))
        self._best = max(self._points, key=lambda point: point.at(now).seconds_since(timecode))

    def at(self, now: float) -> Timecode | None:
        """Return the timecode at a time of the monitor's clock, if any has been heard."""
        return self._best.at(now) if self._best else None
