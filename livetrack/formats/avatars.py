"""Opening an avatar, whichever format it is in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from livetrack.animation.retargeting.avatar import Avatar, avatar_of_rig
from livetrack.animation.retargeting.puppet import Puppet, make_puppet
from livetrack.body.motion import Motion
from livetrack.body.rigs.hinges import HINGED_LIMBS
from livetrack.body.rigs.rig import Hints
from livetrack.body.rigs.telling import as_warnings, how_it_was_read, refusal
from livetrack.errors import LivetrackError
from livetrack.formats.bvh.channels import channel_axes, in_one_order, save_motion, with_channels
from livetrack.formats.bvh.humanoid_clip import humanoid_clip
from livetrack.formats.bvh.reader import BvhFile, read_bvh
from livetrack.formats.bvh.skeletons import save_skeleton_bvh
from livetrack.formats.gltf.avatar import GltfAvatar, UnfitAvatar, gltf_avatar
from livetrack.formats.gltf.glb import read_glb, refuse_other_formats
from livetrack.formats.kinds import require_kind
from livetrack.geometry.rotations import inverse, rotate
from livetrack.printable import listed

_SHIFTS = ["xposition", "yposition", "zposition"]
_TURNS = ["zrotation", "xrotation", "yrotation"]


@dataclass(frozen=True, eq=False)
class AvatarFile:
    avatar: Avatar
    bvh: BvhFile | None = None  # whose End Sites are the avatar's last joints
    gltf: GltfAvatar | None = None
    guesses: Sequence[str] = ()
    warnings: Sequence[str] = ()

    @property
    def notices(self) -> list[str]:
        """All that a command tells the user of the file."""
        return [*self.guesses, *self.warnings]

    def save_bvh(self, path: Path, motion: Motion, rotation_order: str | None = None) -> None:
        """Write a motion of the avatar's skeleton: in a BVH's own hierarchy, and otherwise in centimetres."""
        if self.bvh:
            bvh = in_one_order(self.bvh, rotation_order) if rotation_order else self.bvh
            traveller = _traveller(bvh.channels, self.avatar) or 0
            save_motion(bvh.hierarchy, bvh.channels, _with_travel_in(motion, traveller), path)
            return
        unit_m = self.avatar.metres_per_unit
        skeleton = replace(motion.skeleton, offsets=unit_m * motion.skeleton.offsets)
        in_metres = replace(motion, skeleton=skeleton, translations=unit_m * motion.translations)
        save_skeleton_bvh(path, in_metres, self.avatar.joints, rotation_order)

    def puppet(self) -> Puppet:
        channels = self.bvh.channels if self.bvh else []
        return make_puppet(self.avatar, rigid=[joint for joint, own in enumerate(channels) if not _turns_freely(own)])


def _turns_freely(channels: list[str]) -> bool:
    return sorted(channel_axes(channels, "rotation")) == [0, 1, 2]


def _traveller(channels: list[list[str]], avatar: Avatar) -> int | None:
    """Return the first joint that carries the whole body and has three position channels."""
    carriers = [0, *np.flatnonzero(avatar.skeleton.chain_to(avatar.root)).tolist()]
    return next((joint for joint in carriers if len(set(channel_axes(channels[joint], "position"))) == 3), None)


def _with_travel_in(motion: Motion, joint: int) -> Motion:
    """Return a motion whose root stays at its offset, while a joint under it, whose parents do not turn, travels."""
    if not joint:
        return motion
    _, rotations = motion.pose(0).world_poses()
    travel = motion.translations[:, 0] - motion.skeleton.offsets[0]
    translations = motion.translations.copy()
    translations[:, 0] -= travel
    translations[:, joint] += rotate(inverse(rotations[motion.skeleton.parents[joint]]), travel)
    return replace(motion, translations=translations)


def _drivable(bvh: BvhFile, avatar: Avatar, path: Path) -> tuple[BvhFile, list[str]]:
    """Return a BVH with the channels that a performer's motion needs, and a warning if any had to be added."""
    channels = [list(own) for own in bvh.channels]
    for joint in (avatar.root, *avatar.joints.values()):
        if joint < len(channels) and not _turns_freely(channels[joint]):  # an End Site has no channels
            channels[joint] = [each for each in channels[joint] if each.endswith("position")] + _TURNS
    if _traveller(bvh.channels, avatar) is None:
        channels[0] = _SHIFTS + [each for each in channels[0] if each.endswith("rotation")]
    changed = [joint.name for joint, own in zip(bvh.joints, channels, strict=True) if own != joint.channels]
    warning = f"{path} has too few channels to be driven, in {listed(changed)}. A BVH made from it has those added."
    return with_channels(bvh, channels), [warning] if changed else []


def _bvh_avatar(path: Path, hints: Hints, mapping_option: str) -> AvatarFile:
    bvh = read_bvh(path).posed()
    clip = humanoid_clip(bvh, path, hints, mapping_option)
    avatar = avatar_of_rig(clip.source, clip.rig)
    bvh, channel_warnings = _drivable(bvh, avatar, path)
    return AvatarFile(
        avatar,
        bvh=bvh,
        guesses=clip.guesses,
        warnings=[*bvh.warnings, *as_warnings(path, clip.rig.notes, mapping_option), *channel_warnings],
    )


def _gltf_avatar(path: Path, hints: Hints, mapping_option: str) -> AvatarFile:
    glb = read_glb(path)
    try:
        gltf = gltf_avatar(glb, path, hints)
    except UnfitAvatar as error:
        raise LivetrackError(f"Cannot use the avatar {path}. {error}") from None
    except LivetrackError as error:
        raise refusal(f"the avatar {path}", error, mapping_option) from None
    return AvatarFile(
        gltf.avatar,
        gltf=gltf,
        guesses=[how_it_was_read(path, gltf.rig, gltf.hints, mapping_option)],
        warnings=[*gltf.warnings, *as_warnings(path, gltf.rig.notes, mapping_option)],
    )


def _loose_limbs(avatar: Avatar, path: Path, mapping_option: str) -> list[str]:
    """Return a warning if a limb's joints do not hang from each other, as a foot's IK target does not from its shin."""
    names = avatar.skeleton.names
    pairs = [pair for limb in HINGED_LIMBS for pair in ((limb.upper, limb.lower), (limb.lower, limb.end))]
    loose = [
        f"{names[avatar.joints[child]]} as {child}"
        for parent, child in pairs
        if not avatar.skeleton.chain_to(avatar.joints[child])[avatar.joints[parent]]
    ]
    note = f"the limbs do not carry {listed(loose)}, which will stay behind. Name the limbs' own joints under [bones]"
    return as_warnings(path, [note] if loose else [], mapping_option)


def load_avatar(path: Path, hints: Hints | None = None, mapping_option: str = "--avatar-mapping") -> AvatarFile:
    """Open a VRM, binary glTF or BVH avatar. What the hints leave unsaid is guessed.

    Messages name `mapping_option` as the way to give a mapping file.
    """
    hints = hints or Hints()
    if hints.is_mirrored:
        raise LivetrackError(
            f"The mapping of {path} says mirrored, which is for clips, since an avatar keeps its own axes. "
            "Take that line out. --filter mirror mirrors the motion."
        )
    refuse_other_formats(path)
    read = _bvh_avatar if require_kind(path, "avatar", "bvh") == "bvh" else _gltf_avatar
    file = read(path, hints, mapping_option)
    return replace(file, warnings=[*file.warnings, *_loose_limbs(file.avatar, path, mapping_option)])
