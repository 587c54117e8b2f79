"""Saving a performance in the format that a file's suffix names. A new format of motion is one more of WRITERS."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from livetrack.animation.faces import ShownFace, shown_face
from livetrack.animation.performance import Actor, Performance
from livetrack.animation.retargeting.avatar import avatar_of_body
from livetrack.animation.retargeting.details import driven_details
from livetrack.arrays import Floats
from livetrack.body.expressions import standard_name, with_presets
from livetrack.body.face import ARKIT_SHAPES
from livetrack.body.gaze import gaze_of
from livetrack.errors import LivetrackError
from livetrack.formats.avatars import AvatarFile
from livetrack.formats.bvh.props import prop_paths, save_props
from livetrack.formats.bvh.writer import write_bvh
from livetrack.formats.fbx.blender import BlenderBatch
from livetrack.formats.files import check_output
from livetrack.formats.gltf.animation import animated_avatar, animated_body, animated_mannequin
from livetrack.formats.gltf.company import Member, company
from livetrack.formats.gltf.glb import Glb
from livetrack.formats.gltf.vrma import vrm_animation
from livetrack.formats.lab.face_csv import write_face
from livetrack.formats.omissions import BVH_HOLDS_NO_FACE, Omissions
from livetrack.formats.performer_names import performer_path
from livetrack.progress import Say


@dataclass(frozen=True)
class Saving:
    """How performances are to be saved."""

    target: AvatarFile | None = None  # the avatar whose skeleton they are on
    overwrite: bool = False  # whether files may be replaced
    rotation_order: str | None = None  # one for all Euler angles
    cast: Mapping[str, AvatarFile | None] = field(default_factory=dict)  # in place of `target`, by an actor's name
    as_presets: bool = False  # where there is no avatar, whether ARKit's shapes become VRM's presets
    say: Say = field(default=lambda _: None)  # told what each file leaves out

    def target_of(self, actor: Actor) -> AvatarFile | None:
        return self.cast.get(actor.name, self.target)

    def tell(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.say(line)


Writer = Callable[[Path, Performance, Saving], list[Path]]  # it returns the files that it wrote


def _with_notes(omissions: Omissions, performance: Performance) -> Omissions:
    """Return the omissions of a format that has no place for markers or timecode either."""
    return replace(omissions, marker_count=len(performance.markers), timecode=performance.timecode is not None)


def _save_bvh(path: Path, performance: Performance, saving: Saving) -> list[Path]:
    """Write the actor, and each prop in a file beside it, since most readers take one skeleton a file."""
    details = performance.actor.details
    target = saving.target_of(performance.actor)
    beside = prop_paths(path, performance.props)
    for each in (path, *beside.values()):  # in a batch, an earlier take's prop may have got the actor's name
        check_output(each, ".bvh", saving.overwrite)
    if target is None:
        write_bvh(path, performance, saving.rotation_order)
    else:
        target.save_bvh(path, performance.motion, saving.rotation_order)
    save_props(beside, performance, target.avatar if target and target.bvh else None, saving.rotation_order)
    if target:
        saving.tell(Omissions(fingers=target.loses_fingers(details)).notices(path, target.name))
    if details.expressions or (details.has_eyes and not (target and target.turns_eyes)):
        saving.say(BVH_HOLDS_NO_FACE)
    saving.tell(_with_notes(Omissions(), performance).notices(path, "BVH"))
    return [path, *beside.values()]


def _portable_face(path: Path, actor: Actor, saving: Saving) -> Mapping[str, Floats]:
    """Return the expressions for a file that has no mesh, and keeps the gaze apart.

    They are as captured. But ARKit's shapes become presets if the user asks, or names an avatar that lacks them.
    """
    target = saving.target_of(actor)
    if not (target or saving.as_presets):
        return actor.details.expressions
    held = with_presets(target.expressions if target else (), tuple(actor.details.expressions), vrm_version=1)
    face = shown_face(actor.details, held, turns_eyes=True)
    saving.tell(Omissions(expressions=face.lost).notices(path, target.name if target else "VRM's set of presets"))
    return face.weights


def _member(path: Path, part: Performance, saving: Saving) -> Member:
    """Return one actor's glTF."""
    actor = part.actor
    target = saving.target_of(actor)
    if target is None:
        return Member(actor.name, animated_body(part, _portable_face(path, actor, saving), path.stem))
    avatar = target.avatar
    driven = [*target.puppet().own_joints, *driven_details(avatar, actor.details)]
    if target.gltf:
        face = shown_face(actor.details, target.gltf.morphing_expressions, target.turns_eyes)
        glb = animated_avatar(target.gltf, part, driven, face.weights, path.stem)
        member = Member(actor.name, glb, avatar.upright, avatar.metres_per_unit)
    else:
        face = ShownFace(actor.details.expressions, [], loses_eyes=actor.details.has_eyes and not target.turns_eyes)
        details = {bone: joint for bone, joint in avatar.details.joints.items() if joint in driven}
        member = Member(actor.name, animated_mannequin(avatar, part, driven, details, face.weights, path.stem))
    omissions = Omissions(fingers=target.loses_fingers(actor.details), eyes=face.loses_eyes, expressions=face.lost)
    remedy = "A .vrma or .glb without an avatar holds all."
    if target.gltf and len(target.gltf.morphing_expressions) < len(target.gltf.expressions):
        remedy = f"glTF cannot animate its expressions that change only a material, which a .vrma can. {remedy}"
    saving.tell(omissions.notices(path, target.name, remedy))
    return member


