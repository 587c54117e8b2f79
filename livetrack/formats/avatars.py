"""Opening an avatar, whichever format it is in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from livetrack.animation.retargeting.avatar import Avatar, avatar_of_rig
from livetrack.animation.retargeting.puppet import Puppet, make_puppet
from livetrack.animation.retargeting.spacing import Spacing
from livetrack.body.details import DetailMotion
from livetrack.body.face import EYE_BONES
from livetrack.body.motion import Motion
from livetrack.body.rigs.doubts import Doubt
from livetrack.body.rigs.hinges import HINGED_LIMBS
from livetrack.body.rigs.rig import Hints
from livetrack.body.rigs.telling import as_warnings, how_it_lies, how_it_was_read, refusal
from livetrack.errors import LivetrackError
from livetrack.formats.avatar_suffixes import refuse_other_formats
from livetrack.formats.bvh.avatar import drivable, rigid_joints, save_in_centimetres, save_in_own_hierarchy
from livetrack.formats.bvh.humanoid_clip import humanoid_clip
from livetrack.formats.bvh.reader import BvhFile, read_bvh
from livetrack.formats.characters import read_character
from livetrack.formats.documents.remembered_spacings import with_remembered_spacing, write_spacing
from livetrack.formats.gltf.avatar import GltfAvatar, gltf_avatar
from livetrack.formats.gltf.flesh import flesh_of
from livetrack.formats.gltf.root_bone import from_root_bone, is_from_fbx
from livetrack.formats.kinds import require_kind
from livetrack.formats.presets.characters import PRESETS, is_preset, preset_avatar
from livetrack.printable import listed, printable
from livetrack.progress import Say


@dataclass(frozen=True, eq=False)
class AvatarFile:
    avatar: Avatar
    bvh: BvhFile | None = None  # whose End Sites are the avatar's last joints
    gltf: GltfAvatar | None = None
    guesses: Sequence[str] = ()
    warnings: Sequence[str] = ()
    name: str = "the avatar"  # for messages

    @property
    def notices(self) -> list[str]:
        """All that a command tells the user of the file."""
        stance_deg, arms_deg = self.avatar.spacing
        spacing = (
            f"{self.name} has a stance width of {stance_deg:g} and an arm spacing of {arms_deg:g} degrees, which are "
            "remembered for it. Give 0 for both to reset them."
        )
        root = (
            f"{self.name}: the root motion is on {self.avatar.skeleton.names[0]}. "
            "With --no-root-motion, the hips have it."
        )
        choices = ([root] if self.avatar.has_root_motion else []) + ([spacing] if stance_deg or arms_deg else [])
        return [*self.guesses, *map(printable, choices), *self.warnings]

    @property
    def expressions(self) -> tuple[str, ...]:
        """The names of the expressions that it has: a VRM's own, or else those of its morph targets."""
        own = self.gltf.expressions if self.gltf else {}
        return tuple(name for name in own if own[name].is_declared) or tuple(own)

    @property
    def is_vrm(self) -> bool:
        return self.gltf is not None and self.gltf.vrm_version is not None

    @property
    def turns_eyes(self) -> bool:
        return any(bone in self.avatar.details.joints for bone in EYE_BONES)

    def loses_fingers(self, details: DetailMotion) -> bool:
        """Return whether there are captured fingers, and it has none."""
        return details.has_fingers and not self.avatar.details.finger_count

    def save_bvh(self, path: Path, motion: Motion, rotation_order: str | None = None) -> None:
        """Write a motion of the avatar's skeleton: in a BVH's own hierarchy, and otherwise in centimetres."""
        if self.bvh:
            save_in_own_hierarchy(path, self.bvh, self.avatar, motion, rotation_order)
        else:
            save_in_centimetres(path, self.avatar, motion, rotation_order)

    def spaced(self, spacing: Spacing) -> "AvatarFile":
        """Return it with another stance width and arm spacing."""
        return replace(self, avatar=replace(self.avatar, spacing=spacing.checked()))

    def remember_spacing(self) -> None:
        """Keep its spacing for whenever it is opened again."""
        write_spacing(self.name, self.avatar)

    def remember_spacing_or_warn(self, say: Say) -> None:
        """Keep its spacing, for work that goes on even if it cannot be kept."""
        try:
            self.remember_spacing()
        except LivetrackError as error:
            say(f"The spacing of {self.name} holds for this run only, after all. {error}")

    def adjusted(self, stance_deg: float | None, arms_deg: float | None) -> "AvatarFile":
        """Return it with whichever of these the user gave."""
        old = self.avatar.spacing
        return self.spaced(
            Spacing(
                old.stance_deg if stance_deg is None else stance_deg, old.arms_deg if arms_deg is None else arms_deg
            )
        )

    def puppet(self) -> Puppet:
        if self.bvh:
            return make_puppet(self.avatar, rigid=rigid_joints(self.bvh))
        return make_puppet(self.avatar, rigid=self.gltf.constrained_joints if self.gltf else [])


