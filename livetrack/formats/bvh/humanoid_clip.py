"""Any humanoid BVH, as the humanoid's motion."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from livetrack.body.humanoid import BONES, both_sides
from livetrack.body.motion import Motion
from livetrack.body.rigs.rig import Hints, Rig, find_rig
from livetrack.body.rigs.tree import with_tips
from livetrack.errors import LivetrackError
from livetrack.formats.bvh.reader import BvhFile, read_bvh

_ADDED_POSE_LEAP_M, _ADDED_POSE_RATIO = 0.08, 2.5
_ON_THE_FLOOR_M = 0.01


def _without_added_pose(motion: Motion) -> Motion:
    """Many converters put a T-pose in the first frame. It is replaced by the next, so that no frame's time changes."""
    head = motion.part(slice(8))
    steps = np.linalg.norm(np.diff(head.world_poses()[0], axis=0), axis=-1).mean(axis=1)
    for count in (2, 1) if len(steps) > 3 else ():
        if steps[count - 1] > max(_ADDED_POSE_LEAP_M, _ADDED_POSE_RATIO * steps[count:].max()):
            return motion.part(np.maximum(np.arange(len(motion)), count))
    return motion


def stood_on_floor(motion: Motion) -> Motion:
    """Raised or lowered until its lower foot, when it is low, is as high as in the rest pose."""
    feet = both_sides("Foot", "Toes")
    heights = (motion.world_poses()[0][:, feet, 1] - motion.skeleton.rest_positions[feet, 1]).min(axis=1)
    if abs(floor_y := np.percentile(heights, 20)) < _ON_THE_FLOOR_M:
        return motion
    hips = motion.translations[:, 0] - (0.0, floor_y, 0.0)
    return Motion.rigid(motion.skeleton, hips, motion.local_rotations, motion.frame_time_s)


@dataclass(frozen=True, eq=False)
class HumanoidClip:
    source: Motion  # as the file has it, with its End Sites
    rig: Rig
    warnings: list[str]

    def motion(self, rig: Rig | None = None) -> Motion:
        """Where the file has it. `rig` is that of another clip with the same skeleton."""
        return (rig or self.rig).convert(self.source)

    def standing(self) -> Motion:
        return stood_on_floor(self.motion())

    def on_floor(self) -> Motion:
        """Only livetrack's own files are known to have their floor at 0."""
        return self.motion() if self.rig.is_own else self.standing()

    def hints(self) -> Hints:
        """All that was given or guessed."""
        names, joints = self.source.skeleton.names, self.rig.joints
        by_bone = {bone: names[joints[bone]] if bone in joints else "" for bone in BONES}
        return Hints(self.rig.metres_per_unit, self.rig.up_axis, by_bone)


def humanoid_clip(bvh: BvhFile, path: Path, hints: Hints) -> HumanoidClip:
    if not len(bvh.motion):
        raise LivetrackError(f"{path} has no frames. Give a clip with some motion in it.")
    source = with_tips(bvh.motion, bvh.tips)
    try:
        rig = find_rig(source, hints)
        if not rig.is_own:
            in_metres = replace(source, translations=source.translations * rig.metres_per_unit)
            if (trimmed := _without_added_pose(in_metres)) is not in_metres:
                source = replace(trimmed, translations=trimmed.translations / rig.metres_per_unit)
    except LivetrackError as error:
        raise LivetrackError(
            f"Cannot use the rig of {path}. {error} If it is a person, give its bones and unit in a mapping file "
            "(docs/simulation.md)."
        ) from None
    notes = [f"{path}: {note}. livetrack rig shows the result." for note in rig.notes]
    return HumanoidClip(source, rig, [*bvh.warnings, *notes])


def read_humanoid_clip(path: Path, hints: Hints | None = None) -> HumanoidClip:
    return humanoid_clip(read_bvh(path), path, hints or Hints())
