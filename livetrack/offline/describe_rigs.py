"""What is in a BVH or an avatar, and how its rig is understood."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from livetrack.body.humanoid import BONES
from livetrack.body.rigs.rig import Hints, Rig
from livetrack.errors import LivetrackError
from livetrack.formats.avatar_suffixes import refuse_other_formats
from livetrack.formats.avatars import load_avatar
from livetrack.formats.bvh.humanoid_clip import HumanoidClip, humanoid_clip
from livetrack.formats.bvh.reader import BvhFile, read_bvh
from livetrack.formats.kinds import require_kind
from livetrack.formats.presets.characters import is_preset

Description = dict[str, Any]
_HOW_TO_OVERRULE = "livetrack rig FILE -o mapping.toml drafts a mapping file, for --mapping or --avatar-mapping"
_OPTION_ELSEWHERE = "--mapping in livetrack rig, or --avatar-mapping in retarget"


@dataclass(frozen=True, eq=False)
class FoundRig:
    rig: Rig
    hints: Hints  # all that was given or guessed
    warnings: list[str]
    clip: HumanoidClip | None  # None for a file that has no motion


def _rig_of_bvh(bvh: BvhFile, path: Path, hints: Hints, mapping_option: str) -> FoundRig:
    clip = humanoid_clip(bvh.posed(), path, hints, mapping_option)
    return FoundRig(clip.rig, clip.hints(), clip.warnings, clip if len(bvh.motion) else None)


def read_rig(path: Path, hints: Hints) -> FoundRig:
    """Return the rig of a clip or of an avatar."""
    if not is_preset(path):
        refuse_other_formats(path)
        if require_kind(path, "bvh", "avatar") == "bvh":
            return _rig_of_bvh(read_bvh(path), path, hints, "--mapping")
    own = load_avatar(path, hints, "--mapping")
    assert own.gltf
    return FoundRig(own.gltf.rig, own.gltf.rig.as_hints(own.avatar.skeleton.names), list(own.warnings), None)


def describe_rig(rig: Rig, hints: Hints) -> Description:
    details = {bone: joint for bone, joint in hints.joints.items() if joint and bone not in BONES}
    return {
        "unit_m": float(f"{rig.metres_per_unit:.6g}"),
        "up": rig.up_axis,
        "stature_m": round(rig.stature_m, 3),
        "bones": {bone: hints.joints[bone] or None for bone in BONES},
        **({"fingers_and_eyes": details} if details else {}),
        "to_overrule": _HOW_TO_OVERRULE,
    }


def _thinned(bvh: BvhFile) -> BvhFile:
    """Return only the frames that a rig is guessed from, so that a long file is not copied."""
    if not len(bvh.motion):
        return bvh
    some = bvh.motion.sampled()
    return replace(bvh, motion=replace(some, frame_time_s=some.frame_time_s * round(len(bvh.motion) / len(some))))


def describe_bvh(path: Path) -> Description:
    """Describe a BVH, and its rig if that is a person's and had to be guessed."""
    bvh = read_bvh(path)
    motion = bvh.motion
    description = {
        "format": "bvh",
        "frames": len(motion),
        "duration_s": round(motion.duration_s, 6),
        "rate_hz": round(1.0 / motion.frame_time_s, 3),
        "joints": len(motion.skeleton.names),
        "warnings": bvh.warnings,
    }
    with suppress(LivetrackError):  # any skeleton is described, and only a person's has a rig
        found = _rig_of_bvh(_thinned(bvh), path, Hints(), _OPTION_ELSEWHERE)
        description["warnings"] = found.warnings
        if not found.clip or found.clip.guesses:
            description |= describe_rig(found.rig, found.hints)
    return description


def describe_avatar(path: Path) -> Description:
    own = load_avatar(path, mapping_option=_OPTION_ELSEWHERE)
    assert own.gltf
    names = own.avatar.skeleton.names
    joints = own.avatar.joints
    positions, _ = own.avatar.standing
    head = joints.get("Head", joints.get("Neck", 0))
    return {
        "format": "gltf" if own.gltf.vrm_version is None else f"vrm{own.gltf.vrm_version}",
        "frames": 0,
        "duration_s": 0.0,
        "joints": len(names),
        "head_height_m": round(float(positions[head, 1]), 3),
        **({"expressions": " ".join(own.expressions)} if own.expressions else {}),
        **describe_rig(own.gltf.rig, own.gltf.rig.as_hints(names)),
        "warnings": list(own.warnings),
    }
