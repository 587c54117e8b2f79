"""How each type of controller lies in the hand.

SteamVR's hand skeleton gives the wrist of a hand that holds a Touch controller. Each controller's render model gives
its grip, the middle of the fist, and the grip lies the same way in the hand whichever controller it belongs to:

    hand_from_controller = hand_from_touch · touch_from_grip · grip_from_controller

A wand has its wrist where a Touch controller has, as real recordings bear out, but lies nearer to the fingers' line.
All figures are for the left hand. A device that comes with its own skeleton's wrist needs none of this.
"""

import math
from functools import cache

import numpy as np

from livetrack.arrays import Floats
from livetrack.geometry.axes import mirrored_poses
from livetrack.geometry.rigid import composed, inverted
from livetrack.geometry.rotations import aligning, difference, from_euler, rotate, unit_length
from livetrack.tracking.frame import Device, Wrist

WAND = "wand"
INDEX = "Index"
TOUCH = "Touch"
BARE_HAND = "hand tracking"  # as Steam Link and ALVR give it: at the origin of a Touch controller that is not there

_GRIP_OF_TYPE = {
    "vive_controller": WAND,
    "knuckles": INDEX,
    "oculus_touch": TOUCH,
    "svl_hand_interaction_augmented": BARE_HAND,
}
# For takes that have no controller types: words in model numbers, such as "Oculus Quest2 (Left Controller)".
_GRIP_OF_WORD = {
    "vrlink hand": BARE_HAND,
    "knuckles": INDEX,
    **dict.fromkeys(("oculus", "quest", "miramar"), TOUCH),
    **dict.fromkeys(("vive controller", "vive. controller", "vive_controller", "vive. mv"), WAND),
}

# The grip in a controller's frame: metres, and intrinsic angles about X, Y and Z in degrees.
_GRIPS = {
    INDEX: ((0.0, -0.015, 0.13), (15.392, -2.071, 0.303)),
    TOUCH: ((0.007, -0.0018, 0.1019), (20.6, 0.0, 0.0)),
}
_TOUCH_FROM_WRIST = (-0.034, 0.0365, 0.1647, -0.0786, -0.9203, 0.3793, -0.0552)
# The skeleton's wrist has the fingers along +Z and the thumb at +Y. Our hand has them along +X and at +Z.
_HAND_FROM_WRIST = (0.0, 0.0, 0.0, 0.5, 0.5, 0.5, 0.5)
# Where a wand points, and where its touchpad faces: in its own frame, and in a hand held out palm down.
_WAND_AXES = ((0.0, 0.0, -1.0), (0.0, 1.0, 0.0))
_WAND_AXES_IN_HAND = ((0.92, 0.16, 0.36), (-0.38, 0.09, 0.92))
# How far a wrist may be from any device, and from that of a Touch controller on a known type that is held.
_REACH_M = 0.25
_MOST_OFF_M = 0.12
_MOST_OFF_RAD = math.radians(60.0)


def grip_of(device: Device) -> str:
    """Return the way in which a device is held, or nothing if its type is unknown."""
    if device.controller_type:
        return _GRIP_OF_TYPE.get(device.controller_type.lower(), "")
    return next((grip for word, grip in _GRIP_OF_WORD.items() if word in device.model.lower()), "")


def is_plausible(wrist: Wrist, device: Device) -> bool:
    """Return whether a hand could hold a device so. A driver that does not know the wrist leaves it at the origin."""
    pose = np.array(wrist.pose)
    if pose.shape != (7,) or not np.isfinite(pose).all() or abs(np.linalg.norm(pose[3:]) - 1.0) > 0.01:
        return False
    if not 0.0 < np.linalg.norm(pose[:3]) < _REACH_M:
        return False
    if grip_of(device) in ("", BARE_HAND):
        return True
    apart_m, apart_rad = gap(pose, inverted(hand_from_controller(TOUCH, wrist.role)))
    return apart_m < _MOST_OFF_M and apart_rad < _MOST_OFF_RAD


def device_from_hand(device: Device, role: str) -> Floats | None:
    """Return the hand's pose in a device's frame by its skeleton, or None if it has no plausible one for this role."""
    wrist = device.wrist
    if wrist is None or wrist.role != role or device.correction or not is_plausible(wrist, device):
        return None
    return np.concatenate([wrist.pose[:3], unit_length(np.array(wrist.pose[3:]))])


def gap(one: Floats, other: Floats) -> tuple[float, float]:
    """Return how far apart two poses are, in metres and in radians."""
    return math.dist(one[:3], other[:3]), float(np.linalg.norm(difference(one[3:], other[3:])))


def hand_from_controller(grip: str, role: str) -> Floats:
    """Return the pose in the hand's frame of a controller that is held in this grip."""
    on_left = _left_hand_from_controller(TOUCH if grip == BARE_HAND else grip)
    return on_left if role == "left_hand" else mirrored_poses(on_left)


@cache
def _left_hand_from_controller(grip: str) -> Floats:
    if grip == WAND:
        hand_from_wand = aligning(_WAND_AXES, _WAND_AXES_IN_HAND)
        return np.concatenate([-rotate(hand_from_wand, _TOUCH_FROM_WRIST[:3]), hand_from_wand])
    hand_from_touch = composed(np.array(_HAND_FROM_WRIST), inverted(np.array(_TOUCH_FROM_WRIST)))
    hand_from_grip = composed(hand_from_touch, _controller_from_grip(TOUCH))
    return composed(hand_from_grip, inverted(_controller_from_grip(grip)))


def _controller_from_grip(grip: str) -> Floats:
    position_m, degrees = _GRIPS[grip]
    return np.concatenate([position_m, from_euler("XYZ", np.radians(degrees))])
