"""Where a puppet's feet and hands must go, so that they touch what the performer's touch."""

import math

import numpy as np

from livetrack.animation.contacts import CONTACT, follow_contact
from livetrack.arrays import Floats, Record, Records
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import quaternion, rotate
from livetrack.geometry.vectors import Vector, add, at_most, length, level, scale, store, subtract, vector

_RELEASE_HALF_LIFE_S = 0.08
_FARTHEST_HOLD_M = 0.25  # at the performer's size
_BEARING_M = 0.08
_TOUCHING_M, _CLEAR_M = 0.2, 0.4  # between a wrist and a joint, or the floor, at the performer's size

END = np.dtype([("contact", CONTACT), ("own_rest_height", "f8"), ("rest_height", "f8"), ("miss", "f8", 3)])
FOOT = np.dtype(
    [
        ("bone", "i8"),  # the performer's foot
        ("toe_bone", "i8"),
        ("joint", "i8"),  # the puppet's
        ("toe_offset", "f8", 3),
        ("heel", END),
        ("toe", END),
        ("shift", "f8", 3),
        ("lift_m", "f8"),
        ("bearing", "f8"),  # near 1 on the floor, and near 0 well above it
    ]
)


@compiled
def _follow(end: Record, own: Vector, posed: Vector, size: float, elapsed_s: float) -> tuple[Vector, float, float]:
    """How the puppet's point has slipped against the performer's, and how high each of them is."""
    follow_contact(end.contact, own, own[1] - end.own_rest_height, elapsed_s)
    miss = level(subtract(scale(own, size), posed))
    slip = subtract(miss, vector(end.miss))
    store(end.miss, miss)
    return slip, size * (own[1] - end.own_rest_height), posed[1] - end.rest_height


@compiled
def foot_goal(foot: Record, performer: Floats, joints: Records, size: float, elapsed_s: float) -> Vector:
    """A planted foot moves no more than the performer's does, and any foot is as high as theirs, to scale."""
    joint = joints[foot.joint]
    heel = vector(joint.position)
    toe = add(heel, rotate(quaternion(joint.rotation), vector(foot.toe_offset)))
    heel_slip, own_heel, heel_height = _follow(foot.heel, vector(performer[foot.bone]), heel, size, elapsed_s)
    toe_slip, own_toe, toe_height = _follow(foot.toe, vector(performer[foot.toe_bone]), toe, size, elapsed_s)
    shift = scale(vector(foot.shift), 0.5 ** (elapsed_s / _RELEASE_HALF_LIFE_S))
    if math.isfinite(elapsed_s) and (foot.heel.contact.planted or foot.toe.contact.planted):
        on_toe = foot.toe.contact.planted and (not foot.heel.contact.planted or own_toe <= own_heel)
        shift = at_most(add(vector(foot.shift), toe_slip if on_toe else heel_slip), size * _FARTHEST_HOLD_M)
    store(foot.shift, shift)
    foot.lift_m = min(own_heel, own_toe) - min(heel_height, toe_height)
    foot.bearing = math.exp(-max(min(own_heel, own_toe), 0.0) / (size * _BEARING_M))
    return add(add(heel, shift), (0.0, foot.lift_m, 0.0))


@compiled
def hips_lift_m(feet: Records) -> float:
    """The hips rise with the feet that bear them, so that the knees stay as the performer's are."""
    return (feet[0].bearing * feet[0].lift_m + feet[1].bearing * feet[1].lift_m) / (
        feet[0].bearing + feet[1].bearing + 0.05
    )


@compiled
def _closeness(distance_m: float) -> float:
    share = min(max((_CLEAR_M - distance_m) / (_CLEAR_M - _TOUCHING_M), 0.0), 1.0)
    return share * share * (3.0 - 2.0 * share)


@compiled
def hand_goal(pairs: Records, performer: Floats, joints: Records, size: float) -> Vector:
    """`pairs` holds a bone and its joint: the hand's, the other hand's, then those of the parts that it may touch."""
    own = vector(performer[pairs[0, 0]])
    posed = vector(joints[pairs[0, 1]].position)
    total = _closeness(2.0 * own[1])  # a wrist is closer to the floor than to a joint inside the body
    pull = scale(subtract(scale(own, size), posed), total)
    for row in range(1, len(pairs)):
        apart = subtract(own, vector(performer[pairs[row, 0]]))
        wanted = add(vector(joints[pairs[row, 1]].position), scale(apart, size))
        weight = _closeness(length(apart))
        pull = add(pull, scale(subtract(wanted, posed), weight * (0.5 if row == 1 else 1.0)))  # hands meet halfway
        total += weight
    return add(posed, scale(pull, 1.0 / max(total, 1.0)))