def _bvh_avatar(path: Path, hints: Hints, mapping_option: str) -> AvatarFile:
    bvh = read_bvh(path).posed()
    clip = humanoid_clip(bvh, path, hints, mapping_option)
    avatar = avatar_of_rig(clip.source, clip.rig)
    bvh, channel_warnings = drivable(bvh, avatar, path)
    return AvatarFile(
        avatar,
        bvh=bvh,
        guesses=clip.guesses,
        warnings=[*bvh.warnings, *as_warnings(path, clip.rig.notes, mapping_option), *channel_warnings],
    )


def _gltf_avatar(path: Path, hints: Hints, mapping_option: str) -> AvatarFile:
    glb, file_warnings = read_character(path)
    try:
        gltf = gltf_avatar(glb, path, hints)
    except LivetrackError as error:
        raise refusal(f"the avatar {path}", error, mapping_option) from None
    return AvatarFile(
        replace(gltf.avatar, flesh=flesh_of(gltf)),
        gltf=gltf,
        guesses=[how_it_was_read(path, gltf.rig, gltf.hints, mapping_option), *how_it_lies(path, gltf.rig)],
        warnings=[*file_warnings, *gltf.warnings, *as_warnings(path, gltf.rig.notes, mapping_option)],
    )


def _preset(path: Path, hints: Hints, mapping_option: str, with_root: bool) -> AvatarFile:
    try:
        gltf = preset_avatar(path, hints, with_root)
    except LivetrackError as error:
        raise refusal(f"the preset {path}", error, mapping_option) from None
    return AvatarFile(gltf.avatar, gltf=gltf, warnings=as_warnings(path, gltf.rig.notes, mapping_option))


def _read(path: Path, hints: Hints, mapping_option: str, root_motion: bool | None) -> AvatarFile:
    if is_preset(path):
        return _preset(path, hints, mapping_option, with_root=root_motion is not False)
    if not (path.suffix or path.exists()):
        raise LivetrackError(f"There is no file {path}. Give an avatar's file, or a preset: {' or '.join(PRESETS)}.")
    refuse_other_formats(path)
    read = _bvh_avatar if require_kind(path, "avatar", "bvh") == "bvh" else _gltf_avatar
    return read(path, hints, mapping_option)


def _with_root_motion(file: AvatarFile, path: Path, is_wanted: bool | None) -> AvatarFile:
    """Return an avatar whose root bone travels if that is wanted. Unless told, it is for those made for engines."""
    is_for_engines = bool(file.gltf and is_from_fbx(file.gltf))
    if not (is_for_engines if is_wanted is None else is_wanted):
        return file
    if file.gltf and (rooted := from_root_bone(file.gltf)):
        avatar = replace(rooted.avatar, flesh=file.avatar.flesh)
        return replace(file, avatar=avatar, gltf=rooted)
    if is_wanted:
        cause = "is a BVH, which keeps its own channels" if file.bvh else "has no bone on the floor above its hips"
        raise LivetrackError(f"{path} {cause}. Leave out --root-motion, or use an FBX or glTF that has a root bone.")
    return file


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
    return as_warnings(path, [Doubt(note)] if loose else [], mapping_option)


def load_avatar(
    path: Path, hints: Hints | None = None, mapping_option: str = "--avatar-mapping", root_motion: bool | None = None
) -> AvatarFile:
    """Open a VRM, glTF, FBX or BVH avatar. What the hints leave unsaid is guessed.

    Messages name `mapping_option` as the way to give a mapping file. The path may be a preset's name.
    """
    hints = hints or Hints()
    if hints.is_mirrored:
        raise LivetrackError(
            f"The mapping of {path} says mirrored, which is for clips, since an avatar keeps its own axes. "
            "Take that line out. --filter mirror mirrors the motion."
        )
    file = _with_root_motion(_read(path, hints, mapping_option, root_motion), path, root_motion)
    avatar, spacing_warnings = with_remembered_spacing(path.name, file.avatar)
    warnings = [*file.warnings, *_loose_limbs(avatar, path, mapping_option), *spacing_warnings]
    return replace(file, avatar=avatar, name=path.name, warnings=warnings)
