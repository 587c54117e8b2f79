"""A skeleton moving at a fixed frame rate."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.kinematics import world_poses
from livetrack.body.skeleton import Skeleton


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

    def __len__(self) -> int:
        return len(self.local_rotations)

    @property
    def duration_s(self) -> float:
        return max(len(self) - 1, 0) * self.frame_time_s

    def local_poses(self) -> Floats:
        """(frames, joints, 7)."""
        return np.concatenate([self.translations, self.local_rotations], axis=-1)

    def world_poses(self) -> tuple[Floats, Floats]:
        return world_poses(self.skeleton.parents, self.translations, self.local_rotations)
