"""Finding plug-ins through entry points, and the parameters that they declare."""

import inspect
import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import EntryPoints, entry_points
from typing import Annotated, Any, get_args, get_origin
from urllib.parse import unquote

from livetrack.errors import LivetrackError, unknown_name

KINDS = ("source", "merge", "virtualizer", "solver", "metric")
PerAxis = float | tuple[float, float, float]


@dataclass(frozen=True)
class Parameter:
    """Annotates a keyword-only argument of a plug-in, whose type and default are the argument's own."""

    meaning: str = ""
    unit: str = ""
    lowest: float = -math.inf
    highest: float = math.inf


NO_EFFECT = Parameter("has no effect")  # it is accepted, so that old commands run, and never offered


@dataclass(frozen=True)
class Declared:
    """A declared parameter holds all that a file or a form needs to know about it."""

    name: str
    type: Any  # bool, int, float, str or PerAxis
    default: Any
    about: Parameter

    @property
    def allowed(self) -> str:
        """The values that the parameter may take, in words."""
        if self.type is bool:
            return "true or false"
        if self.type is str:
            return "text"
        words = "a whole number" if self.type is int else "a number"
        if math.isfinite(self.about.lowest) or math.isfinite(self.about.highest):
            words += f" from {self.about.lowest:g} to {self.about.highest:g}"
        if self.type == PerAxis:
            words += ", or one for each of x, y and z"
        return words

    def checked(self, value: Any) -> Any:
        """Return a value as the parameter's type, or raise a LivetrackError that says what is allowed."""
        if self.type is bool:
            if type(value) is bool:
                return value
        elif self.type is str:
            if type(value) in (str, int, float):  # a number is a name too, as in layout=6
                return str(value)
        elif self._is_in_range(value):
            return value if self.type is int else float(value)
        elif self.type == PerAxis and self._is_three_in_range(value):
            return tuple(map(float, value))
        raise LivetrackError(f"{self.name} is {value!r}. Give {self.allowed}.")

    def _is_in_range(self, value: Any) -> bool:
        is_whole = type(value) is int
        is_allowed_fraction = self.type is not int and isinstance(value, float) and math.isfinite(value)
        return (is_whole or is_allowed_fraction) and self.about.lowest <= value <= self.about.highest

    def _is_three_in_range(self, value: Any) -> bool:
        return isinstance(value, list | tuple) and len(value) == 3 and all(map(self._is_in_range, value))


@cache
def _entry_points(kind: str) -> EntryPoints:
    return entry_points(group=f"livetrack.{kind}s")


def plugin_names(kind: str) -> list[str]:
    return sorted(_entry_points(kind).names)


def load_plugin(kind: str, name: str) -> Any:
    """Return the class or function registered as `name` in the entry-point group `livetrack.<kind>s`."""
    if name not in plugin_names(kind):
        raise unknown_name(kind, name, plugin_names(kind))
    try:
        return _entry_points(kind)[name].load()
    except Exception as error:
        raise LivetrackError(f"The {kind} {name!r} cannot be loaded: {error!r}. Reinstall its package.") from error


def _declared(argument: inspect.Parameter) -> Declared:
    annotation = type(argument.default) if argument.annotation is argument.empty else argument.annotation
    value_type, *notes = get_args(annotation) if get_origin(annotation) is Annotated else (annotation,)
    if argument.default is argument.empty or value_type not in (bool, int, float, str, PerAxis):
        raise LivetrackError(
            f"A plug-in's parameter {argument.name} cannot be set from a file. "
            "Give it a default, and make it a bool, an int, a float or a str."
        )
    about = next((note for note in notes if isinstance(note, Parameter)), Parameter())
    return Declared(name=argument.name, type=value_type, default=argument.default, about=about)


@cache
def declared_parameters(plugin: Callable[..., Any]) -> dict[str, Declared]:
    """Return a plug-in's parameters, which are its keyword-only arguments, by name."""
    arguments = inspect.signature(plugin, eval_str=True).parameters.values()
    return {argument.name: _declared(argument) for argument in arguments if argument.kind is argument.KEYWORD_ONLY}


def configured(kind: str, name: str, values: Mapping[str, object]) -> Callable[..., Any]:
    """Return the plug-in of this kind and name, with its parameters checked and filled in."""
    return with_parameters(load_plugin(kind, name), values, f"{kind} {name!r}")


def _checked_values(
    values: Mapping[str, object], declared: Mapping[str, Declared], also_offered: Sequence[str]
) -> dict[str, Any]:
    unknown = sorted(values.keys() - declared.keys())
    offered = [*also_offered, *(name for name, each in declared.items() if each.about != NO_EFFECT)]
    if unknown and not offered:
        raise LivetrackError(f"It has no {unknown[0]}, nor any other parameter. Leave it out.")
    if unknown:
        raise unknown_name("parameter", unknown[0], offered)
    return {key: declared[key].checked(value) for key, value in values.items()}


def with_parameters(
    plugin: Callable[..., Any], values: Mapping[str, object], what: str, also_offered: Sequence[str] = ()
) -> Callable[..., Any]:
    """Return `plugin` with its parameters checked and filled in.

    Messages call it `what`, and name among its parameters those `also_offered`, which the caller takes for itself.
    """
    declared = declared_parameters(plugin)
    try:
        return partial(plugin, **_checked_values(values, declared, also_offered))
    except LivetrackError as error:
        raise LivetrackError(f"The {what} cannot be set up this way. {error}") from None


def per_axis(value: PerAxis) -> tuple[float, float, float]:
    return value if isinstance(value, tuple) else (value, value, value)


def _describe_parameter(parameter: Declared) -> dict[str, Any]:
    about = parameter.about
    return {
        "name": parameter.name,
        "default": parameter.default,
        "allowed": parameter.allowed,
        "meaning": about.meaning,
        "unit": about.unit,
        "lowest": None if math.isinf(about.lowest) else about.lowest,  # JSON has no infinity
        "highest": None if math.isinf(about.highest) else about.highest,
    }


def describe(kind: str, name: str, built_in: Callable[..., Any] | None = None) -> dict[str, Any]:
    """Return a plug-in's summary and parameters, ready for JSON. A broken one's summary says what is wrong."""
    try:
        plugin = built_in or load_plugin(kind, name)
        summary = (plugin.__doc__ or "").strip().partition("\n")[0]
        parameters = list(map(_describe_parameter, declared_parameters(plugin).values()))
    except LivetrackError as error:
        summary = str(error)
        parameters = []
    return {"kind": kind, "name": name, "summary": summary, "parameters": parameters}


def describe_plugins() -> list[dict[str, Any]]:
    return [describe(kind, name) for kind in KINDS for name in plugin_names(kind)]


def parse_query(query: str) -> dict[str, object]:
    """Return the values that follow a URL's "?", where a KEY alone is true."""
    return parse_values(unquote(each if "=" in each else f"{each}=true") for each in query.split("&") if each)


def parse_values(assignments: Iterable[str] | None) -> dict[str, object]:
    """Return the values that KEY=VALUE assignments set. A value that is no number, true or false is text."""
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
