"""What a virtualizer is, and what the built-in ones share."""

import math
from collections.abc import Iterable
from typing import NamedTuple, Protocol

import numpy as np

from livetrack.geometry.interpolation import position_between, rotation_between
from livetrack.geometry.quaternions import Quaternion, turned
from livetrack.geometry.vectors import Vector, add, scale

MM = 1e-3
MS = 1e-3
DEGREE = math.pi / 180.0
ZERO: Vector = (0.0, 0.0, 0.0)
LONGEST_GAP_S = 0.5  # nothing is interpolated across a longer one


class Sample(NamedTuple):
    """One device's pose at one time."""

    time: float
    position: Vector
    rotation: Quaternion
    tracked: bool = True


class Virtualizer(Protocol):
    """One thing that hardware does to one device's stream. It is made with a seeded `numpy.random.Generator`."""

    def step(self, sample: Sample) -> Iterable[Sample]:
        """Take the next sample, and give those that are now due: in order, and none later than this one."""
        ...


def moved(sample: Sample, shift: Vector, turn: Vector) -> Sample:
    """Return the sample shifted, and turned by a rotation vector in the world."""
    return Sample(sample.time, add(sample.position, shift), turned(sample.rotation, turn), sample.tracked)


def follows(before: Sample, after: Sample) -> bool:
    return before.tracked and after.tracked and 0.0 < after.time - before.time <= LONGEST_GAP_S


def between(before: Sample, after: Sample, time: float) -> Sample:
    """The pose at a time, in a straight line through two samples. Where there is no such line, the earlier is held."""
    if time >= after.time or not follows(before, after):
        return (after if time >= after.time else before)._replace(time=time)
    share = max(time - before.time, 0.0) / (after.time - before.time)
    position = position_between(before.position, after.position, share)
    return Sample(time, position, rotation_between(before.rotation, after.rotation, share))


def random_vector(rng: np.random.Generator, spread: float) -> Vector:
    x, y, z = rng.standard_normal(3).tolist()
    return x * spread, y * spread, z * spread


def random_direction(rng: np.random.Generator) -> Vector:
    vector = random_vector(rng, 1.0)
    return scale(vector, 1.0 / math.hypot(*vector))


def relaxed(state: list[float], rng: np.random.Generator, time_constants: float) -> list[float]:
    """Ornstein-Uhlenbeck processes of unit variance, this many time constants later. Exact for any step."""
    kept = math.exp(-time_constants)
    fresh = math.sqrt(1.0 - kept * kept)
    return [kept * old + fresh * new for old, new in zip(state, rng.standard_normal(len(state)).tolist(), strict=True)]
