"""Virtualizers that lose tracking now and then."""

import math
from typing import Annotated

import numpy as np

from livetrack.geometry.vectors import scale
from livetrack.plugins import Parameter
from livetrack.simulation.virtualizer import DEGREE, MM, MS, ZERO, Sample, moved, random_direction, random_vector

PerMinute = Annotated[float, Parameter("how often, on average", "1/min", 0, 600)]
Duration = Annotated[float, Parameter("how long, on average; from half to one and a half times this", "ms", 1, 6e4)]


class _Spells:
    """Spells at random times, which never overlap."""

    def __init__(self, rng: np.random.Generator, per_minute: float, ms: float) -> None:
        self._rng = rng
        self._duration_s = ms * MS
        self._pause_s = max(60.0 / per_minute - self._duration_s, 0.0) if per_minute else math.inf
        self._start = self._end = -math.inf
        self.before: Sample | None = None  # the last sample outside a spell

    def covers(self, sample: Sample) -> bool:
        if sample.time >= self._end:
            self._start = sample.time + self._rng.exponential() * self._pause_s
            self._end = self._start + self._duration_s * self._rng.uniform(0.5, 1.5)
        if sample.time <= self._start:
            self.before = sample
        return sample.time > self._start


class Dropout:
    """Spells in which the device says that it is lost."""

    def __init__(self, rng: np.random.Generator, *, per_minute: PerMinute = 1.0, ms: Duration = 300.0) -> None:
        self._spells = _Spells(rng, per_minute, ms)

    def step(self, sample: Sample) -> list[Sample]:
        if self._spells.covers(sample) and self._spells.before:
            return [self._spells.before._replace(time=sample.time, tracked=False)]
        return [sample]


class Freeze:
    """Spells in which the last pose repeats bit for bit, and is still called valid."""

    def __init__(self, rng: np.random.Generator, *, per_minute: PerMinute = 1.0, ms: Duration = 350.0) -> None:
        self._spells = _Spells(rng, per_minute, ms)

    def step(self, sample: Sample) -> list[Sample]:
        if self._spells.covers(sample) and self._spells.before:
            return [self._spells.before._replace(time=sample.time)]
        return [sample]


class Flyaway:
    """Spells in which the pose is far off, and is still called valid."""

    def __init__(
        self,
        rng: np.random.Generator,
        *,
        per_minute: PerMinute = 1.0,
        ms: Duration = 70.0,
        metres: Annotated[float, Parameter("how far", "m", 0, 100)] = 5.0,
    ) -> None:
        self._rng = rng
        self._spells = _Spells(rng, per_minute, ms)
        self._metres = metres
        self._shift = ZERO

    def step(self, sample: Sample) -> list[Sample]:
        if not self._spells.covers(sample):
            self._shift = ZERO
            return [sample]
        if self._shift is ZERO:
            self._shift = scale(random_direction(self._rng), self._metres)
        return [moved(sample, self._shift, ZERO)]


class Relock:
    """A new offset each time that the device comes back from being lost."""

    def __init__(
        self,
        rng: np.random.Generator,
        *,
        mm: Annotated[float, Parameter("standard deviation on each axis", "mm", 0, 1000)] = 2.0,
        degrees: Annotated[float, Parameter("standard deviation about each axis", "deg", 0, 45)] = 0.2,
    ) -> None:
        self._rng = rng
        self._mm = mm
        self._degrees = degrees
        self._offset = (ZERO, ZERO)
        self._was_tracked = True

    def step(self, sample: Sample) -> list[Sample]:
        if sample.tracked and not self._was_tracked:
            self._offset = random_vector(self._rng, self._mm * MM), random_vector(self._rng, self._degrees * DEGREE)
        self._was_tracked = sample.tracked
        return [moved(sample, *self._offset)]
