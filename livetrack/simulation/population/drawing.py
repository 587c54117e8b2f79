"""Random choices that the population's parts share."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from livetrack.arrays import Bools, Floats
from livetrack.geometry.rotations import from_rotation_vector, multiply

_REAL = 0.5
_AXES = dict(zip("xyz", np.eye(3), strict=True))


def draw_realness(rng: np.random.Generator, count: int) -> Bools:
    """Return which are real people, and not animation skeletons."""
    return rng.random(count) < _REAL


def those_who(rng: np.random.Generator, is_real: Bools, of_real: float, of_skeletons: float) -> Bools:
    """Return who has a trait that these shares of real people and of animation skeletons have."""
    return rng.random(len(is_real)) < np.where(is_real, of_real, of_skeletons)


def one_of(rng: np.random.Generator, choices: Sequence[tuple[float, Floats]]) -> Floats:
    """Return each person's row of one of these arrays, which is picked as often as the share before it says."""
    shares, arrays = zip(*choices, strict=True)
    count = len(arrays[0])
    picks = rng.choice(len(arrays), count, p=np.divide(shares, sum(shares)))
    return np.stack(arrays)[picks, np.arange(count)]


def turns(**degrees_about: ArrayLike) -> Floats:
    """Return the rotations by these angles about the axes x, y and z, each axis as the earlier turns have left it."""
    rotation = from_rotation_vector(np.zeros(3))
    for axis, degrees in degrees_about.items():
        rotation = multiply(rotation, from_rotation_vector(np.radians(degrees)[..., None] * _AXES[axis]))
    return rotation
