"""The filters' parameters, and which filters are on."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Annotated, Any, Self

from livetrack.errors import LivetrackError, unknown_name
from livetrack.plugins import Parameter, parse_values, with_parameters

Smoothing = Annotated[float, Parameter("time constant of the value", "ms", 0, 2000)]
Trend = Annotated[float, Parameter("time constant of its velocity", "ms", 1, 10000)]
Prediction = Annotated[float, Parameter("how far ahead to extrapolate", "ms", 0, 200)]
Cone = Annotated[float, Parameter("half the cone's angle", "deg", 0, 180)]


@dataclass(frozen=True, kw_only=True)
class WeakLimbs:
    """Heavier smoothing for a limb while one of its devices is faulty, and for a while after."""

    smoothing_ms: Smoothing = 120.0
    recovery_ms: Annotated[float, Parameter("how long it takes to wear off", "ms", 1, 10000)] = 800.0


@dataclass(frozen=True, kw_only=True)
class Torso:
    """Keeps hands and elbows out of the torso."""

    size: Annotated[float, Parameter("of the torso, against an average one", "", 0, 3)] = 1.0
    firm: Annotated[bool, Parameter("also push out a hand whose device is inside")] = False


@dataclass(frozen=True, kw_only=True)
class Tilt:
    """Levels a tilted tracking space."""

    degrees: Annotated[float, Parameter("a tilt that is known", "deg", 0, 45)] = 0.0
    towards_degrees: Annotated[float, Parameter("which way up leans: 0 is +Z, 90 is +X", "deg", -360, 360)] = 0.0
    learn: Annotated[bool, Parameter("find the rest from where the feet land")] = True
    time_s: Annotated[float, Parameter("how long footfalls are remembered", "s", 1, 3600)] = 60.0


@dataclass(frozen=True, kw_only=True)
class Floor:
    """Brings the floor to y = 0."""

    height_m: Annotated[float, Parameter("its known height; 0 leaves it to the calibration", "m", -100, 100)] = 0.0
    learn: Annotated[bool, Parameter("find the rest from the lower foot, when it stands")] = True
    time_s: Annotated[float, Parameter("how long footfalls are remembered", "s", 0.1, 3600)] = 5.0


@dataclass(frozen=True, kw_only=True)
class Mirror:
    """Swaps left and right, as a mirror does."""


@dataclass(frozen=True, kw_only=True)
class DoubleExponential:
    """What the smoothing of positions and of rotations share."""

    smoothing_ms: Smoothing = 25.0
    trend_ms: Trend = 80.0
    prediction_ms: Prediction = 0.0


@dataclass(frozen=True, kw_only=True)
class Positions(DoubleExponential):
    """Double-exponential smoothing of the devices' positions."""

    jitter_mm: Annotated[float, Parameter("smaller moves are damped further", "mm", 0, 200)] = 2.0
    most_mm: Annotated[float, Parameter("the farthest that it strays from the device", "mm", 0, 1000)] = 40.0


@dataclass(frozen=True, kw_only=True)
class Cones:
    """Keeps each bone within a cone."""

    spine: Cone = 30.0
    neck: Cone = 45.0
    collar: Cone = 30.0
    shoulder: Cone = 120.0
    wrist: Cone = 70.0
    hip: Cone = 85.0
    ankle: Cone = 50.0


@dataclass(frozen=True, kw_only=True)
class Rotations(DoubleExponential):
    """Double-exponential smoothing of the bones' rotations."""

    jitter_degrees: Annotated[float, Parameter("smaller turns are damped further", "deg", 0, 45)] = 0.3
    most_degrees: Annotated[float, Parameter("the farthest that it strays from the solve", "deg", 0, 90)] = 10.0


@dataclass(frozen=True, kw_only=True)
class KeepShifts:
    """Follows the devices through a shift of the space, such as a teleport, which is otherwise undone."""


# The Avateering sample's eight, in its order, and then our own.
FILTERS: dict[str, Any] = {
    "weak_limbs": WeakLimbs,
    "torso": Torso,
    "tilt": Tilt,
    "floor": Floor,
    "mirror": Mirror,
    "positions": Positions,
    "cones": Cones,
    "rotations": Rotations,
    "keep_shifts": KeepShifts,
}
# Name: the time constants in ms, then the jitter radii in mm and in degrees.
SMOOTHINGS = {"light": (10.0, 40.0, 1.0, 0.15), "medium": (25.0, 80.0, 2.0, 0.3), "heavy": (60.0, 250.0, 4.0, 0.8)}
_SWITCHES = {"on": True, "1": True, "true": True, "off": False, "0": False, "false": False}


@dataclass(frozen=True)
class Filters:
    """A filter keeps its parameters while it is off."""

    on: frozenset[str] = frozenset({"torso"})
    parameters: Mapping[str, Any] = field(default_factory=lambda: {name: kind() for name, kind in FILTERS.items()})

    def get(self, name: str) -> Any:
        """Return a filter's parameters if it is on, and otherwise None."""
        return self.parameters[name] if name in self.on else None

    def changed(self, name: str, is_on: bool, values: Mapping[str, object] | None = None) -> Self:
        if name not in FILTERS:
            raise unknown_name("filter", name, FILTERS)
        own = with_parameters(FILTERS[name], asdict(self.parameters[name]) | dict(values or {}), f"filter {name!r}")()
        return replace(
            self, on=self.on | {name} if is_on else self.on - {name}, parameters={**self.parameters, name: own}
        )

    def read_command(self, words: Sequence[str]) -> tuple[str, bool, Mapping[str, object]]:
        """Return the arguments of `changed` that the words of a `filter` command mean.

        NAME alone toggles a filter. Otherwise NAME may be followed by on or off, and then by KEY VALUE pairs.
        """
        name, *rest = re.split("[,= ]+", " ".join(words))  # so that the form of --filter works too
        is_on = bool(rest) or name not in self.on
        if len(rest) % 2:
            switch = rest.pop(0).lower()
            if switch not in _SWITCHES:
                raise LivetrackError("Give a filter's name, then on or off, then any parameters, each with its value.")
            is_on = _SWITCHES[switch]
        return name, is_on, parse_values(f"{key}={value}" for key, value in zip(rest[::2], rest[1::2], strict=True))

    def smoothed(self, preset: str) -> Self:
        if (preset := preset.lower()) == "off":
            return self.changed("positions", False).changed("rotations", False)
        if preset not in SMOOTHINGS:
            raise unknown_name("smoothing", preset, ("off", *SMOOTHINGS))
        smoothing_ms, trend_ms, jitter_mm, jitter_degrees = SMOOTHINGS[preset]
        times = {"smoothing_ms": smoothing_ms, "trend_ms": trend_ms}
        positions = self.changed("positions", True, times | {"jitter_mm": jitter_mm})
        return positions.changed("rotations", True, times | {"jitter_degrees": jitter_degrees})

    def describe(self) -> dict[str, dict[str, object]]:
        return {name: asdict(self.parameters[name]) for name in FILTERS if name in self.on}
