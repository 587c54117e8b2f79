"""Keeping a puppet's hands out of its head and trunk, which are ellipsoids."""

from collections.abc import Mapping

import numpy as np

from livetrack.animation.retargeting.flesh import Flesh
from livetrack.animation.retargeting.limb_moves import eased, shift_end
from livetrack.arrays import Floats, Record, Records
from livetrack.body.humanoid import BONE_INDEX
from livetrack.body.limbs import ARMS
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import inverse, quaternion, rotate
from livetrack.geometry.vectors import Vector, add, at_most, length, scale, store, subtract, vector

_SWEEPS = 6
_MARGIN = 0.12  # in an ellipsoid's radii: a push begins so far outside the skin, and is whole so far inside it
_FINGERS_SHARE = 1.4  # of the way to the knuckles: the farthest that is kept out, since fingers curl
_SHOULDER_SHARE = 0.7
_LONGEST_REACH = 0.99  # of a straight arm's
_PUSH_M_S = 3.0  # at the performer's size

ROUND_PART = np.dtype(
    [
        ("joint", "i8"),
        ("bone", "i8"),
        ("centre", "f8", 3),
        ("radii", "f8", 3),  # with the hand's thickness
        ("is_guessed", "i8"),  # with no mesh to go by, a hand may come as near as the performer's
    ]
)
HAND = np.dtype([("fingers", "f8", 3), ("push", "f8", 3)])


@compiled
def _direction(offset: Vector) -> Vector:
    return scale(offset, 1.0 / (length(offset) + 1e-12))


@compiled
def _in_radii(offset: Vector, part: Record) -> Vector:
    return offset[0] / part.radii[0], offset[1] / part.radii[1], offset[2] / part.radii[2]


@compiled
def _way_out(
    part: Record,
    joints: Records,
    performer: Floats,
    point: Vector,
    own_point: Vector,
    shoulder: Vector,
    size: float,
    is_eased: bool,
) -> Vector:
    """Return the shift that takes a point out of a part.

    Near the skin that is straight outwards. Deeper in, where that might be any way, it leans to the side on which the
    performer's point is, and to the shoulder, from which the arm must reach it.
    """
    joint = joints[part.joint]
    rotation = quaternion(joint.rotation)
    offset = rotate(inverse(rotation), subtract(point, vector(joint.position)))
    inside = _in_radii(subtract(offset, vector(part.centre)), part)
    radius = length(inside)
    outermost = 1.0 + _MARGIN
    if radius >= outermost:
        return 0.0, 0.0, 0.0
    bone = performer[part.bone]
    own_offset = rotate(inverse(quaternion(bone[3:])), scale(subtract(own_point, vector(bone)), size))
    if part.is_guessed:
        outermost = min(outermost, length(_in_radii(subtract(own_offset, vector(part.centre)), part)))
    depth = eased(outermost - radius, 2.0 * _MARGIN) if is_eased else max(outermost - _MARGIN - radius, 0.0)
    to_shoulder = subtract(rotate(inverse(rotation), subtract(shoulder, vector(joint.position))), vector(part.centre))
    lean = add(_direction(own_offset), scale(_direction(to_shoulder), _SHOULDER_SHARE))
    way = add(inside, scale(lean, 2.0 * depth))
    x, y, z = subtract(scale(_direction(way), radius + depth), inside)
    return rotate(rotation, (x * part.radii[0], y * part.radii[1], z * part.radii[2]))


@compiled
def keep_hand_out(
    hand: Record, limb: Record, parts: Records, joints: Records, performer: Floats, size: float, elapsed_s: float
) -> None:
    """Change an arm's local rotations so that its hand is outside. An infinite `elapsed_s` starts afresh."""
    shoulder = vector(joints[limb.joints[0]].position)
    elbow = vector(joints[limb.joints[1]].position)
    wrist = vector(joints[limb.joints[2]].position)
    reach = subtract(wrist, shoulder)
    straight_m = length(subtract(elbow, shoulder)) + length(subtract(wrist, elbow))
    longest_m = max(_LONGEST_REACH * straight_m, length(reach))
    fingers = rotate(quaternion(joints[limb.joints[2]].rotation), vector(hand.fingers))
    own_wrist = vector(performer[limb.bones[2]])
    last = vector(hand.push)
    push = (0.0, 0.0, 0.0)
    for sweep in range(_SWEEPS):
        for index in range(len(parts)):
            for share in (0.0, 0.5, 1.0):
                point = add(add(wrist, push), scale(fingers, share))
                own_point = add(own_wrist, scale(fingers, share / size))
                push = add(
                    push, _way_out(parts[index], joints, performer, point, own_point, shoulder, size, sweep == 0)
                )
        push = subtract(at_most(add(reach, push), longest_m), reach)
    push = add(last, at_most(subtract(push, last), size * _PUSH_M_S * elapsed_s))
    store(hand.push, push)
    if length(push) > 1e-9:
        shift_end(limb, joints, push, 0.0)


def make_round_parts(flesh: Flesh, is_guessed: bool, joints: Mapping[str, int]) -> Records:
    """Return what hands are kept out of. `joints` are the puppet's, by bone."""
    parts = [
        (joints[bone], BONE_INDEX[bone], centre, radii + flesh.hand_m, is_guessed)
        for bone, (centre, radii) in flesh.round_parts.items()
        if bone in joints  # a stream may be told that its receiver lacks one
    ]
    return np.array(parts, ROUND_PART)


def make_hands(flesh: Flesh) -> Records:
    hands: Records = np.zeros(len(ARMS), HAND)
    hands["fingers"][:, 0] = [arm.sign * _FINGERS_SHARE * flesh.knuckle_m for arm in ARMS]
    return hands
