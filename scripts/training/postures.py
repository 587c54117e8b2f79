"""Sitting and lying, which the clips have little of, made from clips of people standing. They keep their arms."""

import numpy as np

from livetrack.arrays import Bools, Floats
from livetrack.body.humanoid import BONE_INDEX
from livetrack.body.limbs import HIPS, LEGS, NECK
from livetrack.geometry.rotations import from_rotation_vector, multiply, to_swing_twist
from scripts.training.dice import Dice
from scripts.training.library import TWIST_AXES

_SPINE = slice(BONE_INDEX["Spine"], NECK)
_LEG_MOTION_KEPT = 0.3


def _bend_legs(dice: Dice, angles: Floats, wanted: Bools, hips_rad: Floats, knees_rad: Floats) -> None:
    """Flex both legs by about this much, each in a way of its own."""
    spread_rad = dice.uniform(-0.05, 0.35)
    for leg in LEGS:
        lift_rad = dice.uniform(-0.1, 0.1)
        angles[np.argwhere(wanted), list(leg.bones)] *= _LEG_MOTION_KEPT
        angles[wanted, leg.upper, 0] -= (hips_rad + lift_rad)[wanted]
        angles[wanted, leg.upper, 1] += leg.sign * (spread_rad + dice.uniform(-0.2, 0.2))[wanted]
        angles[wanted, leg.upper, 2] += leg.sign * spread_rad[wanted]
        angles[wanted, leg.lower, 0] += np.maximum(knees_rad + 2.0 * lift_rad, 0.0)[wanted]


def _tip_hips(angles: Floats, wanted: Bools, pitches_rad: Floats, rolls_rad: Floats) -> None:
    """Turn the hips about their own upright, then pitch them forward."""
    rolled = from_rotation_vector(rolls_rad[wanted, None] * (0.0, 1.0, 0.0))
    pitched = from_rotation_vector(pitches_rad[wanted, None] * (1.0, 0.0, 0.0))
    angles[wanted, HIPS] = to_swing_twist(multiply(pitched, rolled), TWIST_AXES[HIPS])


def seat(dice: Dice, angles: Floats, wanted: Bools) -> None:
    """Put the wanted frames on a chair or a stool, leaning back or forward."""
    sway = dice.wander(2)
    pitches_rad = dice.uniform(-0.6, 0.15) + 0.1 * sway[:, 0]
    thighs_rad = dice.uniform(1.1, 1.6)  # forward of the vertical, as are the next
    shins_rad = dice.uniform(-0.45, 0.45)
    _tip_hips(angles, wanted, pitches_rad, 0.05 * sway[:, 1])
    angles[wanted, _SPINE, 0] += (dice.uniform(0.0, 0.12) - 0.2 * pitches_rad)[wanted, None]
    _bend_legs(dice, angles, wanted, thighs_rad + pitches_rad, thighs_rad - shins_rad)
    for leg in LEGS:
        angles[wanted, leg.end, 0] += 0.8 * shins_rad[wanted]


def lay_down(dice: Dice, angles: Floats, wanted: Bools) -> None:
    """Lay the wanted frames on the floor: on the back, from which some sit up, or on the front or a side."""
    sway = dice.wander(2)
    on_back = dice.chance(0.65)
    rolls_rad = np.where(on_back, 0.0, dice.uniform(-np.pi, np.pi)) + 0.1 * sway[:, 0]
    sitting_rad = np.clip(dice.uniform(-0.6, 1.8) + 0.4 * sway[:, 1], 0.0, 1.8)
    sitting_rad[~on_back] = 0.0
    drawn_up_rad = np.maximum(dice.uniform(-0.7, 1.0), 0.0)
    drawn_up_rad[abs(rolls_rad) > 2.0] = 0.0  # face down, the floor is in the way
    _tip_hips(angles, wanted, 0.62 * sitting_rad - 0.5 * np.pi, rolls_rad)
    angles[wanted, _SPINE, 0] += 0.13 * sitting_rad[wanted, None]
    _bend_legs(dice, angles, wanted, 0.62 * sitting_rad + drawn_up_rad, 2.0 * drawn_up_rad)
    for leg in LEGS:
        angles[wanted, leg.end, 0] += dice.uniform(0.1, 0.7)[wanted]
