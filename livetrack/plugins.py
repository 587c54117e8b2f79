"""Finding plug-ins through entry points, and the parameters that they declare."""

import inspect
import json
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import cache, partial
from importlib.metadata import EntryPoints, entry_points
from typing import Annotated, Any, get_args, get_origin

from livetrack.errors import LivetrackError, unknown_name

KINDS = ("source", "virtualizer", "solver", "metric")
PerAxis = float | tuple[float, float, float]


@dataclass(frozen=True)
class Parameter:
    """Annotates a keyword-only argument of a plug-in, whose type and default are the argument's own."""

    meaning: str = ""
    unit: str = ""
    lowest: float = -math.inf
    highest: float = math.inf


@dataclass(frozen=True)
class Declared:
    """All that a file or a form needs to know about one parameter."""

    name: str
    type: Any  # bool, int, float, str or PerAxis
    default: Any
    about: Parameter

    @property
    def allowed(self) -> str:
        """In words."""
        if self.type in (bool, str):
            return "true or false" if self.type is bool else "text"
        lowest, highest = self.about.lowest, self.about.highest
        span = f" from {lowest:g} to {highest:g}" if math.isfinite(lowest) or math.isfinite(highest) else ""
        number = "a whole number" if self.type is int else "a number"
        return number + span + (", or one for each of x, y and z" if self.type == PerAxis else "")

    def checked(self, value: object) -> Any:
        if self.type in (bool, str) and type(value) is self.type:
            return value
        if self.type is str and type(value) in (int, float):  # such as layout=6
            return str(value)
        if self.type == PerAxis and isinstance(value, list | tuple) and len(value) == 3:
            if all(map(self._is_in_range, value)):
                return tuple(map(float, value))
        elif self.type not in (bool, str) and self._is_in_range(value):
            return value if self.type is int else float(value)  # type: ignore[arg-type]
        raise LivetrackError(f"{self.name} is {value!r}. Give {self.allowed}.")

    def _is_in_range(self, value: Any) -> bool:
        is_number = type(value) is int or (isinstance(value, float) and math.isfinite(value) and self.type is not int)
        return is_number and self.about.lowest <= value <= self.about.highest


@cache
def _entry_points(kind: str) -> EntryPoints:
    return entry_points(group=f"livetrack.{kind}s")


def plugin_names(kind: str) -> list[str]:
    return sorted(_entry_points(kind).names)


def load_plugin(kind: str, name: str) -> Any:
    """The class or function registered as `name` in the entry-point group `livetrack.<kind>s`."""
    if name not in plugin_names(kind):
        raise unknown_name(kind, name, plugin_names(kind))
    try:
        return _entry_points(kind)[name].load()
    except Exception as error:
        raise LivetrackError(f"The {kind} {name!r} cannot be loaded: {error!r}. Reinstall its package.") from error


@cache
def declared_parameters(plugin: Callable[..., Any]) -> dict[str, Declared]:
    declared = {}
    for name, argument in inspect.signature(plugin, eval_str=True).parameters.items():
        if argument.kind is argument.KEYWORD_ONLY:
            annotation = type(argument.default) if argument.annotation is argument.empty else argument.annotation
            value_type, *notes = get_args(annotation) if get_origin(annotation) is Annotated else (annotation,)
            if argument.default is argument.empty or value_type not in (bool, int, float, str, PerAxis):
                raise LivetrackError(
                    f"A plug-in's parameter {name} cannot be set from a file. "
                    "Give it a default, and make it a bool, an int, a float or a str."
                )
            about = next((note for note in notes if isinstance(note, Parameter)), Parameter())
            declared[name] = Declared(name, value_type, argument.default, about)
    return declared


def configured(kind: str, name: str, values: Mapping[str, object]) -> Callable[..., Any]:
    """The plug-in, with its parameters checked and filled in."""
    return with_parameters(load_plugin(kind, name), values, f"{kind} {name!r}")


def with_parameters(plugin: Callable[..., Any], values: Mapping[str, object], what: str) -> Callable[..., Any]:
    declared = declared_parameters(plugin)
    try:
        for key in sorted(values.keys() - declared.keys()):
            nothing = LivetrackError(f"It has no {key}, nor any other parameter. Leave it out.")
            raise unknown_name("parameter", key, declared) if declared else nothing
        return partial(plugin, **{key: declared[key].checked(value) for key, value in values.items()})
    except LivetrackError as error:
        raise LivetrackError(f"The {what} cannot be set up this way. {error}") from None


def per_axis(value: PerAxis) -> tuple[float, float, float]:
    return value if isinstance(value, tuple) else (value, value, value)


def describe(kind: str, name: str, built_in: Callable[..., Any] | None = None) -> dict[str, Any]:
    try:
        plugin = built_in or load_plugin(kind, name)
        summary, declared = (plugin.__doc__ or "").strip().partition("\n")[0], declared_parameters(plugin)
    except LivetrackError as error:
        summary, declared = str(error), {}
    parameters = [
        {"name": each.name, "default": each.default, "allowed": each.allowed}
        | {key: None if value in (-math.inf, math.inf) else value for key, value in asdict(each.about).items()}
        for each in declared.values()
    ]
    return {"kind": kind, "name": name, "summary": summary, "parameters": parameters}


def describe_plugins() -> list[dict[str, Any]]:
    return [describe(kind, name) for kind in KINDS for name in plugin_names(kind)]


def parse_values(assignments: Iterable[str] | None) -> dict[str, object]:
    """From KEY=VALUE. A value that is no number, true or false is text."""
    values: dict[str, object] = {}
    for assignment in assignments or ():
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals):
            raise LivetrackError(f"{assignment!r} sets no parameter. Write KEY=VALUE.")
        try:
            values[key] = json.loads(text)
        except (ValueError, RecursionError):
            values[key] = text
    return values
