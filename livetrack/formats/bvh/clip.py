"""Any BVH, human or not, in metres with Y up; and the way back to the file's own hierarchy, units and axes."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from livetrack.animation.performance import Actor, Performance
from livetrack.animation.spaces import in_world
from livetrack.arrays import Floats, Ints
from livetrack.body import guessing
from livetrack.body.motion import Motion
from livetrack.body.rigs.rig import Hints, find_rig
from livetrack.body.rigs.tree import with_tips, without_tips
from livetrack.errors import LivetrackError, unknown_name
from livetrack.formats.bvh.channels import channel_axes, continuous_values, save_edited
from livetrack.formats.bvh.reader import BvhFile
from livetrack.geometry.axes import UP_AXES, y_up_points, y_up_rotation
from livetrack.geometry.rotations import inverse
from livetrack.progress import Progress, ignore_progress

_FILE_ROW = "file row"  # a curve, so that edits carry it along


def _unit_and_up_axis(bvh: BvhFile, source: Motion, hints: Hints) -> tuple[float, str]:
    """Return those of a person's rig, as every command has them, or else a guess that suits any skeleton."""
    if not (hints.metres_per_unit and hints.up_axis):
        with suppress(LivetrackError):
            rig = find_rig(source, hints)
            return rig.metres_per_unit, rig.up_axis
    unit_m = hints.metres_per_unit or guessing.metres_per_unit(bvh.motion)
    names = bvh.motion.skeleton.names
    feet = [names.index(name) for name in guessing.foot_joints(names)]
    return unit_m, hints.up_axis or guessing.up_axis(unit_m * bvh.motion.sampled().world_poses()[0], feet)


@dataclass(frozen=True, eq=False)
class BvhClip:
    path: Path
    bvh: BvhFile
    metres_per_unit: float
    up_axis: str
    performance: Performance  # of one actor, with the End Sites as joints

    @classmethod
    def of(cls, bvh: BvhFile, path: Path, hints: Hints) -> Self:
        """Return a file's motion in metres with Y up, guessing whatever the hints leave unsaid."""
        if not len(bvh.motion):
            raise LivetrackError(f"{path} has no frames. Give a clip with some motion in it.")
        if hints.up_axis not in (None, *UP_AXES):
            raise unknown_name("up axis", hints.up_axis, UP_AXES)
        source = with_tips(bvh.motion, bvh.tips)
        unit_m, up_axis = _unit_and_up_axis(bvh, source, hints)
        motion = in_world(source, unit_m, y_up_rotation(up_axis))
        actor = Actor(motion, {_FILE_ROW: np.arange(len(motion), dtype=float)})
        return cls(path, bvh, unit_m, up_axis, Performance((actor,)))

    @property
    def motion(self) -> Motion:
        return self.performance.motion

    @property
    def rows(self) -> Floats:
        """Where each frame lies among the file's."""
        return self.performance.actor.curves[_FILE_ROW]

    def edited(self, performance: Performance) -> Self:
        """Return this file with a performance that was made from its own."""
        return replace(self, performance=performance)

    def rearranged(self, performance: Performance, frames: Ints) -> Self:
        """Return this file with a performance that was made from these of its frames, and may be turned far from them.

        Its angles will be saved without a leap from one frame to the next, whatever the file's were.
        """
        rows = self.rows[frames]
        nearest = np.rint(rows).astype(int)
        values = self.bvh.values.copy()
        values[nearest] = continuous_values(self.bvh.channels, self.as_in_file(performance.motion), values[nearest])
        actor = replace(performance.actor, curves={**performance.actor.curves, _FILE_ROW: rows})
        return replace(self, bvh=replace(self.bvh, values=values), performance=replace(performance, actors=(actor,)))

    @property
    def turnable(self) -> list[int]:
        """The joints whose channels can hold any rotation."""
        return [joint for joint, own in enumerate(self.bvh.channels) if len(set(channel_axes(own, "rotation"))) == 3]

    @property
    def travel_axes(self) -> list[int]:
        """The axes, of ours, along which the root has channels."""
        along = y_up_points(np.eye(3)[channel_axes(self.bvh.channels[0], "position")], self.up_axis)
        return np.flatnonzero(along.any(axis=0)).tolist()

    def from_file(self, motion: Motion) -> Motion:
        """Return a motion that is in the file's unit and axes in ours."""
        return in_world(motion, self.metres_per_unit, y_up_rotation(self.up_axis))

    def as_in_file(self, motion: Motion) -> Motion:
        """Return a motion of this skeleton in the file's unit and axes."""
        return in_world(motion, 1.0 / self.metres_per_unit, inverse(y_up_rotation(self.up_axis)))

    def save(self, path: Path, progress: Progress = ignore_progress) -> None:
        nearest_values = self.bvh.values[np.rint(self.rows).astype(int)]
        save_edited(
            replace(self.bvh, values=nearest_values), without_tips(self.as_in_file(self.motion)), path, progress
        )
