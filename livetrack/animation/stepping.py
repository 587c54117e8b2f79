"""Live: making untracked feet stand and step. Left to the prior alone, they would glide under the body.

A planted foot stays where it is until the prior wants it too far away. It then rises, travels, and comes down where the
prior wants it by then. With `raised` going from 0 to 1 and back at a steady rate, a frame moves the foot along by

    freedom(raised) (how far the wanted place moved + closing × what is left to go)

where the freedom is 0 until the foot is clear of the floor. So a foot that touches the floor does not slide.
"""

import math
from typing import NamedTuple

import numpy as np

from livetrack.arrays import Record
from livetrack.compiling import compiled
from livetrack.geometry.vectors import Vector, add, at_most, length, level, scale, store, subtract, vector

# A planted foot steps once the prior wants it this far away:
_EAGER_M = 0.05  # if the prior thinks that it is lifted
_PATIENT_M = 0.12  # if the prior thinks that it is planted
_FORCED_M = 0.19  # even while the other foot is in the air
_TURN_RAD = 0.7  # or once the body has turned this far

_LIFT_M = 0.06
_RISE_S = 0.05  # from the floor to that height, and as long back
_CLEAR_SHARE = 0.4  # of that height, above which the foot may travel
_CLOSING_HALF_LIFE_S = 0.07
_FASTEST_M_S = 7.0
_ARRIVED_M = 0.03
_SETTLE_HALF_LIFE_S = 0.02

# Heights of the wanted place, above where the foot stands.
_AIRBORNE_M = 0.06  # a foot lands only below this
_TAKE_OFF_M = 0.09  # and is pulled off the floor above this
_SURELY_AIRBORNE_M = 0.2

# The prior's chances that the foot is planted.
_LIKELY = 0.5
_ENOUGH_TO_LAND = 0.35

STEPPER = np.dtype(
    [
        ("planted", "i8"),  # it is on the floor, or on its way down
        ("rest_height", "f8"),
        ("position", "f8", 3),
        ("heading", "f8"),
        ("raised", "f8"),  # from 0, on the floor, to 1
        ("wanted", "f8", 3),  # in the last frame
    ]
)


class Wish(NamedTuple):
    """What the prior wants of a foot."""

    position: Vector  # of the ankle
    heading: float
    planted: float  # the chance that it is
    sole_down: float  # from 0, as when kneeling or lying, to 1


@compiled
def step(foot: Record, other_planted: bool, wish: Wish, elapsed_s: float) -> None:
    """Move an untracked foot on by a frame. An infinite `elapsed_s` puts it straight where it is wanted."""
    height_m = wish.position[1] - foot.rest_height
    if wish.planted > _LIKELY and height_m < _SURELY_AIRBORNE_M:
        height_m *= 1.0 - wish.sole_down  # a performer who is taller than calibrated still stands
    if math.isinf(elapsed_s):
        take_over(foot, (wish.position[0], foot.rest_height + height_m, wish.position[2]), wish.heading, wish)
        return

    away_m = length(level(subtract(wish.position, vector(foot.position))))
    twisted_rad = (wish.heading - foot.heading + math.pi) % math.tau - math.pi
    if foot.planted:
        foot.planted = not _must_step(other_planted, wish, height_m, away_m, twisted_rad)
    elif foot.raised >= 1.0 and height_m < _AIRBORNE_M and away_m < _ARRIVED_M:
        foot.planted = wish.planted > _ENOUGH_TO_LAND or not other_planted
    rise = elapsed_s / _RISE_S
    foot.raised = max(foot.raised - rise, 0.0) if foot.planted else min(foot.raised + rise, 1.0)

    _travel(foot, wish, twisted_rad, elapsed_s)
    lift_m = foot.raised * max(height_m, _LIFT_M)
    wanted_y = foot.rest_height + wish.sole_down * lift_m + (1.0 - wish.sole_down) * height_m
    foot.position[1] += (1.0 - 0.5 ** (elapsed_s / _SETTLE_HALF_LIFE_S)) * (wanted_y - foot.position[1])


@compiled
def _must_step(other_planted: bool, wish: Wish, height_m: float, away_m: float, twisted_rad: float) -> bool:
    """Return whether a planted foot is too far from where, or from the way that, the prior wants it."""
    if height_m > _TAKE_OFF_M:
        return True
    if not other_planted:
        return away_m > _FORCED_M
    patience_m = _PATIENT_M if wish.planted > _LIKELY else _EAGER_M
    return away_m > patience_m or wish.sole_down * abs(twisted_rad) > _TURN_RAD


@compiled
def _travel(foot: Record, wish: Wish, twisted_rad: float, elapsed_s: float) -> None:
    """Carry a foot towards the wanted place and heading, as far as it is clear of the floor."""
    freedom = max(foot.raised - _CLEAR_SHARE, 0.0) / (1.0 - _CLEAR_SHARE)
    closing = 1.0 - 0.5 ** (elapsed_s / _CLOSING_HALF_LIFE_S)
    to_go = subtract(vector(foot.wanted), vector(foot.position))
    move = level(add(subtract(wish.position, vector(foot.wanted)), scale(to_go, closing)))
    store(foot.position, add(vector(foot.position), scale(at_most(move, _FASTEST_M_S * elapsed_s), freedom)))
    store(foot.wanted, wish.position)
    foot.heading += freedom * closing * twisted_rad


@compiled
def take_over(foot: Record, position: Vector, heading: float, wish: Wish) -> None:
    """Start from where a device left the foot: planted if it is low, and otherwise in the middle of a step."""
    foot.planted = position[1] - foot.rest_height < _AIRBORNE_M
    foot.raised = 0.0 if foot.planted else 1.0
    foot.heading = heading
    store(foot.position, position)
    store(foot.wanted, wish.position)
