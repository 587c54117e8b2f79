"""Live: making untracked feet stand and step. Left to the prior alone, they would glide under the body."""

import math

import numpy as np

from livetrack.arrays import Record
from livetrack.compiling import compiled
from livetrack.geometry.vectors import Vector, add, length, level, scale, store, subtract, vector

# A planted foot steps once the prior wants it this far away: if it thinks the foot is lifted, if it does not, and
# even while the other foot is in the air.
_EAGER_M, _PATIENT_M, _FORCED_M = 0.05, 0.12, 0.17
_TURN_RAD = 0.7
_STEP_S, _LIFT_M = 0.2, 0.045
_AIRBORNE_M, _SURELY_AIRBORNE_M, _SETTLE_HALF_LIFE_S = 0.06, 0.2, 0.04

STEPPER = np.dtype(
    [
        ("planted", "i8"),
        ("rest_height", "f8"),
        ("position", "f8", 3),
        ("heading", "f8"),
        ("swung", "f8"),  # from 0 to 1 through a step
        ("behind", "f8", 3),  # where the step began, from where the prior wanted the foot
        ("flatness", "f8"),  # how far the foot is held flat
    ]
)


@compiled
def step(foot: Record, other_planted: bool, wanted: Vector, heading: float, chance: float, elapsed_s: float) -> None:
    """`wanted` and `heading` are the prior's, and `chance` its belief that the foot is planted."""
    height_m = wanted[1] - foot.rest_height
    if chance > 0.5 and height_m < _SURELY_AIRBORNE_M:  # a performer who is taller than calibrated still stands
        height_m, wanted = 0.0, (wanted[0], foot.rest_height, wanted[2])
    if math.isinf(elapsed_s):
        foot.planted, foot.swung = 0, 1.0
    settling = 1.0 - 0.5 ** (elapsed_s / _SETTLE_HALF_LIFE_S)
    if foot.planted:
        behind = subtract(vector(foot.position), wanted)
        twisted = abs((heading - foot.heading + math.pi) % math.tau - math.pi) > _TURN_RAD
        patience_m = (_PATIENT_M if chance > 0.5 else _EAGER_M) if other_planted else _FORCED_M
        if length(level(behind)) > patience_m or height_m > 1.5 * _AIRBORNE_M or (twisted and other_planted):
            foot.planted, foot.swung = 0, 0.0
            store(foot.behind, behind)
        else:
            foot.position[1] += settling * (foot.rest_height - foot.position[1])
    if not foot.planted:
        foot.swung = swung = min(foot.swung + elapsed_s / _STEP_S, 1.0)
        position = add(wanted, scale(vector(foot.behind), 1.0 - swung * swung * (3.0 - 2.0 * swung)))
        lowest = foot.rest_height + _LIFT_M * math.sin(math.pi * swung) if height_m < _AIRBORNE_M else -math.inf
        store(foot.position, (position[0], max(position[1], lowest), position[2]))
        foot.heading = heading
        foot.planted = swung >= 1.0 and height_m < _AIRBORNE_M and (chance > 0.35 or not other_planted)
    foot.flatness += settling * (foot.planted - foot.flatness)


@compiled
def take_over(foot: Record, position: Vector, heading: float, wanted: Vector) -> None:
    """Start from where a device left the foot: planted if it is low, and otherwise in mid-step."""
    foot.planted, foot.heading = position[1] - foot.rest_height < _AIRBORNE_M, heading
    foot.swung = foot.flatness = 0.0
    store(foot.position, position)
    store(foot.behind, subtract(position, wanted))
