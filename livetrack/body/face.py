"""The humanoid's eyes, and the names of expressions.

An eye's rotation is in the head's frame, and is the identity while it looks straight ahead, along +Z. An expression is
a name with a weight from 0 to 1. Programs spell the same name in either case, so compare names with `casefold`.
"""

import re
from functools import lru_cache

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONE_INDEX, stature_of
from livetrack.body.skeleton import Skeleton

EYE_BONES = ("LeftEye", "RightEye")
_EYES_IN_STATURES = np.array([(0.018, 0.936, 0.045), (-0.018, 0.936, 0.045)])  # from the floor under the head's joint

_SIDES = ("Left", "Right")
_OF_AN_EYE = ("Blink", "LookDown", "LookIn", "LookOut", "LookUp", "Squint", "Wide")


def _pairs(*shapes: str) -> list[str]:
    return [shape + side for shape in shapes for side in _SIDES]


# Apple's 52 shapes, in Live Link Face's order and spelling, which Perfect Sync avatars share.
ARKIT_SHAPES = (
    *(f"Eye{how}{side}" for side in _SIDES for how in _OF_AN_EYE),
    "JawForward",
    *_pairs("Jaw"),
    *("JawOpen", "MouthClose", "MouthFunnel", "MouthPucker"),
    *_pairs("Mouth", "MouthSmile", "MouthFrown", "MouthDimple", "MouthStretch"),
    *("MouthRollLower", "MouthRollUpper", "MouthShrugLower", "MouthShrugUpper"),
    *_pairs("MouthPress", "MouthLowerDown", "MouthUpperUp", "BrowDown"),
    "BrowInnerUp",
    *_pairs("BrowOuterUp"),
    "CheekPuff",
    *_pairs("CheekSquint", "NoseSneer"),
    "TongueOut",
)

_OTHER_SIDE = {"Left": "Right", "Right": "Left", "left": "right", "right": "left", "L": "R", "R": "L"}
_SIDE = re.compile(r"^(?:Left|Right)(?=[A-Z])|(?:Left|Right|(?<=_)(?:left|right|L|R))$")


def eye_offsets(body: Skeleton) -> Floats:
    """Return where EYE_BONES sit (2, 3) on the humanoid, from its head's joint."""
    head_height_m = body.rest_positions[BONE_INDEX["Head"], 1]
    return _EYES_IN_STATURES * stature_of(body) - (0.0, head_height_m, 0.0)


@lru_cache(maxsize=1024)
def mirrored_name(name: str) -> str:
    """Return the name of a bone's or an expression's mirror image, such as Blink_R for Blink_L."""
    return _SIDE.sub(lambda side: _OTHER_SIDE[side[0]], name)
