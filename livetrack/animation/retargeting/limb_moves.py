"""Small moves of one of a puppet's limbs, which leave the rest of it alone."""

import numpy as np

from livetrack.arrays import Record, Records
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import Quaternion, inverse, multiply, normalized, quaternion, rotate, turned
from livetrack.geometry.vectors import Vector, add, cross, length, scale, store, subtract, vector
from livetrack.ik.two_bones import limb_turns

LIMB = np.dtype(
    [
        ("joints", "i8", 3),  # the puppet's: the upper bone's, the lower's and the end's
        ("bones", "i8", 3),  # the performer's
        ("hinge", "f8", 3),  # in the upper bone's frame; a positive turn bends the limb
        ("least_bend_rad", "f8"),
        ("base", "i8"),  # the performer's bone whose X axis is sideways for it
        ("spread_rad", "f8"),  # towards +X
    ]
)


@compiled
def eased(depth: float, margin: float) -> float:
    """Return how far to push out what is so deep inside a skin that has this margin round it.

    That is depth² / (2 margin) within the margin, so that a push begins with no jump in speed.
    """
    return depth - 0.5 * margin if depth > margin else max(depth, 0.0) ** 2 / (2.0 * margin)


@compiled
def _turn(joint: Record, turn: Quaternion) -> None:
    """Change a joint's local rotation by a turn in the world. Its world rotation is not brought up to date."""
    rotation = quaternion(joint.rotation)
    own_turn = multiply(inverse(rotation), multiply(turn, rotation))
    store(joint.local_rotation, normalized(multiply(quaternion(joint.local_rotation), own_turn)))


@compiled
def spread_limb(limb: Record, joints: Records, base: Quaternion, keeps_end: bool) -> None:
    """Turn a limb sideways by spread × (d × x), with d its upper bone's direction and x its base's X axis."""
    upper = joints[limb.joints[0]]
    along = subtract(vector(joints[limb.joints[1]].position), vector(upper.position))
    about = scale(cross(along, rotate(base, (1.0, 0.0, 0.0))), limb.spread_rad / (length(along) + 1e-12))
    turn = turned((0.0, 0.0, 0.0, 1.0), about)
    _turn(upper, turn)
    if keeps_end:
        _turn(joints[limb.joints[2]], inverse(turn))


@compiled
def shift_end(limb: Record, joints: Records, shift: Vector, swivel_rad: float) -> None:
    """Shift a limb's end, turned as it was, and swing its middle joint about the line to there."""
    upper = joints[limb.joints[0]]
    lower = joints[limb.joints[1]]
    end = joints[limb.joints[2]]
    upper_bone = subtract(vector(lower.position), vector(upper.position))
    lower_bone = subtract(vector(end.position), vector(lower.position))
    hinge = rotate(quaternion(upper.rotation), vector(limb.hinge))
    bend, aim = limb_turns(upper_bone, lower_bone, hinge, shift, limb.least_bend_rad)
    reach = add(add(upper_bone, lower_bone), shift)
    aim = turned(aim, scale(reach, swivel_rad / (length(reach) + 1e-12)))
    _turn(upper, aim)
    _turn(lower, bend)
    _turn(end, inverse(multiply(aim, bend)))
