"""The --input- flags, which every command that reads a recording has."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from livetrack.formats.logs.options import QUATERNION_ORDERS, TIME_UNITS_S, UNITS_M, LogOptions
from livetrack.geometry.axes import ENGINE_AXES

NO_FLAGS = LogOptions()
_FLAGS: dict[str, tuple[Any, str, str]] = {
    "rate": (float, "HZ", "The frames a second of a log without times."),
    "unit": (str, "NAME", f"A log's unit of length: {', '.join(UNITS_M)}."),
    "time_unit": (str, "NAME", f"A log's unit of time: {', '.join(TIME_UNITS_S)}."),
    "axes": (str, "NAME", f"A log's axes: {', '.join(ENGINE_AXES)}, or such as 'forward left up'."),
    "quaternions": (str, "NAME", f"The order of a log's quaternion columns: {', '.join(QUATERNION_ORDERS)}."),
    "euler": (str, "ORDER", "The order of a log's Euler angles, such as yxz."),
    "floor": (float, "M", "The height of the floor in a log, such as -1.6."),
    "columns": (str, "FILE", "A mapping that says what each of a log's columns is; info --draft writes one."),
}


def with_log_flags(command: Callable[..., None]) -> Callable[..., None]:
    """They take the place of the command's `log` argument, which gets their values."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        given: dict[str, Any] = {name: arguments.pop(f"input_{name}") for name in _FLAGS}
        given |= {key: value.lower() for key, value in given.items() if isinstance(value, str) and key != "columns"}
        command(**arguments, log=LogOptions(**given))

    kept = [each for each in inspect.signature(command).parameters.values() if each.name != "log"]
    flags = [
        inspect.Parameter(
            f"input_{name}",
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[kind | None, typer.Option(metavar=metavar, help=text)],
        )
        for name, (kind, metavar, text) in _FLAGS.items()
    ]
    run.__signature__ = inspect.Signature([*kept, *flags])  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in (*kept, *flags)}
    return run
