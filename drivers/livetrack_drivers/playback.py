"""Playing frames that already exist, at their own pace."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Annotated

from livetrack.calibration.calibration import Calibration
from livetrack.calibration.cast import CastMember
from livetrack.errors import LivetrackError
from livetrack.formats.time_range import TimeRange
from livetrack.plugins import Parameter
from livetrack.simulation.models import Model
from livetrack.tracking.frame import Frame
from livetrack.tracking.source import Source, SourceEnded

Speed = Annotated[float, Parameter("how much faster to play", "", 0.01, 1000)]
Loop = Annotated[bool, Parameter("play over and over")]
AsTheFlag = Annotated[str, Parameter("as the flag of this name")]


def number_in(name: str, text: str, what: str) -> float | None:
    """Return a parameter's number, which is text so that 0 differs from none."""
    try:
        return float(text) if text else None
    except ValueError:
        raise LivetrackError(f"{name} is {text!r}. Give {what}.") from None


def range_of(start: str, end: str, segment: str) -> TimeRange:
    """Return the range that a source's parameters of these names ask for."""
    seconds = "the seconds from the first frame, such as 2.5"
    return TimeRange(number_in("start", start, seconds), number_in("end", end, seconds), segment or None)


def looped(frames: Callable[[], Iterable[Frame]]) -> Iterator[Frame]:
    """Each lap starts one frame after the last, so that time never goes back."""
    shift = 0.0
    while True:
        count = 0
        first_time = 0.0
        last_time = 0.0
        for frame in frames():
            if not count:
                first_time = frame.time
            last_time = frame.time
            count += 1
            yield frame.shifted(shift)
        if last_time == first_time:
            return
        shift += (last_time - first_time) * count / (count - 1)


class Playback(Source):
    """Frames keep their recorded times: `speed` changes only how soon each is played."""

    def __init__(
        self,
        frames: Callable[[], Iterable[Frame]],
        calibration: Calibration | None,
        notices: Sequence[str],
        speed: float,
        loop: bool,
        models: Mapping[str, Model] | None = None,
        performers: Sequence[CastMember] = (),
    ) -> None:
        """`frames` must give at least one."""
        self.calibration = calibration
        self.recorded_cast = performers
        self.models = models or {}
        self._notices = notices
        self._speed = speed
        self._frames = looped(frames) if loop else iter(frames())
        self._current = next(self._frames)
        self._upcoming: Frame | None = self._current
        self._first_time = self._current.time

    def next_frame_at(self) -> float:
        return self._due(self._upcoming or self._current)

    def poll(self, elapsed_s: float) -> Frame:
        if self._upcoming is None:
            raise SourceEnded("The source has played to its end.")
        while self._upcoming and self._due(self._upcoming) <= elapsed_s:
            self._current = self._upcoming
            self._upcoming = next(self._frames, None)
        current = self._current
        if self._upcoming is None or self._due(current) == elapsed_s:
            return current
        return replace(current, time=self._first_time + elapsed_s * self._speed)

    def drain_notices(self) -> Sequence[str]:
        notices = self._notices
        self._notices = ()
        return notices

    def _due(self, frame: Frame) -> float:
        return (frame.time - self._first_time) / self._speed
