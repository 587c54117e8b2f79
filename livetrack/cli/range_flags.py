"""--start, --end and --segment, which every command that reads a take has."""

from livetrack.cli.flag_groups import Command, Flag, with_flag_group
from livetrack.formats.time_range import TimeRange

_FLAGS: dict[str, Flag] = {
    "start": (float, "S", "Begin so many seconds after the input's first frame."),
    "end": (float, "S", "End so many seconds after the input's first frame."),
    "segment": (str, "NAME", "Use only this segment of the take; livetrack take TAKE lists them."),
}


def with_range_flags(command: Command) -> Command:
    """Put the flags in the place of the command's `time_range` argument, which gets their values."""
    return with_flag_group(command, "time_range", _FLAGS, lambda start, end, segment: TimeRange(start, end, segment))
