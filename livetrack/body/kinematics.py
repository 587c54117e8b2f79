"""Forward kinematics."""

import numpy as np

from livetrack.arrays import Floats, Records
from livetrack.compiling import compiled
from livetrack.geometry import rotations as arrays
from livetrack.geometry.quaternions import multiply, quaternion, rotate
from livetrack.geometry.vectors import add, store, vector

PLACEMENT_FIELDS = [
    ("parent", "i8"),
    ("translation", "f8", 3),  # in the parent's frame; the root's is in the world
    ("local_rotation", "f8", 4),
    ("position", "f8", 3),  # in the world
    ("rotation", "f8", 4),
]


@compiled
def place_joints(joints: Records) -> None:
    """Fill in the world poses of any records that have PLACEMENT_FIELDS."""
    for index in range(len(joints)):
        joint = joints[index]
        position = vector(joint.translation)
        rotation = quaternion(joint.local_rotation)
        if joint.parent >= 0:
            parent = joints[joint.parent]
            world_from_parent = quaternion(parent.rotation)
            position = add(vector(parent.position), rotate(world_from_parent, position))
            rotation = multiply(world_from_parent, rotation)
        store(joint.position, position)
        store(joint.rotation, rotation)


@compiled
def _place_frames(frames: Records) -> None:
    for frame in range(len(frames)):
        place_joints(frames[frame])


def world_poses(parents: tuple[int, ...], translations: Floats, local_rotations: Floats) -> tuple[Floats, Floats]:
    """World positions (frames, joints, 3) and rotations (frames, joints, 4) from local ones of the same shapes."""
    frames: Records = np.zeros(local_rotations.shape[:2], PLACEMENT_FIELDS)
    frames["parent"] = parents
    frames["translation"] = translations
    frames["local_rotation"] = local_rotations
    _place_frames(frames)
    return frames["position"].copy(), frames["rotation"].copy()


def local_rotations_of(parents: tuple[int, ...], rotations: Floats) -> Floats:
    """Return the parent-local rotations that give these world rotations (frames, joints, 4)."""
    local = rotations.copy()
    local[:, 1:] = arrays.multiply(arrays.inverse(rotations[:, list(parents[1:])]), rotations[:, 1:])
    return local
