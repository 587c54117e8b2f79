"""BVH for a skeleton that has no BVH of its own: a VRM avatar's, or a prop's."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONE_INDEX
from livetrack.body.motion import Motion
from livetrack.body.skeleton import Skeleton
from livetrack.formats.bvh.channels import save_motion
from livetrack.formats.bvh.writer import CM_PER_M, ORDERS, hierarchy_of

_TIP_M = 0.03


def save_skeleton_bvh(path: Path, motion: Motion, bones: Mapping[str, int]) -> None:
    """`motion` is in metres, with its joints depth first. `bones` says which of them are the humanoid's."""
    old, orders = motion.skeleton, ["YZX"] * len(motion.skeleton.names)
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


def save_prop_bvh(path: Path, name: str, poses: Floats, frame_time_s: float) -> None:
    skeleton = Skeleton((name,), (-1,), np.zeros((1, 3)))
    save_skeleton_bvh(path, Motion.rigid(skeleton, poses[:, :3], poses[:, None, 3:], frame_time_s), {})
