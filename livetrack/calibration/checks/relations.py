"""How the bones that the devices imply lie to the floor and to each other. No solver is involved.

Through its mount, a device implies its bone's rotation R and its joint's position p. A bone is described by the way up
in its own frame and by its height. A link between the bones a and b is described by RaᵀRb, and by the span s between
the joints at which the skeleton's path from a to b leaves a and enters b:

    Raᵀs - s₀,   Rbᵀs - s₀,   |s| - |s₀|

where s₀ is that span in the rest pose. Neighbouring bones share their joint, so there s is the gap between the two
devices' opinions of it. Lengths are measured against the body's size. What is not worn is described by zeros.
"""

import numpy as np

from livetrack.arrays import Bools, Floats, Ints
from livetrack.body.humanoid import PARENTS
from livetrack.body.limbs import HEAD
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import inverse, multiply, quaternion, rotate
from livetrack.geometry.vectors import Vector, add, length, scale, store, subtract, unit_axis, vector
from livetrack.tracking.roles import BONE_OF_ROLE, WORN_ROLES

# The network was trained on exactly these numbers: train it again after any change to this module.
_TRUNK_LINKS = (("waist", "head"), ("waist", "chest"), ("chest", "head"))
_LIMB_LINKS = {  # each place on a limb, with those that it is held against
    "shoulder": ("head", "chest"),
    "elbow": ("head", "chest", "waist", "shoulder"),
    "wrist": ("head", "elbow"),
    "hand": ("head", "chest", "waist", "elbow", "wrist"),
    "knee": ("head", "waist"),
    "ankle": ("head", "waist", "knee"),
    "foot": ("head", "waist", "knee", "ankle"),
}
_USUAL_HEAD_HEIGHT_M = 1.52
_SPAN_UNIT_M = 0.1  # a link's span is measured in this length,
_SPAN_UNIT_SHARE = 0.25  # plus this share of its length at rest
_STRETCH_UNIT_M = 0.12
_HEIGHT_UNIT_M = 0.15
_LARGEST = 4.0  # that any length is allowed to seem

_BONE_WIDTH = 6
_LINK_WIDTH = 16


def _joint_towards(bone: int, other: int) -> int:
    """Return the joint at which the path from one bone to another leaves the first."""
    while other > 0:
        if PARENTS[other] == bone:
            return other
        other = PARENTS[other]
    return bone


def _link_table() -> Ints:
    """Return a row for each link: its two roles, as indices of WORN_ROLES, and the joints at the ends of its span."""
    pairs = list(_TRUNK_LINKS)
    for place, others in _LIMB_LINKS.items():
        pairs.append((f"left_{place}", f"right_{place}"))
        for side in ("left_", "right_"):
            pairs += [(other if other in WORN_ROLES else side + other, side + place) for other in others]
    rows = []
    for pair in pairs:
        first, second = (BONE_OF_ROLE[role] for role in pair)
        rows.append((*map(WORN_ROLES.index, pair), _joint_towards(first, second), _joint_towards(second, first)))
    return np.array(rows)


_BONES = np.array(list(BONE_OF_ROLE.values()))
_LINKS = _link_table()
_FIRST_LINK = _BONE_WIDTH * len(_BONES)
RELATION_COUNT = _FIRST_LINK + _LINK_WIDTH * len(_LINKS)


@compiled
def describe_relations(poses: Floats, is_worn: Bools, rest_positions: Floats, relations: Floats) -> None:
    """Fill `relations`, from the world pose of each role's bone (WORN_ROLES, 7), with the floor at y = 0."""
    size = rest_positions[HEAD, 1] / _USUAL_HEAD_HEIGHT_M
    for index in range(RELATION_COUNT):
        relations[index] = 0.0

    for role in range(len(_BONES)):
        if is_worn[role]:
            up = rotate(inverse(quaternion(poses[role, 3:])), unit_axis(1))
            height_m = poses[role, 1] / size
            risen_m = height_m - rest_positions[_BONES[role], 1] / size
            heights = (_bounded(height_m), _bounded(risen_m / _HEIGHT_UNIT_M))
            store(relations[_BONE_WIDTH * role :], (1.0, *up, *heights))

    for link in range(len(_LINKS)):
        first, second, start, end = _LINKS[link]
        if not (is_worn[first] and is_worn[second]):
            continue
        start_m = _joint_on(poses[first], rest_positions, _BONES[first], start)
        end_m = _joint_on(poses[second], rest_positions, _BONES[second], end)
        span_m = scale(subtract(end_m, start_m), 1.0 / size)
        rest_span_m = scale(subtract(vector(rest_positions[end]), vector(rest_positions[start])), 1.0 / size)
        first_from_world = inverse(quaternion(poses[first, 3:]))
        world_from_second = quaternion(poses[second, 3:])
        first_from_second = multiply(first_from_world, world_from_second)

        out = relations[_FIRST_LINK + _LINK_WIDTH * link :]
        for axis in range(3):
            store(out[3 * axis :], rotate(first_from_second, unit_axis(axis)))
        store(out[9:], _change_of_span(rotate(first_from_world, span_m), rest_span_m))
        store(out[12:], _change_of_span(rotate(inverse(world_from_second), span_m), rest_span_m))
        out[15] = _bounded((length(span_m) - length(rest_span_m)) / _STRETCH_UNIT_M)


@compiled
def _joint_on(pose: Floats, rest_positions: Floats, bone: int, joint: int) -> Vector:
    """Return the world position of a joint that is fixed to a bone in this pose."""
    offset = subtract(vector(rest_positions[joint]), vector(rest_positions[bone]))
    return add(vector(pose), rotate(quaternion(pose[3:]), offset))


@compiled
def _change_of_span(span_m: Vector, rest_span_m: Vector) -> Vector:
    unit_m = _SPAN_UNIT_M + _SPAN_UNIT_SHARE * length(rest_span_m)
    x, y, z = scale(subtract(span_m, rest_span_m), 1.0 / unit_m)
    return _bounded(x), _bounded(y), _bounded(z)


@compiled
def _bounded(value: float) -> float:
    """Return a small value nearly as it is, and a large one as less than _LARGEST (the softsign function)."""
    return value / (1.0 + abs(value) / _LARGEST)
