"""Opening an avatar, whichever format it is in."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from livetrack.animation.retargeting.avatar import Avatar, avatar_of_rig
from livetrack.animation.retargeting.puppet import Puppet, make_puppet
from livetrack.body.motion import Motion
from livetrack.body.rigs.rig import Hints
from livetrack.errors import LivetrackError
from livetrack.formats.bvh.channels import channel_axes
from livetrack.formats.bvh.humanoid_clip import humanoid_clip
from livetrack.formats.bvh.reader import BvhFile, read_bvh
from livetrack.formats.gltf.avatar import GltfAvatar, gltf_avatar
from livetrack.formats.gltf.glb import read_glb
from livetrack.formats.kinds import require_kind
from livetrack.geometry.quaternions import IDENTITY


@dataclass(frozen=True, eq=False)
class AvatarFile:
    avatar: Avatar
    bvh: BvhFile | None = None  # whose End Sites are the avatar's last joints
    gltf: GltfAvatar | None = None

    def puppet(self) -> Puppet:
        channels = self.bvh.channels if self.bvh else []
        return make_puppet(self.avatar, [joint for joint, own in enumerate(channels) if not _turns_freely(own)])


def _turns_freely(channels: list[str]) -> bool:
    return sorted(channel_axes(channels, "rotation")) == [0, 1, 2]


def _bvh_avatar(path: Path, hints: Hints) -> AvatarFile:
    bvh = read_bvh(path)
    if not len(bvh.motion):  # a rig alone
        skeleton = bvh.motion.skeleton
        bvh = replace(
            bvh, motion=Motion(skeleton, skeleton.offsets[None], np.tile(IDENTITY, (1, len(skeleton.names), 1)), 1.0)
        )
    clip = humanoid_clip(bvh, path, hints)
    avatar = avatar_of_rig(clip.source, clip.rig)
    joints = [avatar.root, *(joint for joint in avatar.joints.values() if joint < len(bvh.channels))]
    if stiff := [avatar.skeleton.names[joint] for joint in joints if not _turns_freely(bvh.channels[joint])]:
        raise LivetrackError(f"{path} cannot be driven: {', '.join(stiff)} lack three rotation channels. Add those.")
    if len(channel_axes(bvh.channels[0], "position")) < 3:
        raise LivetrackError(f"{path} cannot be driven: its root lacks three position channels. Add those.")
    return AvatarFile(avatar, bvh=bvh)


def load_avatar(path: Path, hints: Hints | None = None) -> AvatarFile:
    if require_kind(path, "avatar", "bvh") == "bvh":
        return _bvh_avatar(path, hints or Hints())
    glb = read_glb(path)
    try:
        gltf = gltf_avatar(glb, hints or Hints())
    except LivetrackError as error:
        raise LivetrackError(f"Cannot use the avatar {path}. {error} A mapping file can name its bones.") from None
    return AvatarFile(gltf.avatar, gltf=gltf)
