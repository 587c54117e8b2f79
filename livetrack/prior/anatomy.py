"""How far each human joint can turn, where it rests, and how readily it moves."""

import math
from typing import NamedTuple

import numpy as np

from livetrack.arrays import Floats, Records
from livetrack.body.humanoid import BONES, part_of, side_sign
from livetrack.body.limbs import ARMS, LEGS, Limb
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
_MOST_REST_BEND_RAD = 0.5  # a limb that rests more bent is taken to be bent only this much


class _Hinge(NamedTuple):
    """A knee or an elbow."""

    limb: Limb
    axis: int
    bend_sign: float  # of its angle when it is bent

    @property
    def straight_limit(self) -> str:
        """The field of the joint that holds the limit at which the limb is straight."""
        return "lower" if self.bend_sign > 0.0 else "upper"


_KNEES = {leg.lower: _Hinge(leg, axis=X, bend_sign=1.0) for leg in LEGS}
_ELBOWS = {arm.lower: _Hinge(arm, axis=Y, bend_sign=-arm.sign) for arm in ARMS}
_HINGES = _KNEES | _ELBOWS  # by joint


def human_joints(body: Skeleton) -> Records:
    """Return the solver's joints for a humanoid, with a person's limits and a pull towards a relaxed pose."""
    joints = make_joints(body)
    for joint, bone in zip(joints[1:], BONES[1:], strict=True):
        twist_axis, *axes = _JOINTS[part_of(bone)]
        lower, upper, relaxed, spread = np.array(axes).T
        signs = _mirror_signs(bone)
        joint["twist_axis"] = np.eye(3)[twist_axis]
        joint["lower"], joint["upper"] = np.sort([lower * signs, upper * signs], axis=0)
        joint["preferred"] = relaxed * signs
        joint["stiffness"] = spread**-2
    for index, hinge in _HINGES.items():
        straight_rad = float(np.clip(_straight_angle_rad(body, hinge), -_MOST_REST_BEND_RAD, _MOST_REST_BEND_RAD))
        joints[hinge.straight_limit][index, hinge.axis] = straight_rad + hinge.bend_sign * _LEAST_BEND_RAD
    return joints


def allow_overstretch(joints: Records, hinges: list[int], angle_rad: float) -> None:
    """Let these knees and elbows, given as joints, straighten by this much more than their limits allow."""
    for index in hinges:
        hinge = _HINGES[index]
        joints[hinge.straight_limit][index, hinge.axis] -= hinge.bend_sign * angle_rad


def _mirror_signs(bone: str) -> Floats:
    """Return the factors that turn angles about X, Y and Z on the left side into this bone's."""
    return np.array([1.0, side_sign(bone), side_sign(bone)])


def _straight_angle_rad(body: Skeleton, hinge: _Hinge) -> float:
    """Return the hinge's angle that lines its limb's two bones up. It is not 0 in a body that rests a little bent.

    For bones u (upper) and l (lower), seen along the hinge's axis a, it is atan2((l × u) · a, l · u).
    """
    upper = np.delete(body.offsets[hinge.limb.lower], hinge.axis)
    lower = np.delete(body.offsets[hinge.limb.end], hinge.axis)
    handedness = -1.0 if hinge.axis == Y else 1.0  # (X, Z) is a left-handed pair about Y
    return math.atan2(handedness * (lower[0] * upper[1] - lower[1] * upper[0]), float(lower @ upper))
