"""BVH for a skeleton that has no BVH of its own: a VRM avatar's, or a prop's."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from livetrack.animation.performance import Performance
from livetrack.animation.retargeting.avatar import Avatar
from livetrack.body.humanoid import BONE_INDEX
from livetrack.body.motion import Motion
from livetrack.body.skeleton import Skeleton
from livetrack.formats.bvh.channels import save_motion
from livetrack.formats.bvh.writer import CM_PER_M, ORDERS, hierarchy_of
from livetrack.geometry.rotations import inverse, multiply, rotate

_TIP_M = 0.03


def save_skeleton_bvh(path: Path, motion: Motion, bones: Mapping[str, int]) -> None:
    """Write a motion in metres, whose joints are depth first. `bones` says which of them are the humanoid's."""
    old = motion.skeleton
    orders = ["YZX"] * len(old.names)
    for bone, joint in bones.items():
        orders[joint] = ORDERS[BONE_INDEX[bone]]
    names = tuple(re.sub(r"[\s{}]+", "_", name) for name in old.names)  # many readers end a name at a space
    tips = {
        joint: _TIP_M * offset / np.linalg.norm(offset) if joint and offset.any() else np.array([0.0, 0.0, -_TIP_M])
        for joint, offset in enumerate(old.offsets)
        if joint not in old.parents
    }
    hierarchy, _ = hierarchy_of(Skeleton(names, old.parents, old.offsets), orders, tips)
    channels = [[f"{axis.lower()}rotation" for axis in order] for order in orders]
    channels[0][:0] = ["xposition", "yposition", "zposition"]
    save_motion(hierarchy, channels, replace(motion, translations=CM_PER_M * motion.translations), path)


def prop_paths(path: Path, performance: Performance) -> dict[str, Path]:
    """Return the file that each prop gets beside the actor's, by serial number."""
    return {serial: path.with_suffix(f".{re.sub(r'[^0-9A-Za-z_-]', '_', serial)}.bvh") for serial in performance.props}


def save_props(paths: Mapping[str, Path], performance: Performance, beside: Avatar | None) -> None:
    """Write each prop as a skeleton of one joint: in centimetres with Y up, or in the unit and axes of a BVH avatar."""
    for serial, path in paths.items():
        positions, rotations = np.split(performance.props[serial], [3], axis=1)
        if beside:
            own_from_ours = inverse(beside.upright)
            positions = rotate(own_from_ours, positions) / (CM_PER_M * beside.metres_per_unit)  # writing scales it back
            rotations = multiply(own_from_ours, rotations)
        skeleton = Skeleton((serial,), (-1,), np.zeros((1, 3)))
        save_skeleton_bvh(path, Motion.rigid(skeleton, positions, rotations[:, None], performance.frame_time_s), {})
