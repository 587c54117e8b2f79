"""How each type of controller lies in the hand.

SteamVR's hand skeleton gives the wrist of a hand that holds a Touch controller. Each controller's render model gives
its grip, the middle of the fist, and the grip lies the same way in the hand whichever controller it belongs to:

    hand_from_controller = hand_from_touch · touch_from_grip · grip_from_controller

All figures are for the left hand. A wand's mount is `placement`'s usual one, which also serves for unknown types.
"""

from functools import cache

import numpy as np

from livetrack.arrays import Floats
from livetrack.geometry.axes import mirrored_poses
from livetrack.geometry.rigid import composed, inverted
from livetrack.geometry.rotations import from_euler
from livetrack.tracking.frame import Device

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


def grip_of(device: Device) -> str:
    """Return the way in which a device is held, or nothing if its type is unknown."""
    if device.controller_type:
        return _GRIP_OF_TYPE.get(device.controller_type.lower(), "")
    return next((grip for word, grip in _GRIP_OF_WORD.items() if word in device.model.lower()), "")


def hand_from_controller(grip: str, role: str) -> Floats:
    """Return the pose in the hand's frame of a controller with any grip but a wand's."""
    on_left = _left_hand_from_controller(TOUCH if grip == BARE_HAND else grip)
    return on_left if role == "left_hand" else mirrored_poses(on_left)


@cache
def _left_hand_from_controller(grip: str) -> Floats:
    hand_from_touch = composed(np.array(_HAND_FROM_WRIST), inverted(np.array(_TOUCH_FROM_WRIST)))
    hand_from_grip = composed(hand_from_touch, _controller_from_grip(TOUCH))
    return composed(hand_from_grip, inverted(_controller_from_grip(grip)))


def _controller_from_grip(grip: str) -> Floats:
    position_m, degrees = _GRIPS[grip]
    return np.concatenate([position_m, from_euler("XYZ", np.radians(degrees))])
