"""What is in a BVH or an avatar."""

from pathlib import Path
from typing import Any

from livetrack.body.humanoid import BONES
from livetrack.formats.avatars import load_avatar
from livetrack.formats.bvh.reader import read_bvh


def describe_bvh(path: Path) -> dict[str, Any]:
    bvh = read_bvh(path)
    motion = bvh.motion
    return {
        "format": "bvh",
        "frames": len(motion),
        "duration_s": round(motion.duration_s, 6),
        "rate_hz": round(1.0 / motion.frame_time_s, 3),
        "joints": len(motion.skeleton.names),
        "warnings": bvh.warnings,
    }


def describe_avatar(path: Path) -> dict[str, Any]:
    own = load_avatar(path)
    names = own.avatar.skeleton.names
    joints = own.avatar.joints
    vrm_version = own.gltf.vrm_version if own.gltf else None
    positions, _ = own.avatar.standing
    head = joints.get("Head", joints.get("Neck", 0))
    return {
        "format": "gltf" if vrm_version is None else f"vrm{vrm_version}",
        "frames": 0,
        "duration_s": 0.0,
        "joints": len(names),
        "head_height_m": round(float(positions[head, 1]), 3),
        "bones": {bone: names[joints[bone]] if bone in joints else None for bone in BONES},
        "warnings": [],
    }
