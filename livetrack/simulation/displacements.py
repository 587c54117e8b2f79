"""Virtualizers that move a pose a little."""

import math
from typing import Annotated

import numpy as np

from livetrack.geometry.quaternions import from_rotation_vector, multiply, rotate
from livetrack.geometry.vectors import Vector, add, at_most, length, scale, subtract
from livetrack.plugins import Parameter, PerAxis, per_axis
from livetrack.simulation.virtualizer import DEGREE, MM, MS, Sample, moved, random_direction, relaxed

_TRAIL_S = 0.1
_STILL_M_S = 0.02
_MOVING_M_S = 0.1


class _Clock:
    _time: float | None = None

    def elapsed_s(self, sample: Sample) -> float:
        last = self._time
        self._time = sample.time
        return 0.0 if last is None else max(sample.time - last, 0.0)


def _shift_and_turn(values: list[float], spreads: tuple[float, ...]) -> tuple[Vector, Vector]:
    x, y, z, about_x, about_y, about_z = (value * spread for value, spread in zip(values, spreads, strict=True))
    return (x, y, z), (about_x, about_y, about_z)


def _spreads(mm: PerAxis, degrees: PerAxis) -> tuple[float, ...]:
    return (*(MM * value for value in per_axis(mm)), *(DEGREE * value for value in per_axis(degrees)))


class Noise:
    """Gaussian noise along and about the world's axes: white, or correlated in time."""

    def __init__(
        self,
        rng: np.random.Generator,
        *,
        mm: Annotated[PerAxis, Parameter("standard deviation of position", "mm", 0, 1000)] = 0.0,
        degrees: Annotated[PerAxis, Parameter("standard deviation of rotation", "deg", 0, 45)] = 0.0,
        correlation_ms: Annotated[float, Parameter("time constant; 0 is white", "ms", 0, 1e8)] = 0.0,
    ) -> None:
        self._rng = rng
        self._spreads = _spreads(mm, degrees)
        self._correlation_s = correlation_ms * MS
        self._clock = _Clock()
        self._state = rng.standard_normal(6).tolist()

    def step(self, sample: Sample) -> list[Sample]:
        time_constants = self._clock.elapsed_s(sample) / self._correlation_s if self._correlation_s else math.inf
        self._state = relaxed(self._state, self._rng, time_constants)
        return [moved(sample, *_shift_and_turn(self._state, self._spreads))]


class Drift:
    """A steady drift, from the first sample on."""

    def __init__(
        self,
        rng: np.random.Generator,
        *,
        mm_s: Annotated[PerAxis, Parameter("speed in a random direction, or velocity", "mm/s", -1000, 1000)] = 0.0,
        degrees_s: Annotated[float, Parameter("turning about a random axis", "deg/s", 0, 90)] = 0.0,
        limit_mm: Annotated[float, Parameter("where it stops; 0 is never", "mm", 0, 1e5)] = 0.0,
    ) -> None:
        self._velocity = scale(mm_s, MM) if isinstance(mm_s, tuple) else scale(random_direction(rng), mm_s * MM)
        self._spin = scale(random_direction(rng), degrees_s * DEGREE)
        self._limit_m = limit_mm * MM or math.inf
        self._clock = _Clock()
        self._age_s = 0.0

    def step(self, sample: Sample) -> list[Sample]:
        self._age_s += self._clock.elapsed_s(sample)
        return [
            moved(sample, at_most(scale(self._velocity, self._age_s), self._limit_m), scale(self._spin, self._age_s))
        ]


class _SmoothNoise:
    """Six smooth random curves that start at 0 and settle to unit variance."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._rough = [0.0] * 6
        self._smooth = [0.0] * 6

    def advance(self, time_constants: float) -> list[float]:
        self._rough = relaxed(self._rough, self._rng, time_constants)
        kept = math.exp(-time_constants)
        self._smooth = [kept * old + (1.0 - kept) * new for old, new in zip(self._smooth, self._rough, strict=True)]
        gain = math.sqrt((1.0 + kept) ** 2 / (1.0 + kept * kept))
        return [gain * value for value in self._smooth]


class Wander:
    """A slow random drift that starts at nothing and stays within a bound."""

    def __init__(
        self,
        rng: np.random.Generator,
        *,
        mm: Annotated[float, Parameter("the farthest that it goes", "mm", 0, 1000)] = 0.0,
        degrees: Annotated[float, Parameter("the most that it turns", "deg", 0, 45)] = 0.0,
        time_s: Annotated[float, Parameter("time constant", "s", 0.01, 1e5)] = 30.0,
    ) -> None:
        self._noise = _SmoothNoise(rng)
        self._clock = _Clock()
        self._time_s = time_s
        self._bounds = mm * MM, degrees * DEGREE

    def step(self, sample: Sample) -> list[Sample]:
        free = _shift_and_turn(self._noise.advance(self._clock.elapsed_s(sample) / self._time_s), (0.4,) * 6)
        shift, turn = (scale(v, bound / math.hypot(1.0, *v)) for v, bound in zip(free, self._bounds, strict=True))
        return [moved(sample, shift, turn)]


class Tilt:
    """A reference plane that is tilted about the origin, alike for every device."""

    def __init__(
        self,
        rng: np.random.Generator,
        *,
        degrees: Annotated[float, Parameter("the tilt", "deg", 0, 45)] = 0.4,
        towards_degrees: Annotated[float, Parameter("which way up leans: 0 is +Z, 90 is +X", "deg", -360, 360)] = 0.0,
    ) -> None:
        towards = towards_degrees * DEGREE
        self._tilt = from_rotation_vector(scale((math.cos(towards), 0.0, -math.sin(towards)), degrees * DEGREE))

    def step(self, sample: Sample) -> list[Sample]:
        position = rotate(self._tilt, sample.position)
        rotation = multiply(self._tilt, sample.rotation)
        return [Sample(sample.time, position, rotation, sample.tracked)]


class Wobble:
    """A strap that shifts about, in the device's own frame, for as long as the device moves."""

    def __init__(
        self,
        rng: np.random.Generator,
        *,
        mm: Annotated[PerAxis, Parameter("standard deviation of position", "mm", 0, 100)] = 3.0,
        degrees: Annotated[PerAxis, Parameter("standard deviation of rotation", "deg", 0, 45)] = 1.5,
        time_s: Annotated[float, Parameter("time constant", "s", 0.01, 100)] = 0.2,
    ) -> None:
        self._noise = _SmoothNoise(rng)
        self._clock = _Clock()
        self._spreads = _spreads(mm, degrees)
        self._time_s = time_s
        self._trail: Vector | None = None

    def step(self, sample: Sample) -> list[Sample]:
        elapsed_s = self._clock.elapsed_s(sample)
        trail = self._trail or sample.position
        ahead = subtract(sample.position, trail)
        self._trail = add(trail, scale(ahead, 1.0 - math.exp(-elapsed_s / _TRAIL_S)))
        moving = min(max(length(ahead) / _TRAIL_S - _STILL_M_S, 0.0) / _MOVING_M_S, 1.0)
        shift, turn = _shift_and_turn(self._noise.advance(moving * elapsed_s / self._time_s), self._spreads)
        return [moved(sample, rotate(sample.rotation, shift), rotate(sample.rotation, turn))]
