"""The part of a take, a log or a clip that the user asks for: from one time to another, or a named segment."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from livetrack.errors import LivetrackError

if TYPE_CHECKING:
    from livetrack.animation.performance import Performance
    from livetrack.body.motion import Motion
    from livetrack.tracking.frame import Frame

_EARLIER_SHARE = 0.501  # of the time between two frames, in which the earlier counts as the nearer


@dataclass(frozen=True)
class TimeRange:
    """Times are seconds from a file's first frame. A range has the frame nearest to each end, and those between.

    It is false if it asks for the whole file.
    """

    start_s: float | None = None
    end_s: float | None = None  # one that is past the file's end stands for that end
    segment: str | None = None  # a name in the file's edits, in place of the times

    def __post_init__(self) -> None:
        for name, time_s in (("start", self.start_s), ("end", self.end_s)):
            if time_s is not None and (not isinstance(time_s, Real) or math.isnan(time_s)):
                raise LivetrackError(f"The {name} is {time_s!r}. Give a number of seconds from the first frame.")
        if self.segment is not None and (self.start_s, self.end_s) != (None, None):
            raise LivetrackError("A segment has its own start and end. Give either the segment or the times.")

    def __bool__(self) -> bool:
        return (self.start_s, self.end_s, self.segment) != (None, None, None)

    def keywords(self) -> dict[str, Any]:
        """Return what is given, by the names that the flags, the sources and the public functions have."""
        named = {"start": self.start_s, "end": self.end_s, "segment": self.segment}
        return {name: value for name, value in named.items() if value is not None}

    def asked_s(self, path: Path) -> tuple[float, float]:
        """Return the start and the end that are asked of a file, which may yet prove to be outside it."""
        if self.segment is not None:
            return _segment_s(path, str(self.segment))
        return self.start_s or 0.0, math.inf if self.end_s is None else self.end_s

    def bounds_s(self, path: Path, duration_s: float) -> tuple[float, float]:
        """Return the start and the end within a file of this length. Refuse a range that has none of it."""
        if not self:
            return 0.0, duration_s
        start_s, end_s = self.asked_s(path)
        if 0.0 <= start_s < min(end_s, duration_s):
            return start_s, min(end_s, duration_s)
        asked = "The range" if self.segment is None else f"The segment {self.segment}"
        until = "on" if end_s == math.inf else f"to {end_s:g} s"
        fault = "is empty" if end_s <= start_s < math.inf else "begins outside it"
        raise LivetrackError(
            f"{path} lasts {duration_s:.2f} s. {asked}, from {start_s:g} s {until}, {fault}. Give a start within "
            "that time, in seconds from the first frame, and a later end."
        )

    def frames(self, path: Path, frame_count: int, frame_time_s: float) -> tuple[int, int]:
        """Return the first and the last frame that are asked of a file whose frames are evenly spaced."""
        start_s, end_s = self.bounds_s(path, max(frame_count - 1, 0) * frame_time_s)
        return nearest_frame(start_s, frame_time_s), nearest_frame(end_s, frame_time_s)

    def cut(self, performance: "Performance", path: Path) -> "Performance":
        """Return this part of a file's whole performance, with its props, details, markers and timecode."""
        if not self:
            return performance
        return performance.trimmed(*self.frames(path, len(performance), performance.frame_time_s))

    def of_motion(self, motion: "Motion", path: Path) -> "Motion":
        """Return this part of a clip's motion."""
        if not self:
            return motion
        first_frame, last_frame = self.frames(path, len(motion), motion.frame_time_s)
        return motion.part(slice(first_frame, last_frame + 1))

    def among(self, frames: Iterable["Frame"], path: Path, first_time: float | None = None) -> Iterator["Frame"]:
        """Give this part of a recording's frames, with their times as they are, and read no further.

        `first_time` is that of the file's first frame, if these begin later.
        """
        if not self:
            yield from frames
            return
        start_s, end_s = self.asked_s(path)
        for frame, following in pairwise(chain(frames, [None])):
            assert frame
            if first_time is None:
                first_time = frame.time
            if following is None:
                self.bounds_s(path, frame.time - first_time)
                yield frame
            elif 0.0 <= start_s < end_s:  # any other range is refused at the end, when the length is known
                nearest_until_s = frame.time - first_time + _EARLIER_SHARE * (following.time - frame.time)
                if nearest_until_s >= start_s:
                    yield frame
                if nearest_until_s >= end_s:
                    return


WHOLE = TimeRange()


def nearest_frame(time_s: float, frame_time_s: float) -> int:
    """Return the frame nearest to a time, or the earlier of two, however a file has rounded its frame time."""
    return max(math.ceil(time_s / frame_time_s - _EARLIER_SHARE), 0)


def _segment_s(path: Path, name: str) -> tuple[float, float]:
    # Imported here, since every command's flags import this module and --help must be quick.
    from livetrack.formats.documents.edits_toml import load_edits
    from livetrack.formats.kinds import kind_of

    take = path.with_suffix(".mcap")
    if kind_of(path) not in ("take", "tracker-csv") and take.is_file():  # a run's BVH begins after its take
        raise LivetrackError(
            f"Segments are in the time of the take {take}, and {path} may begin later. Give the take, or a start "
            "and an end."
        )
    edits = load_edits(path)
    try:
        segment = edits.segment(name)
    except LivetrackError as error:
        raise LivetrackError(f"{path}: {error}") from None
    return segment.start_s, segment.end_s
