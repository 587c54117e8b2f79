"""The 22-bone humanoid: Unity's names, resting in a T-pose, palms down, facing +Z with its left at +X."""

from itertools import permutations

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.skeleton import Skeleton

SIDES = {"Left": 1.0, "Right": -1.0}  # the sign of X
CROWN_IN_SIZES = 0.13  # above the head's joint; a size is the distance from there to an ankle

# Bone: its parent, and an average adult's joint position in statures. Limbs are given for the left side.
# The learned prior sees bodies by how they differ from this one: train it again after a change.
_TRUNK = {
    "Hips": (None, (0.0, 0.570, 0.0)),
    "Spine": ("Hips", (0.0, 0.605, -0.010)),
    "Chest": ("Spine", (0.0, 0.665, -0.012)),
    "UpperChest": ("Chest", (0.0, 0.735, -0.012)),
    "Neck": ("UpperChest", (0.0, 0.830, -0.010)),
    "Head": ("Neck", (0.0, 0.890, -0.003)),
}
_LIMBS = {
    "Shoulder": ("UpperChest", (0.015, 0.800, -0.008)),
    "UpperArm": ("Shoulder", (0.105, 0.812, -0.012)),
    "LowerArm": ("UpperArm", (0.272, 0.812, -0.012)),
    "Hand": ("LowerArm", (0.412, 0.812, -0.012)),
    "UpperLeg": ("Hips", (0.052, 0.528, 0.005)),
    "LowerLeg": ("UpperLeg", (0.052, 0.292, 0.005)),
    "Foot": ("LowerLeg", (0.052, 0.042, 0.005)),
    "Toes": ("Foot", (0.052, 0.015, 0.080)),
}
_TABLE = _TRUNK | {
    side + bone: (side + parent if parent in _LIMBS else parent, (sign * x, y, z))
    for side, sign in SIDES.items()
    for bone, (parent, (x, y, z)) in _LIMBS.items()
}

BONES = tuple(_TABLE)
BONE_INDEX = {bone: index for index, bone in enumerate(BONES)}
PARENTS = tuple(BONE_INDEX[parent] if parent else -1 for parent, _ in _TABLE.values())
_TWINS = {one + part: other + part for one, other in permutations(SIDES) for part in _LIMBS}
OPPOSITE = tuple(BONE_INDEX[_TWINS.get(bone, bone)] for bone in BONES)  # each bone's mirror image


def part_of(bone: str) -> str:
    """The bone's name without its side."""
    return bone.removeprefix("Left").removeprefix("Right")


def side_sign(bone: str) -> float:
    return -1.0 if bone.startswith("Right") else 1.0


def both_sides(*parts: str) -> list[int]:
    return [BONE_INDEX[side + part] for part in parts for side in SIDES]


def humanoid(rest_positions: Floats) -> Skeleton:
    """The humanoid whose joints rest at these world positions (22, 3)."""
    offsets = np.array(rest_positions, dtype=float)
    offsets[1:] -= rest_positions[list(PARENTS[1:])]
    return Skeleton(BONES, PARENTS, offsets)


def average_rest_positions(stature_m: float) -> Floats:
    return stature_m * np.array([position for _, position in _TABLE.values()])


def tip_offsets(body: Skeleton) -> dict[int, Floats]:
    """Where each bone without a child ends, in its own frame."""
    size = float(np.linalg.norm(body.rest_positions[BONE_INDEX["Head"]] - body.rest_positions[BONE_INDEX["LeftFoot"]]))
    tips = {"Head": (0.0, CROWN_IN_SIZES, 0.0), "Hand": (0.11, 0.0, 0.0), "Toes": (0.0, 0.0, 0.045)}
    return {
        index: size * np.array(tips[part_of(bone)]) * (side_sign(bone), 1.0, 1.0)
        for index, bone in enumerate(BONES)
        if part_of(bone) in tips
    }


def stature_of(body: Skeleton) -> float:
    """Return the height of the top of the head in the rest pose, in the skeleton's unit."""
    head = BONE_INDEX["Head"]
    return float(body.rest_positions[head, 1] + tip_offsets(body)[head][1])
