"""A range of one recording, as a range of another on the same clock."""

from livetrack.errors import LivetrackError
from livetrack.formats.recordings import Recording
from livetrack.formats.time_range import TimeRange


def same_spell(time_range: TimeRange, first: Recording, second: Recording) -> TimeRange:
    """Return the range of `second` that is at the same times of their clock as this range of `first`."""
    start_s, end_s = time_range.bounds_s(first.path, first.duration_s)
    behind_s = next(second.frames()).time - next(first.frames()).time
    if not (behind_s < end_s and start_s < behind_s + second.duration_s):
        raise LivetrackError(
            f"{second.path} covers {behind_s:.2f} to {behind_s + second.duration_s:.2f} s of {first.path}, and none "
            "of the range. Give a range within that, or pass --align-clocks if their clocks differ."
        )
    return TimeRange(max(start_s - behind_s, 0.0), end_s - behind_s)
