"""Live: making untracked feet stand and step. Left to the prior alone, they would glide under the body.

A planted foot stays where it is until the prior wants it too far away. It then swings, with u going from 0 to 1, to

    wanted + behind (1 - smoothstep(u)),  and at least lift sin(π u) above its standing height

where `behind` is how far from the wanted place it set out. So it lands where the prior wants it by then.
"""

import math

import numpy as np

from livetrack.arrays import Record
from livetrack.compiling import compiled
from livetrack.geometry.vectors import Vector, add, length, level, scale, store, subtract, vector

# A planted foot steps once the prior wants it this far away:
_EAGER_M = 0.05  # if the prior thinks that it is lifted
_PATIENT_M = 0.12  # if the prior thinks that it is planted
_FORCED_M = 0.17  # even while the other foot is in the air
_TURN_RAD = 0.7  # or once the body has turned this far

_STEP_S = 0.2
_LIFT_M = 0.045
_SETTLE_HALF_LIFE_S = 0.04

# Heights of the wanted place, above where the foot stands.
_AIRBORNE_M = 0.06  # a foot lands only below this
_TAKE_OFF_M = 1.5 * _AIRBORNE_M  # and is pulled off the floor above this
_SURELY_AIRBORNE_M = 0.2

# The prior's chances that the foot is planted.
_LIKELY = 0.5
_ENOUGH_TO_LAND = 0.35

STEPPER = np.dtype(
    [
        ("planted", "i8"),
        ("rest_height", "f8"),
        ("position", "f8", 3),
        ("heading", "f8"),
        ("swung", "f8"),  # from 0 to 1 through a step
        ("behind", "f8", 3),  # where the step began, from where the prior wanted the foot
        ("flatness", "f8"),  # from 0 to 1, how far the foot is held flat
    ]
)


@compiled
def step(foot: Record, other_planted: bool, wanted: Vector, heading: float, chance: float, elapsed_s: float) -> None:
    """Move an untracked foot on by a frame. An infinite `elapsed_s` puts it straight where it is wanted.

    `wanted` and `heading` are the prior's, and `chance` is its belief that the foot is planted.
    """
    if chance > _LIKELY and wanted[1] - foot.rest_height < _SURELY_AIRBORNE_M:
        wanted = (wanted[0], foot.rest_height, wanted[2])  # a performer who is taller than calibrated still stands
    if math.isinf(elapsed_s):
        foot.planted = False
        foot.swung = 1.0
    settling = 1.0 - 0.5 ** (elapsed_s / _SETTLE_HALF_LIFE_S)

    if foot.planted and _must_step(foot, other_planted, wanted, heading, chance):
        foot.planted = False
        foot.swung = 0.0
        store(foot.behind, subtract(vector(foot.position), wanted))
    if foot.planted:
        foot.position[1] += settling * (foot.rest_height - foot.position[1])
    else:
        is_low = wanted[1] - foot.rest_height < _AIRBORNE_M
        _swing(foot, wanted, is_low, elapsed_s)
        foot.heading = heading
        foot.planted = foot.swung >= 1.0 and is_low and (chance > _ENOUGH_TO_LAND or not other_planted)

    wanted_flatness = 1.0 if foot.planted else 0.0
    foot.flatness += settling * (wanted_flatness - foot.flatness)


@compiled
def _must_step(foot: Record, other_planted: bool, wanted: Vector, heading: float, chance: float) -> bool:
    """Return whether a planted foot is too far from where, or from the way that, the prior wants it."""
    if wanted[1] - foot.rest_height > _TAKE_OFF_M:
        return True
    away_m = length(level(subtract(vector(foot.position), wanted)))
    if not other_planted:
        return away_m > _FORCED_M
    twisted_rad = abs((heading - foot.heading + math.pi) % math.tau - math.pi)
    patience_m = _PATIENT_M if chance > _LIKELY else _EAGER_M
    return away_m > patience_m or twisted_rad > _TURN_RAD


@compiled
def _swing(foot: Record, wanted: Vector, is_low: bool, elapsed_s: float) -> None:
    """Carry a lifted foot further towards the wanted place, in an arc if that place is low."""
    swung = min(foot.swung + elapsed_s / _STEP_S, 1.0)
    smoothstep = swung * swung * (3.0 - 2.0 * swung)
    foot.swung = swung
    store(foot.position, add(wanted, scale(vector(foot.behind), 1.0 - smoothstep)))
    if is_low:
        foot.position[1] = max(foot.position[1], foot.rest_height + _LIFT_M * math.sin(math.pi * swung))


@compiled
def take_over(foot: Record, position: Vector, heading: float, wanted: Vector) -> None:
    """Start from where a device left the foot: planted if it is low, and otherwise at the start of a step."""
    foot.planted = position[1] - foot.rest_height < _AIRBORNE_M
    foot.heading = heading
    foot.swung = 0.0
    foot.flatness = 0.0
    store(foot.position, position)
    store(foot.behind, subtract(position, wanted))
