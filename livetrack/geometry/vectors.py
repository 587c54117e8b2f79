"""Three-vectors as tuples, which compiled code keeps in registers."""

import math

from livetrack.arrays import Floats
from livetrack.compiling import compiled

Vector = tuple[float, float, float]


@compiled
def vector(values: Floats) -> Vector:
    return 1.0 * values[0], 1.0 * values[1], 1.0 * values[2]


@compiled
def store(out: Floats, values: tuple[float, ...]) -> None:
    for index in range(len(values)):
        out[index] = values[index]


@compiled
def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@compiled
def subtract(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@compiled
def scale(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@compiled
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@compiled
def length(a: Vector) -> float:
    return math.sqrt(dot(a, a))


@compiled
def unit_axis(index: int) -> Vector:
    return 1.0 * (index == 0), 1.0 * (index == 1), 1.0 * (index == 2)


@compiled
def level(a: Vector) -> Vector:
    return a[0], 0.0, a[2]


@compiled
def at_most(a: Vector, longest: float) -> Vector:
    return scale(a, longest / length(a)) if length(a) > longest else a


@compiled
def nearest_on_segment(point: Vector, start: Vector, end: Vector) -> Vector:
    along = subtract(end, start)
    return add(
        start, scale(along, min(max(dot(subtract(point, start), along) / (dot(along, along) + 1e-12), 0.0), 1.0))
    )
