"""Live: holding a tracked foot's heel and toe still while they are planted, and above the floor."""

import math

import numpy as np

from livetrack.animation.contacts import CONTACT, follow_contact
from livetrack.arrays import Record
from livetrack.compiling import compiled
from livetrack.geometry.vectors import Vector, add, at_most, level, scale, store, subtract, vector

_RELEASE_HALF_LIFE_S = 0.05
DEEPEST_LIFT_M = 0.08  # a foot far below the floor is on a lower one

LOCK = np.dtype(
    [
        ("contact", CONTACT),
        ("rest_height", "f8"),
        ("lowest", "f8"),
        ("held", "f8", 3),
        ("correction", "f8", 3),
    ]
)


@compiled
def hold(lock: Record, measured: Vector, slack_m: float, elapsed_s: float) -> bool:
    """Update the correction to one measured point, and return whether it is planted.

    The correction never exceeds `slack_m`: a foot that really slides drags its hold along.
    """
    was_planted = lock.contact.planted
    follow_contact(lock.contact, measured, measured[1] - lock.rest_height, elapsed_s)
    if math.isinf(elapsed_s):
        correction = (0.0, 0.0, 0.0)
    elif was_planted and lock.contact.planted:
        correction = at_most(level(subtract(vector(lock.held), measured)), slack_m)
    else:
        correction = scale(vector(lock.correction), 0.5 ** (elapsed_s / _RELEASE_HALF_LIFE_S))
    store(lock.correction, correction)
    store(lock.held, add(measured, correction))
    return lock.contact.planted != 0


@compiled
def carry_along(lock: Record, planted: Record, elapsed_s: float) -> None:
    """The lifted end of a foot goes with its planted end."""
    share = 1.0 - 0.5 ** (elapsed_s / _RELEASE_HALF_LIFE_S)
    store(lock.correction, add(vector(lock.correction), scale(vector(planted.correction), share)))
    store(lock.held, add(vector(lock.contact.position), vector(lock.correction)))


@compiled
def lift_m(lock: Record) -> float:
    depth_m = lock.lowest - lock.held[1]
    return max(min(depth_m, 2.0 * DEEPEST_LIFT_M - depth_m), 0.0)
