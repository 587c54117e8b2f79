"""Live: holding a tracked foot's heel and toe still while they are planted, and above the floor.

A lock holds a measured point m at h = m + c. Each frame, the correction c becomes

    while it stays planted:  the level part of (last h - m), cut to a length of at most the slack
    otherwise:               c 2^(-dt / half-life)

So a planted point stands still until its device has strayed by the slack, and is dragged along from then on. Once it is
lifted, it eases back to its device.
"""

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
        ("rest_height", "f8"),  # of the point, when the foot stands flat
        ("lowest", "f8"),  # the height at which its flesh touches the floor
        ("held", "f8", 3),
        ("correction", "f8", 3),
    ]
)


@compiled
def hold(lock: Record, measured: Vector, slack_m: float, elapsed_s: float) -> bool:
    """Update the correction to one measured point, and return whether it is planted.

    An infinite `elapsed_s` starts afresh.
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
    """Move the lifted end of a foot with its planted end, by giving it the share of that correction that it let go."""
    share = 1.0 - 0.5 ** (elapsed_s / _RELEASE_HALF_LIFE_S)
    store(lock.correction, add(vector(lock.correction), scale(vector(planted.correction), share)))
    store(lock.held, add(vector(lock.contact.position), vector(lock.correction)))


@compiled
def lift_m(lock: Record) -> float:
    """Return how far to raise a held point out of the floor: all the way at first, and ever less beyond the deepest."""
    depth_m = lock.lowest - lock.held[1]
    return max(min(depth_m, 2.0 * DEEPEST_LIFT_M - depth_m), 0.0)
