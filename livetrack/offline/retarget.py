"""A performance on an avatar, as BVH, glTF or FBX."""

import re
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from livetrack.animation.retargeting.avatar import avatar_of_body
from livetrack.animation.retargeting.retargeter import Retargeter
from livetrack.animation.staging import travel_of
from livetrack.arrays import Floats
from livetrack.body.motion import Motion
from livetrack.formats.avatars import AvatarFile
from livetrack.formats.bvh.channels import save_motion
from livetrack.formats.bvh.skeletons import save_prop_bvh, save_skeleton_bvh
from livetrack.formats.bvh.writer import CM_PER_M, write_bvh
from livetrack.formats.fbx.blender import convert_to_fbx
from livetrack.formats.files import check_output, whole_file
from livetrack.formats.gltf.animation import animated_avatar, animated_mannequin
from livetrack.formats.gltf.glb import Glb
from livetrack.geometry.rotations import inverse, multiply, rotate
from livetrack.offline.performance import Performance

SUFFIXES = (".bvh", ".glb", ".fbx")


@dataclass(frozen=True, eq=False)
class Retargeted:
    target: AvatarFile
    motion: Motion  # on the avatar's own skeleton
    driven: list[int]
    props: dict[str, Floats]

    def as_glb(self, name: str) -> Glb:
        if self.target.gltf:
            return animated_avatar(self.target.gltf, self.motion, self.driven, self.props, name)
        return animated_mannequin(self.target.avatar, self.motion, self.driven, self.props, name)

    def _in_avatars_file(self, poses: Floats) -> Floats:
        """For a prop beside a BVH avatar: in its axes, and scaled so that writing centimetres gives its unit."""
        if not self.target.bvh:
            return poses
        own_from_ours = inverse(self.target.avatar.upright)
        positions = rotate(own_from_ours, poses[:, :3]) / (CM_PER_M * self.target.avatar.metres_per_unit)
        return np.hstack([positions, multiply(own_from_ours, poses[:, 3:])])

    def save_bvh(self, path: Path, overwrite: bool) -> list[Path]:
        """Each prop gets a file beside it, since most readers take one skeleton a file."""
        beside = {name: path.with_suffix(f".{re.sub(r'[^0-9A-Za-z_-]', '_', name)}.bvh") for name in self.props}
        for own in beside.values():
            check_output(own, ".bvh", overwrite)
        if self.target.bvh:
            save_motion(self.target.bvh.hierarchy, self.target.bvh.channels, self.motion, path)
        elif self.target.gltf:
            save_skeleton_bvh(path, self.motion, self.target.avatar.joints)
        else:
            write_bvh(path, self.motion)
        for name, own in beside.items():
            save_prop_bvh(own, name, self._in_avatars_file(self.props[name]), self.motion.frame_time_s)
        return [path, *beside.values()]


def retarget(performance: Performance, target: AvatarFile | None, hands: bool, in_place: bool) -> Retargeted:
    """With no target, the performer's own body is the avatar. Props' paths shrink with the avatar."""
    motion, size = performance.motion, 1.0
    own = target or AvatarFile(avatar_of_body(motion.skeleton))
    puppet = own.puppet()
    if target:
        retargeter = Retargeter(motion.skeleton, puppet, hands)
        motion, size = retargeter.whole(motion), retargeter.size
    travel = in_place * travel_of(motion.translations[:, 0])
    motion = Motion.rigid(
        motion.skeleton, motion.translations[:, 0] - travel, motion.local_rotations, motion.frame_time_s
    )
    props = {name: poses.copy() for name, poses in performance.props.items()}
    for poses in props.values():
        poses[:, :3] = size * poses[:, :3] - travel
    return Retargeted(own, puppet.own_motion(motion), puppet.own_joints, props)


def save_all(
    results: Iterable[tuple[Retargeted, Path]], blender: str | None, overwrite: bool, wrote: Callable[[Path], None]
) -> None:
    """In the format that each path's suffix names. FBX needs `blender`."""
    with TemporaryDirectory() as folder:
        for_blender: dict[Path, tuple[float, Path, Path]] = {}
        for result, path in results:
            if path.suffix.lower() == ".bvh":
                for written in result.save_bvh(path, overwrite):
                    wrote(written)
            elif path.suffix.lower() == ".glb":
                result.as_glb(path.stem).save(path)
                wrote(path)
            else:
                source = Path(folder, f"{len(for_blender)}.glb")
                result.as_glb(path.stem).save(source)
                for_blender[path] = 1.0 / result.motion.frame_time_s, source, source.with_suffix(".fbx")
        if blender and for_blender:
            convert_to_fbx(blender, list(for_blender.values()), Path(folder))
        for path, (_, _, made) in for_blender.items():
            with whole_file(path) as draft:
                shutil.copyfile(made, draft)
            wrote(path)
