"""A symmetric body as a short vector of lengths, so that bodies can be averaged, learned and fitted.

Each number is one coordinate, in metres, of a joint's offset from its parent on the left side. The right side mirrors
it, the coordinates that are not listed are 0, and the hips are as high as puts the toes on the floor.
"""

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONES, CROWN_IN_SIZES, PARENTS, part_of, side_sign
from livetrack.body.limbs import HEAD, HIPS, LEFT_LEG
from livetrack.body.skeleton import Skeleton

TOE_HEIGHT_M = 0.025  # of the toes' joint, above the floor

_AXES_OF_PART = {
    "Spine": "yz",
    "Chest": "yz",
    "UpperChest": "yz",
    "Neck": "yz",
    "Head": "yz",
    "Shoulder": "xyz",
    "UpperArm": "xyz",
    "LowerArm": "x",
    "Hand": "x",
    "UpperLeg": "xyz",
    "LowerLeg": "y",
    "Foot": "y",
    "Toes": "yz",
}
SHAPE_NAMES = tuple(f"{part}.{axis}" for part, axes in _AXES_OF_PART.items() for axis in axes)


def _shape_basis() -> Floats:
    """Return how each joint's offset changes with each number of a shape: (joints, 3, numbers)."""
    basis = np.zeros((len(BONES), 3, len(SHAPE_NAMES)))
    for joint, bone in enumerate(BONES):
        for axis, (letter, sign) in enumerate(zip("xyz", (side_sign(bone), 1.0, 1.0), strict=True)):
            name = f"{part_of(bone)}.{letter}"
            if name in SHAPE_NAMES:
                basis[joint, axis, SHAPE_NAMES.index(name)] = sign
    return basis


SHAPE_BASIS = _shape_basis()


def shape_of(offsets: Floats) -> Floats:
    """Return the shapes (..., numbers) nearest to these humanoids' offsets (..., joints, 3)."""
    return np.tensordot(offsets, SHAPE_BASIS, axes=2) / (SHAPE_BASIS**2).sum(axis=(0, 1))


def offsets_of(shapes: Floats) -> Floats:
    """Return the offsets (..., joints, 3) of the humanoids that have these shapes (..., numbers)."""
    offsets = np.tensordot(shapes, SHAPE_BASIS, axes=(-1, -1))
    offsets[..., HIPS, 1] = TOE_HEIGHT_M - offsets[..., list(LEFT_LEG.bones), 1].sum(axis=-1)
    return offsets


def body_of(shape: Floats) -> Skeleton:
    """Return the humanoid of one shape."""
    return Skeleton(BONES, PARENTS, offsets_of(shape))


def statures_m(shapes: Floats) -> Floats:
    """Return the height of the top of the head, in the rest pose, of each of these shapes (..., numbers)."""
    offsets = offsets_of(shapes)
    head_m = offsets[..., : HEAD + 1, :].sum(axis=-2)
    ankle_m = offsets[..., [HIPS, LEFT_LEG.upper, LEFT_LEG.lower, LEFT_LEG.end], :].sum(axis=-2)
    return head_m[..., 1] + CROWN_IN_SIZES * np.linalg.norm(head_m - ankle_m, axis=-1)
