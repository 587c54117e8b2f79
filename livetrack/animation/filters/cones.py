"""Cone limits on where bones point. Their twist is left to the solver's own limits."""

import math

import numpy as np

from livetrack.animation.filters.settings import Cones
from livetrack.arrays import Floats
from livetrack.body.humanoid import BONES, part_of, side_sign
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import quaternion, rotate, turned
from livetrack.geometry.vectors import cross, dot, length, scale, store, vector

_UP, _OUT, _DOWN = (0.0, 1.0, 0.0), (1.0, 0.0, 0.0), (0.0, -1.0, 0.0)
# Part: its parameter, the way that it points, and its cone's axis in the parent's frame, on the left side.
_CONES = {
    **dict.fromkeys(("Spine", "Chest", "UpperChest"), ("spine", _UP, _UP)),
    **dict.fromkeys(("Neck", "Head"), ("neck", _UP, _UP)),
    "Shoulder": ("collar", _OUT, _OUT),
    "UpperArm": ("shoulder", _OUT, (0.8, 0.0, 0.6)),
    "Hand": ("wrist", _OUT, _OUT),
    "UpperLeg": ("hip", _DOWN, (0.28, -0.68, 0.68)),
    "Foot": ("ankle", _DOWN, _DOWN),
}


def cone_table(cones: Cones) -> Floats:
    """For each bone: the way that it points, its cone's axis, and half the cone's angle."""
    table = np.tile((*_UP, *_UP, math.pi), (len(BONES), 1))
    for row, bone in zip(table, BONES, strict=True):
        if part_of(bone) in _CONES:
            name, *directions = _CONES[part_of(bone)]
            row[:6], row[6] = (
                np.multiply(directions, (side_sign(bone), 1, 1)).ravel(),
                math.radians(getattr(cones, name)),
            )
    return table


@compiled
def limit_to_cones(table: Floats, local_poses: Floats) -> None:
    for bone in range(len(table)):
        rotation, axis = quaternion(local_poses[bone, 3:]), vector(table[bone, 3:])
        pointing = rotate(rotation, vector(table[bone]))
        back = cross(pointing, axis)
        excess = math.atan2(length(back), dot(pointing, axis)) - table[bone, 6]
        if excess > 0.0 and length(back) > 1e-9:
            store(local_poses[bone, 3:], turned(rotation, scale(back, excess / length(back))))