def _save_glb(path: Path, performance: Performance, saving: Saving) -> list[Path]:
    _glb_of(path, performance, saving).save(path)
    return [path]


def _glb_of(path: Path, performance: Performance, saving: Saving) -> Glb:
    members = [_member(path, part, saving) for part in performance.apart()]
    return members[0].glb if len(members) == 1 else company(members)


def _save_vrma(path: Path, performance: Performance, saving: Saving) -> list[Path]:
    target = saving.target_of(performance.actor)
    avatar = target.avatar if target else avatar_of_body(performance.motion.skeleton)
    expressions = _portable_face(path, performance.actor, saving)
    is_vrm = bool(target and target.gltf and target.gltf.vrm_version is not None)
    vrm_animation(avatar, is_vrm, performance, expressions, path.stem).save(path)
    saving.tell(Omissions(props=list(performance.props)).notices(path, "VRMA", "A .glb holds props."))
    if not target and any(standard_name(name) in ARKIT_SHAPES for name in expressions):
        saving.say(
            f"{path} has ARKit's shapes, which only Perfect Sync avatars show. "
            "For any other, add --vrm-presets, or give it as --avatar."
        )
    return [path]


def _save_face(path: Path, performance: Performance, saving: Saving) -> list[Path]:
    details = performance.actor.details
    times = np.arange(len(performance)) * performance.frame_time_s
    write_face(path, times, gaze_of(details), _portable_face(path, performance.actor, saving))
    omissions = Omissions(body=True, fingers=details.has_fingers, props=list(performance.props))
    saving.tell(_with_notes(omissions, performance).notices(path, "a table of the face"))
    return [path]


WRITERS: dict[str, Writer] = {".bvh": _save_bvh, ".glb": _save_glb, ".vrma": _save_vrma, ".csv": _save_face}
SUFFIXES = (*WRITERS, ".fbx")  # Blender makes that of a .glb
SUFFIXES_OF_SCENES = (".glb", ".fbx")  # which hold several performers


def files_for(path: Path, performance: Performance) -> list[tuple[Path, Performance]]:
    """Return the files that a performance takes: `path`, or one for each performer if its format holds only one."""
    files = [(path, performance)]
    if len(performance.actors) > 1 and path.suffix.lower() not in SUFFIXES_OF_SCENES:
        files = [(performer_path(path, part.actor.name), part) for part in performance.apart()]
    if path.suffix.lower() != ".csv":
        return files
    if files := [(own, part) for own, part in files if part.actor.details.has_eyes or part.actor.details.expressions]:
        return files
    raise LivetrackError(
        f"There is no face for {path}, which would hold expressions and gaze. Record one with run --merge. "
        "For the trackers as CSV, use livetrack export."
    )


def save_performances(
    performances: Iterable[tuple[Path, Performance, Saving]], blender: str | None, wrote: Callable[[Path], None]
) -> None:
    """Save each performance at its path, and tell `wrote` of every file. FBX needs the program `blender`."""
    with BlenderBatch() as batch:
        for path, performance, saving in performances:
            if path.suffix.lower() == ".fbx":
                _glb_of(path, performance, saving).save(batch.add(path, 1.0 / performance.frame_time_s))
                saving.tell(_with_notes(Omissions(), performance).notices(path, "Blender's FBX"))
            else:
                for written in WRITERS[path.suffix.lower()](path, performance, saving):
                    wrote(written)
        if blender:
            for written in batch.convert(blender):
                wrote(written)
