"""Saving a performance in the format that a file's suffix names. A new format of motion is one more of WRITERS."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from livetrack.animation.performance import Performance
from livetrack.animation.retargeting.avatar import avatar_of_body
from livetrack.formats.avatars import AvatarFile
from livetrack.formats.bvh.props import prop_paths, save_props
from livetrack.formats.bvh.writer import write_bvh
from livetrack.formats.fbx.blender import BlenderBatch
from livetrack.formats.files import check_output
from livetrack.formats.gltf.animation import animated_avatar, animated_mannequin


@dataclass(frozen=True)
class Saving:
    """How performances are to be saved."""

    target: AvatarFile | None = None  # the avatar whose skeleton they are on
    overwrite: bool = False  # whether files may be replaced
    rotation_order: str | None = None  # one for all Euler angles


Writer = Callable[[Path, Performance, Saving], list[Path]]  # it returns the files that it wrote


def _save_bvh(path: Path, performance: Performance, saving: Saving) -> list[Path]:
    """Write the actor, and each prop in a file beside it, since most readers take one skeleton a file."""
    target = saving.target
    beside = prop_paths(path, performance.props)
    for each in (path, *beside.values()):  # in a batch, an earlier take's prop may have got the actor's name
        check_output(each, ".bvh", saving.overwrite)
    if target is None:
        write_bvh(path, performance, saving.rotation_order)
    else:
        target.save_bvh(path, performance.motion, saving.rotation_order)
    save_props(beside, performance, target.avatar if target and target.bvh else None, saving.rotation_order)
    return [path, *beside.values()]


def _save_glb(path: Path, performance: Performance, saving: Saving) -> list[Path]:
    target = saving.target or AvatarFile(avatar_of_body(performance.motion.skeleton))
    driven = target.puppet().own_joints
    if target.gltf:
        animated_avatar(target.gltf, performance, driven, path.stem).save(path)
    else:
        animated_mannequin(target.avatar, performance, driven, path.stem).save(path)
    return [path]


WRITERS: dict[str, Writer] = {".bvh": _save_bvh, ".glb": _save_glb}
SUFFIXES = (*WRITERS, ".fbx")  # Blender makes that of a .glb


def save_performances(
    performances: Iterable[tuple[Path, Performance]],
    target: AvatarFile | None,
    blender: str | None,
    overwrite: bool,
    wrote: Callable[[Path], None],
    rotation_order: str | None = None,
) -> None:
    """Save each performance at its path, and tell `wrote` of every file. FBX needs the program `blender`."""
    saving = Saving(target, overwrite, rotation_order)
    with BlenderBatch() as batch:
        for path, performance in performances:
            if path.suffix.lower() == ".fbx":
                _save_glb(batch.add(path, 1.0 / performance.frame_time_s), performance, saving)
            else:
                for written in WRITERS[path.suffix.lower()](path, performance, saving):
                    wrote(written)
        if blender:
            for written in batch.convert(blender):
                wrote(written)
