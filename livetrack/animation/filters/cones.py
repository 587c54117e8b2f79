"""Cone limits on where bones point. Their twist is left to the solver's own limits."""

import math
from typing import NamedTuple

import numpy as np

from livetrack.animation.filters.settings import Cones
from livetrack.arrays import Floats
from livetrack.body.humanoid import BONES, part_of, side_sign
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import quaternion, rotate, turned
from livetrack.geometry.vectors import Vector, cross, dot, length, scale, store, vector

_UP = (0.0, 1.0, 0.0)
_OUT = (1.0, 0.0, 0.0)
_DOWN = (0.0, -1.0, 0.0)


class _Cone(NamedTuple):
    parameter: str  # the field of Cones that has its angle
    pointing: Vector  # the way that the bone points, in its own frame
    axis: Vector  # in the parent's frame


_CONE_OF_PART = {  # on the left side
    "Spine": _Cone("spine", _UP, _UP),
    "Chest": _Cone("spine", _UP, _UP),
    "UpperChest": _Cone("spine", _UP, _UP),
    "Neck": _Cone("neck", _UP, _UP),
    "Head": _Cone("neck", _UP, _UP),
    "Shoulder": _Cone("collar", _OUT, _OUT),
    "UpperArm": _Cone("shoulder", _OUT, (0.8, 0.0, 0.6)),
    "Hand": _Cone("wrist", _OUT, _OUT),
    "UpperLeg": _Cone("hip", _DOWN, (0.28, -0.68, 0.68)),
    "Foot": _Cone("ankle", _DOWN, _DOWN),
}
_NO_LIMIT = (*_UP, *_UP, math.pi)
# Where each part of a row of the table begins.
_POINTING = 0
_AXIS = 3
_HALF_ANGLE = 6


def cone_table(cones: Cones) -> Floats:
    """Return a row (bones, 7) for each bone: the way that it points, its cone's axis, and half the cone's angle."""
    rows = []
    for bone in BONES:
        if cone := _CONE_OF_PART.get(part_of(bone)):
            to_side = np.array([side_sign(bone), 1.0, 1.0])
            half_angle_rad = math.radians(getattr(cones, cone.parameter))
            rows.append((*(to_side * cone.pointing), *(to_side * cone.axis), half_angle_rad))
        else:
            rows.append(_NO_LIMIT)
    return np.array(rows)


@compiled
def limit_to_cones(table: Floats, local_poses: Floats) -> None:
    """Turn each bone that points outside its cone back to the rim, by the shortest way, in place."""
    for bone in range(len(table)):
        rotation = quaternion(local_poses[bone, 3:])
        pointing = rotate(rotation, vector(table[bone, _POINTING:]))
        axis = vector(table[bone, _AXIS:])
        back = cross(pointing, axis)
        excess_rad = math.atan2(length(back), dot(pointing, axis)) - table[bone, _HALF_ANGLE]
        has_shortest_way = length(back) > 1e-9
        if excess_rad > 0.0 and has_shortest_way:
            store(local_poses[bone, 3:], turned(rotation, scale(back, excess_rad / length(back))))
