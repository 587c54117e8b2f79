"""Opening an avatar, whichever format it is in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from livetrack.animation.retargeting.avatar import Avatar, avatar_of_rig
from livetrack.animation.retargeting.puppet import Puppet, make_puppet
from livetrack.body.motion import Motion, Pose
from livetrack.body.rigs.rig import Hints
from livetrack.body.skeleton import Skeleton
from livetrack.errors import LivetrackError
from livetrack.formats.bvh.channels import channel_axes, in_one_order, save_motion
from livetrack.formats.bvh.humanoid_clip import humanoid_clip
from livetrack.formats.bvh.reader import BvhFile, read_bvh
from livetrack.formats.bvh.skeletons import save_skeleton_bvh
from livetrack.formats.gltf.avatar import GltfAvatar, gltf_avatar
from livetrack.formats.gltf.glb import read_glb
from livetrack.formats.kinds import require_kind
from livetrack.geometry.quaternions import IDENTITY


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
            save_motion(bvh.hierarchy, bvh.channels, motion, path)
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


def _at_rest(skeleton: Skeleton) -> Motion:
    return Motion.still(Pose(skeleton, skeleton.offsets, np.tile(IDENTITY, (len(skeleton.names), 1))))


def _check_channels(avatar: Avatar, channels: list[list[str]], path: Path) -> None:
    """Refuse a BVH avatar whose channels could not hold a performer's motion."""
    bones = [joint for joint in avatar.joints.values() if joint < len(channels)]  # an End Site has no channels
    stiff = [avatar.skeleton.names[joint] for joint in (avatar.root, *bones) if not _turns_freely(channels[joint])]
    if stiff:
        raise LivetrackError(f"{path} cannot be driven: {', '.join(stiff)} lack three rotation channels. Add those.")
    if len(channel_axes(channels[0], "position")) < 3:
        raise LivetrackError(f"{path} cannot be driven: its root lacks three position channels. Add those.")


def _bvh_avatar(path: Path, hints: Hints) -> AvatarFile:
    bvh = read_bvh(path)
    if not len(bvh.motion):  # a rig alone
        bvh = replace(bvh, motion=_at_rest(bvh.motion.skeleton))
    clip = humanoid_clip(bvh, path, hints)
    avatar = avatar_of_rig(clip.source, clip.rig)
    _check_channels(avatar, bvh.channels, path)
    return AvatarFile(avatar, bvh=bvh, warnings=clip.warnings)


def _gltf_avatar(path: Path, hints: Hints) -> AvatarFile:
    glb = read_glb(path)
    try:
        gltf = gltf_avatar(glb, hints)
    except LivetrackError as error:
        raise LivetrackError(f"Cannot use the avatar {path}. {error} A mapping file can name its bones.") from None
    return AvatarFile(gltf.avatar, gltf=gltf)


def load_avatar(path: Path, hints: Hints | None = None, mapping_option: str = "--avatar-mapping") -> AvatarFile:
    """Open a VRM, binary glTF or BVH avatar. What the hints leave unsaid is guessed."""
    hints = hints or Hints()
    if require_kind(path, "avatar", "bvh") == "bvh":
        return _bvh_avatar(path, hints)
    return _gltf_avatar(path, hints)
