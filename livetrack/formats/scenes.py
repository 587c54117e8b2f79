"""A performance as one glTF, with each actor on their avatar or on a mannequin, and what those leave out."""

from dataclasses import replace
from pathlib import Path

from livetrack.animation.faces import ShownFace, shown_face
from livetrack.animation.performance import Performance
from livetrack.animation.retargeting.details import driven_details
from livetrack.formats.gltf.animated import animated_avatar, animated_body, animated_mannequin
from livetrack.formats.gltf.clip_list import cut_into_clips
from livetrack.formats.gltf.glb import Glb
from livetrack.formats.gltf.scene import ScenePart, scene_of
from livetrack.formats.omissions import Omissions
from livetrack.formats.saving import Saving, portable_face


def _scene_part(path: Path, part: Performance, saving: Saving) -> ScenePart:
    """Return one actor's glTF."""
    actor = part.actor
    target = saving.target_of(actor)
    if target is None:
        return ScenePart(actor.name, animated_body(part, portable_face(path, actor, saving), path.stem))
    avatar = target.avatar
    driven = [*target.puppet().turning_joints, *driven_details(avatar, actor.details)]
    if target.gltf:
        face = shown_face(actor.details, target.gltf.morphing_expressions, target.turns_eyes)
        glb = animated_avatar(target.gltf, part, driven, face.weights, path.stem)
        scene_part = ScenePart(actor.name, glb, avatar.upright, avatar.metres_per_unit)
    else:
        face = ShownFace(actor.details.expressions, [], loses_eyes=actor.details.has_eyes and not target.turns_eyes)
        details = {bone: joint for bone, joint in avatar.details.joints.items() if joint in driven}
        scene_part = ScenePart(actor.name, animated_mannequin(avatar, part, driven, details, face.weights, path.stem))
    omissions = Omissions(fingers=target.loses_fingers(actor.details), eyes=face.loses_eyes, expressions=face.lost)
    remedy = "A .vrma or .glb without an avatar holds all."
    if target.gltf and len(target.gltf.morphing_expressions) < len(target.gltf.expressions):
        remedy = f"glTF cannot animate its expressions that change only a material, which a .vrma can. {remedy}"
    saving.tell(omissions.notices(path, target.name, remedy))
    return scene_part


def glb_of(path: Path, performance: Performance, saving: Saving) -> Glb:
    """Return the glTF that is to be saved at `path`, or converted to what is."""
    if len(performance.actors) > 1:
        people = replace(performance, props={}).apart()
        return scene_of([_scene_part(path, part, saving.naming(part.actor)) for part in people], performance)
    glb = _scene_part(path, performance, saving).glb
    if saving.clips:
        cut_into_clips(glb, saving.clips)
    return glb
