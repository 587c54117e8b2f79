"""A skeleton in one pose, and moving at a fixed frame rate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from livetrack.arrays import Floats, Ints
from livetrack.body.kinematics import world_poses
from livetrack.body.skeleton import Skeleton
from livetrack.progress import Progress, counted, ignore_progress

_FRAMES_AT_ONCE = 4096
_FRAMES_TO_GUESS_FROM = 600


@dataclass(frozen=True, eq=False)
class Pose:
    skeleton: Skeleton
    translations: Floats  # (joints, 3), each in its parent's frame
    local_rotations: Floats  # (joints, 4)

    def world_poses(self) -> tuple[Floats, Floats]:
        positions, rotations = world_poses(self.skeleton.parents, self.translations[None], self.local_rotations[None])
        return positions[0], rotations[0]

    def local_poses(self) -> Floats:
        """Return each joint's translation and rotation, side by side (joints, 7)."""
        return np.hstack([self.translations, self.local_rotations])


@dataclass(frozen=True, eq=False)
class Motion:
    skeleton: Skeleton
    translations: Floats  # (frames, joints, 3), each in its parent's frame
    local_rotations: Floats  # (frames, joints, 4)
    frame_time_s: float

    @classmethod
    def rigid(cls, skeleton: Skeleton, root_positions: Floats, local_rotations: Floats, frame_time_s: float) -> Self:
        """A motion in which only the root translates."""
        translations = np.tile(skeleton.offsets, (len(root_positions), 1, 1))
        translations[:, 0] = root_positions
        return cls(skeleton, translations, local_rotations, frame_time_s)

    @classmethod
    def still(cls, pose: Pose) -> Self:
        return cls(pose.skeleton, pose.translations[None], pose.local_rotations[None], 1.0)

    def __len__(self) -> int:
        return len(self.local_rotations)

    @property
    def duration_s(self) -> float:
        return max(len(self) - 1, 0) * self.frame_time_s

    def pose(self, frame: int) -> Pose:
        return Pose(self.skeleton, self.translations[frame].copy(), self.local_rotations[frame].copy())

    def part(self, frames: slice | Ints) -> Self:
        """A slice shares this motion's arrays."""
        return replace(self, translations=self.translations[frames], local_rotations=self.local_rotations[frames])

    def sampled(self) -> Self:
        """Enough frames, from all through it, to guess from."""
        return self.part(slice(None, None, -(-len(self) // _FRAMES_TO_GUESS_FROM)))

    def paths(self, joints: Sequence[int], progress: Progress = ignore_progress) -> Floats:
        """The world positions (frames, joints, 3) of some joints."""
        parts = (
            self.part(slice(at, at + _FRAMES_AT_ONCE)) for at in counted(range(0, len(self), _FRAMES_AT_ONCE), progress)
        )
        return np.concatenate([part.world_poses()[0][:, list(joints)] for part in parts])

    def local_poses(self) -> Floats:
        """(frames, joints, 7)."""
        return np.concatenate([self.translations, self.local_rotations], axis=-1)

    def world_poses(self) -> tuple[Floats, Floats]:
        return world_poses(self.skeleton.parents, self.translations, self.local_rotations)
