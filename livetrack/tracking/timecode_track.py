"""The timecode throughout a recording. A generator's clock drifts against ours, so one start would not be enough."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from livetrack.arrays import Floats
from livetrack.tracking.timecode import Timecode

TimecodeSource = Literal["time of day", "LTC", "free run"]  # a free run goes on from LTC that was lost

_MOST_DRIFT = 0.002  # between two clocks, in seconds a second


class SyncPoint(NamedTuple):
    """The timecode at one time of the frames' clock."""

    time: float
    timecode: Timecode
    source: TimecodeSource = "time of day"

    def at(self, time: float) -> Timecode:
        """Return the timecode at another time, had both clocks run alike."""
        return self.timecode.later(time - self.time)

    def leads_to(self, later: "SyncPoint") -> bool:
        """Return whether a later point goes on from this one, with no jump of the timecode between them."""
        allowed_s = 0.5 / self.timecode.rate.fps + _MOST_DRIFT * abs(later.time - self.time)
        return abs(later.timecode.seconds_since(self.at(later.time))) <= allowed_s


@dataclass(frozen=True)
class TimecodeTrack:
    """Maps between timecode and the seconds from the first frame of a take or a performance."""

    points: tuple[SyncPoint, ...]  # at least one, in order of time
    first_time: float  # of the first frame, on the points' clock
    speed: float = 1.0  # seconds of that clock to each of the performance's

    @classmethod
    def through(cls, points: Iterable[SyncPoint], first_time: float) -> "TimecodeTrack":
        """Return the track of a take. LTC that came late also holds for the frames before it."""
        ordered = sorted(points, key=lambda point: point.time)
        from_ltc = [point for point in ordered if point.source != "time of day"]
        return cls(tuple(from_ltc or ordered), first_time)

    @property
    def start(self) -> Timecode:
        return self.at(0.0)

    @property
    def source(self) -> TimecodeSource:
        """Where the timecode came from. It is LTC if any of it did."""
        return "LTC" if any(point.source == "LTC" for point in self.points) else self.points[0].source

    def at(self, time_s: float) -> Timecode:
        """Return the timecode at so many seconds from the first frame."""
        time = self.first_time + self.speed * time_s
        index = bisect_right(self.points, time, key=lambda point: point.time)
        before = self.points[max(index - 1, 0)]
        if 0 < index < len(self.points) and before.leads_to(after := self.points[index]):
            drift_s = after.timecode.seconds_since(before.at(after.time))
            return before.at(time + drift_s * (time - before.time) / (after.time - before.time))
        return before.at(time)

    def time_of(self, timecode: Timecode) -> float:
        """Return when a timecode of any rate came, in seconds from the first frame. That may be outside the take."""
        return float(self.times_of(np.array([timecode.seconds]))[0])

    def times_of(self, timecodes_s: Floats) -> Floats:
        """Return `time_of` for many timecodes, each given as its `seconds`.

        Where the timecode jumped, each is placed in the first stretch that holds it, or else by the nearest.
        """
        times = np.zeros(len(timecodes_s))
        least_miss_s = np.full(len(timecodes_s), np.inf)
        for stretch in self._stretches():
            first = stretch[0].timecode
            steps_s = [after.timecode.seconds_since(before.timecode) for before, after in pairwise(stretch)]
            known_s = np.cumsum([0.0, *steps_s])
            day_s = first.rate.day_s
            earliest_s = (known_s[-1] - day_s) / 2  # half a day before the stretch's middle
            wanted_s = (timecodes_s - first.seconds - earliest_s) % day_s + earliest_s
            beyond_s = wanted_s - np.clip(wanted_s, 0.0, known_s[-1])
            is_nearer = np.abs(beyond_s) < least_miss_s
            times[is_nearer] = (np.interp(wanted_s, known_s, [point.time for point in stretch]) + beyond_s)[is_nearer]
            least_miss_s[is_nearer] = np.abs(beyond_s[is_nearer])
        return (times - self.first_time) / self.speed

    def from_time(self, time_s: float) -> "TimecodeTrack":
        """Return the track of a performance whose first frame is at this time of ours."""
        return replace(self, first_time=self.first_time + self.speed * time_s)

    def faster(self, speed: float) -> "TimecodeTrack":
        """Return the track of this performance played so many times as fast. Each moment keeps its timecode."""
        return replace(self, speed=self.speed * speed)

    def _stretches(self) -> list[list[SyncPoint]]:
        stretches = [[self.points[0]]]
        for before, after in pairwise(self.points):
            if before.leads_to(after):
                stretches[-1].append(after)
            else:
                stretches.append([after])
        return stretches
