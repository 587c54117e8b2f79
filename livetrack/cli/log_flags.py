"""The --input- flags, which every command that reads a recording has."""

from typing import Any

from livetrack.cli.flag_groups import Command, Flag, with_flag_group
from livetrack.formats.logs.options import QUATERNION_ORDERS, TIME_UNITS_S, UNITS_M, LogOptions
from livetrack.geometry.axes import ENGINE_AXES

NO_FLAGS = LogOptions()
_FLAGS: dict[str, Flag] = {
    "rate": (float, "HZ", "The frames a second of a log without times."),
    "unit": (str, "NAME", f"A log's unit of length: {', '.join(UNITS_M)}."),
    "time_unit": (str, "NAME", f"A log's unit of time: {', '.join(TIME_UNITS_S)}."),
    "axes": (str, "NAME", f"A log's axes: {', '.join(ENGINE_AXES)}, or such as 'forward left up'."),
    "quaternions": (str, "NAME", f"The order of a log's quaternion columns: {', '.join(QUATERNION_ORDERS)}."),
    "euler": (str, "ORDER", "The order of a log's Euler angles, such as yxz."),
    "floor": (float, "M", "The height of the floor in a log, such as -1.6."),
    "columns": (str, "FILE", "A mapping that says what each of a log's columns is; info --draft writes one."),
}


def _log_options(**flags: Any) -> LogOptions:
    given: dict[str, Any] = {name: flags[f"input_{name}"] for name in _FLAGS}
    given |= {key: value.lower() for key, value in given.items() if isinstance(value, str) and key != "columns"}
    return LogOptions(**given)


def with_log_flags(command: Command) -> Command:
    """Put the flags in the place of the command's `log` argument, which gets their values."""
    return with_flag_group(command, "log", {f"input_{name}": flag for name, flag in _FLAGS.items()}, _log_options)
