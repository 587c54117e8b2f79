"""The humanoid's fingers: Unity's 15 bones a hand, which rest as a VRM's do.

At rest the fingers lie straight along the arm with the palm down, the thumb lies level and 45 degrees towards +Z, and
every rotation is the identity. Fingers are captured and never solved, so they are no part of a calibration's body.
"""

import math

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONE_INDEX, BONES, SIDES, side_sign, stature_of, tip_offsets
from livetrack.body.skeleton import Skeleton

FINGERS = ("Thumb", "Index", "Middle", "Ring", "Little")
SEGMENTS = ("Proximal", "Intermediate", "Distal")  # VRM 1.0 calls the thumb's Metacarpal, Proximal and Distal
HAND_BONES = {side: tuple(side + finger + segment for finger in FINGERS for segment in SEGMENTS) for side in SIDES}
FINGER_BONES = HAND_BONES["Left"] + HAND_BONES["Right"]

_HAND_IN_STATURES = 0.108  # from the wrist to the middle finger's tip
# Of a left hand, in its lengths: where each finger begins, seen from the wrist, and how long its three bones are.
_LEFT_HAND = {
    "Thumb": ((0.13, -0.05, 0.12), (0.24, 0.17, 0.14)),
    "Index": ((0.49, 0.0, 0.125), (0.215, 0.125, 0.105)),
    "Middle": ((0.50, 0.0, 0.005), (0.235, 0.15, 0.115)),
    "Ring": ((0.475, 0.0, -0.105), (0.22, 0.145, 0.115)),
    "Little": ((0.44, -0.01, -0.205), (0.175, 0.10, 0.10)),
}
_LEFT_THUMB_DIRECTION = (math.sqrt(0.5), 0.0, math.sqrt(0.5))


def rest_direction(bone: str) -> Floats:
    """Return the way in which a finger's bone points at rest."""
    x, y, z = _LEFT_THUMB_DIRECTION if "Thumb" in bone else (1.0, 0.0, 0.0)
    return np.array([side_sign(bone) * x, y, z])


def knuckle_direction(bone: str) -> Floats:
    """Return the way from the wrist to where a bone's finger begins."""
    start = next(start for finger, (start, _) in _LEFT_HAND.items() if finger in bone)
    return np.multiply(start, (side_sign(bone), 1.0, 1.0)) / np.linalg.norm(start)


def _joints_and_tip(body: Skeleton, side: str, finger: str) -> Floats:
    """Return the offsets (4, 3) of a finger's three joints and its tip, each from the one before."""
    start, lengths = _LEFT_HAND[finger]
    offsets = np.vstack([np.multiply(start, (SIDES[side], 1.0, 1.0)), np.outer(lengths, rest_direction(side + finger))])
    return _HAND_IN_STATURES * stature_of(body) * offsets


def with_fingers(body: Skeleton) -> Skeleton:
    """Return the humanoid with FINGER_BONES after its own, in a size that suits it."""
    parents = list(body.parents)
    offsets = [body.offsets]
    for side in SIDES:
        for finger in FINGERS:
            first = len(parents)
            parents += [BONE_INDEX[side + "Hand"], first, first + 1]
            offsets.append(_joints_and_tip(body, side, finger)[:3])
    return Skeleton(BONES + FINGER_BONES, tuple(parents), np.vstack(offsets))


def tips_with_fingers(body: Skeleton) -> dict[int, Floats]:
    """Return where each bone of `with_fingers(body)` that has no child ends, in its own frame."""
    tips = {joint: tip for joint, tip in tip_offsets(body).items() if not BONES[joint].endswith("Hand")}
    for side in SIDES:
        for finger in FINGERS:
            tips[len(BONES) + FINGER_BONES.index(side + finger + "Distal")] = _joints_and_tip(body, side, finger)[3]
    return tips
