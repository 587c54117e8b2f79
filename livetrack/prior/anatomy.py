"""How far each human joint can turn, where it rests, and how readily it moves."""

import math

import numpy as np

from livetrack.arrays import Floats, Records
from livetrack.body.humanoid import BONE_INDEX, BONES, SIDES, part_of, side_sign
from livetrack.body.skeleton import Skeleton
from livetrack.ik.model import make_joints

X, Y, Z = range(3)

# Part: its twist axis, then (lower limit, upper limit, relaxed, spread) in radians about X, Y and Z, on the left side.
_SPINE = (Y, (-0.8, 1.2, 0.05, 0.16), (-0.6, 0.6, 0.0, 0.10), (-0.7, 0.7, 0.0, 0.10))
_JOINTS = {
    "Spine": _SPINE,
    "Chest": _SPINE,
    "UpperChest": (Y, (-0.7, 0.8, 0.0, 0.12), (-0.6, 0.6, 0.0, 0.08), (-0.6, 0.6, 0.0, 0.09)),
    "Neck": (Y, (-1.4, 1.1, 0.0, 0.25), (-1.0, 1.0, 0.0, 0.18), (-0.8, 0.8, 0.0, 0.16)),
    "Head": (Y, (-1.2, 1.2, 0.0, 0.30), (-1.2, 1.2, 0.0, 0.25), (-1.0, 1.0, 0.0, 0.20)),
    "Shoulder": (X, (-0.2, 0.2, 0.0, 0.03), (-0.7, 0.7, 0.0, 0.10), (-0.75, 1.0, 0.0, 0.16)),
    "UpperArm": (X, (-2.5, 1.8, -0.1, 0.55), (-2.5, 1.5, -0.3, 0.70), (-2.1, 1.9, -0.9, 0.80)),
    "LowerArm": (X, (-2.0, 1.6, 0.0, 0.35), (-2.75, 0.0, -0.8, 0.70), (-0.3, 0.3, 0.0, 0.03)),
    "Hand": (X, (-1.9, 1.9, 0.0, 0.50), (-1.2, 1.2, 0.0, 0.30), (-1.5, 1.5, 0.3, 0.40)),
    "UpperLeg": (Y, (-2.6, 1.3, -0.3, 0.60), (-1.2, 1.5, 0.05, 0.25), (-0.9, 2.0, 0.05, 0.30)),
    "LowerLeg": (Y, (0.0, 2.8, 0.4, 0.70), (-1.0, 0.8, 0.0, 0.08), (-0.2, 0.2, 0.0, 0.02)),
    "Foot": (Y, (-1.2, 1.4, -0.1, 0.35), (-0.9, 0.9, 0.0, 0.20), (-0.8, 0.8, 0.0, 0.12)),
    "Toes": (Z, (-1.0, 0.9, 0.0, 0.20), (-0.1, 0.1, 0.0, 0.02), (-0.1, 0.1, 0.0, 0.02)),
}
# A dead straight limb cannot tell which way to bend, so it stops this short of straight.
_LEAST_BEND_RAD = 0.02


def mirror_signs(bone: str) -> Floats:
    """What turns angles on the left side into this bone's."""
    return np.array([1.0, side_sign(bone), side_sign(bone)])


def _straight_angle(body: Skeleton, joint: int, axis: int) -> float:
    """The hinge angle that lines a limb's two bones up. It is not 0 in a body that rests a little bent."""
    upper, lower = np.delete(body.offsets[joint], axis), np.delete(body.offsets[joint + 1], axis)
    handedness = -1.0 if axis == Y else 1.0
    return math.atan2(handedness * (lower[0] * upper[1] - lower[1] * upper[0]), float(lower @ upper))


def human_joints(body: Skeleton) -> Records:
    """The solver's joints for a humanoid, with a person's limits and a pull towards a relaxed pose."""
    joints = make_joints(body)
    for index, bone in enumerate(BONES[1:], start=1):
        twist_axis, *axes = _JOINTS[part_of(bone)]
        lower, upper, relaxed, spread = np.array(axes).T
        joint, signs = joints[index], mirror_signs(bone)
        joint["twist_axis"] = np.eye(3)[twist_axis]
        joint["lower"], joint["upper"] = np.sort([lower * signs, upper * signs], axis=0)
        joint["preferred"], joint["stiffness"] = relaxed * signs, spread**-2
    for side, sign in SIDES.items():
        for part, axis, bend in (("LowerLeg", X, 1.0), ("LowerArm", Y, -sign)):
            index = BONE_INDEX[side + part]
            straight = float(np.clip(_straight_angle(body, index, axis), -0.5, 0.5))
            joints["lower" if bend > 0 else "upper"][index, axis] = straight + bend * _LEAST_BEND_RAD
    return joints


def allow_overstretch(joints: Records, hinges: list[int], angle_rad: float) -> None:
    for hinge in hinges:
        if BONES[hinge] == "LeftLowerArm":
            joints["upper"][hinge, Y] += angle_rad
        else:
            joints["lower"][hinge, X if BONES[hinge].endswith("Leg") else Y] -= angle_rad
