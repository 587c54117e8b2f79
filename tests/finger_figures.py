"""Hands as other tools build them, on the figures of `tests.figures`. None of this uses livetrack."""

from dataclasses import replace

import numpy as np
import pybvh
from scipy.spatial.transform import Rotation

from tests.figures import PHASE, SIDES, person

FINGERS = ("Thumb", "Index", "Middle", "Ring", "Little")
SEGMENTS = ("Proximal", "Intermediate", "Distal")
WRIST = np.array([0.72, 1.43, 0.0])
CURL = 0.5 - 0.5 * np.cos(PHASE)  # open in the first frame, and closed half way
# Of a left hand, from its wrist: where each finger begins, and the way in which it points.
_KNUCKLES = {
    "Thumb": ((0.025, -0.012, 0.025), (0.8, -0.3, 0.5)),
    "Index": ((0.092, 0.0, 0.025), (1.0, 0.0, 0.12)),
    "Middle": ((0.095, 0.002, 0.002), (1.0, 0.0, 0.0)),
    "Ring": ((0.09, 0.0, -0.019), (1.0, 0.0, -0.08)),
    "Little": ((0.082, -0.003, -0.038), (1.0, 0.0, -0.18)),
}
_LENGTHS_M = (0.04, 0.027, 0.022)
_FULL_CURL_DEG = {"Thumb": 25.0, "Index": 40.0, "Middle": 50.0, "Ring": 60.0, "Little": 70.0}


def hand_joints(fingers=FINGERS, segments=SEGMENTS, metacarpals=False, bent_deg=0.0, palm_deg=(0, 0, 0)):
    """Return a figure's joints for both hands, each finger ending in a joint with the key *<finger>End."""
    palm = Rotation.from_rotvec(palm_deg, degrees=True)
    joints = {}
    for finger in fingers:
        place, along = (np.array(each) for each in _KNUCKLES[finger])
        along /= np.linalg.norm(along)
        parent = "*Hand"
        if metacarpals and finger != "Thumb":
            joints[f"*{finger}Palm"] = (parent, WRIST + palm.apply(place * (0.33, 1.0, 0.6)))
            parent = f"*{finger}Palm"
        for segment, length_m in zip(segments, _LENGTHS_M, strict=False):
            joints[f"*{finger}{segment}"] = (parent, WRIST + palm.apply(place))
            parent = f"*{finger}{segment}"
            along = Rotation.from_rotvec(_hinge(finger) * bent_deg, degrees=True).apply(along)
            place = place + length_m * along
        joints[f"*{finger}End"] = (parent, WRIST + palm.apply(place))
    return joints


def _hinge(finger):
    return np.array([0.0, 1.0, 0.0] if finger == "Thumb" else [0.0, 0.0, -1.0])


def with_hands(name_of=None, body=None, **build):
    """Return a walking person whose fingers close and open, each by another amount.

    `name_of(finger, number)` names a joint: 0 is its metacarpal, 1 to 3 are its segments, and 4 is its end.
    """
    figure = (body or person()).having(hand_joints(**build))
    name_of = name_of or (lambda finger, number: f"{{S}}Hand{finger}{number}")
    parts = list(enumerate(("Palm", *SEGMENTS, "End")))
    figure = figure.named({f"*{finger}{part}": name_of(finger, at) for finger in FINGERS for at, part in parts})
    turns = {
        side + finger + segment: np.outer(CURL * _FULL_CURL_DEG[finger], _hinge(finger) * (1.0, sign, sign))
        for side, sign in SIDES.items()
        for finger in FINGERS
        for segment in SEGMENTS
    }
    return replace(figure, turns=figure.turns | turns)


def true_fingers(figure):
    bones = (side + finger + segment for side in SIDES for finger in FINGERS for segment in SEGMENTS)
    return {bone: figure.name(bone) for bone in bones if bone in figure.tree}


def bends_deg(points):
    """Return the angles (frames, n - 2) at the inner ones of some points (n, frames, 3) along a finger."""
    bones = np.diff(points, axis=0)
    bones /= np.linalg.norm(bones, axis=-1, keepdims=True)
    return np.degrees(np.arccos(np.clip(np.sum(bones[1:] * bones[:-1], axis=-1), -1.0, 1.0))).T


def positions_by_name(path):
    """Return where each joint of a BVH is in each frame, in its own unit, as pybvh reads it."""
    bvh = pybvh.read_bvh_file(path)
    return dict(zip(bvh.joint_names, bvh.joint_positions().transpose(1, 0, 2), strict=True))
