"""Saving a performance in the format that a file's suffix names. A new format of motion is one more of WRITERS."""

from collections.abc import Callable, Iterable
from pathlib import Path

from livetrack.animation.performance import Performance
from livetrack.animation.retargeting.avatar import avatar_of_body
from livetrack.formats.avatars import AvatarFile
from livetrack.formats.bvh.props import prop_paths, save_props
from livetrack.formats.bvh.writer import write_bvh
from livetrack.formats.fbx.blender import BlenderBatch
from livetrack.formats.files import check_output
from livetrack.formats.gltf.animation import animated_avatar, animated_mannequin

# A writer takes the path, the performance, the avatar whose skeleton it is on if any, whether files beside the path
# may be replaced, and one order for all Euler angles if the user wants that. It returns the files that it wrote.
Writer = Callable[[Path, Performance, AvatarFile | None, bool, str | None], list[Path]]


def _save_bvh(
    path: Path, performance: Performance, target: AvatarFile | None, overwrite: bool, rotation_order: str | None = None
) -> list[Path]:
    """Write the actor, and each prop in a file beside it, since most readers take one skeleton a file."""
    beside = prop_paths(path, performance.props)
    for each in (path, *beside.values()):  # in a batch, an earlier take's prop may have got the actor's name
        check_output(each, ".bvh", overwrite)
    if target is None:
        write_bvh(path, performance, rotation_order)
    else:
        target.save_bvh(path, performance.motion, rotation_order)
    save_props(beside, performance, target.avatar if target and target.bvh else None, rotation_order)
    return [path, *beside.values()]


def _save_glb(path: Path, performance: Performance, target: AvatarFile | None, *_: object) -> list[Path]:
    target = target or AvatarFile(avatar_of_body(performance.motion.skeleton))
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
    with BlenderBatch() as batch:
        for path, performance in performances:
            if path.suffix.lower() == ".fbx":
                _save_glb(batch.add(path, 1.0 / performance.frame_time_s), performance, target)
            else:
                for written in WRITERS[path.suffix.lower()](path, performance, target, overwrite, rotation_order):
                    wrote(written)
        if blender:
            for written in batch.convert(blender):
                wrote(written)
