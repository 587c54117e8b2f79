"""The solved body at one tick."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONES, PARENTS
from livetrack.body.kinematics import world_poses


@dataclass(frozen=True, slots=True, eq=False)
class Solution:
    time: float
    _poses: Floats  # (2, 22, 7): world, then parent-local; position, then rotation

    @classmethod
    def from_local(cls, time: float, local_poses: Floats) -> Self:
        world = world_poses(PARENTS, local_poses[None, :, :3], local_poses[None, :, 3:])
        return cls(time, np.stack([np.concatenate(world, axis=-1)[0], local_poses]))

    @property
    def bones(self) -> tuple[str, ...]:
        return BONES

    @property
    def positions(self) -> Floats:
        """(22, 3), metres, in the world."""
        return self._poses[0, :, :3]

    @property
    def rotations(self) -> Floats:
        """(22, 4), xyzw, in the world; the identity in the rest pose."""
        return self._poses[0, :, 3:]

    @property
    def world_poses(self) -> Floats:
        """(22, 7): the two above, side by side."""
        return self._poses[0]

    @property
    def local_poses(self) -> Floats:
        """(22, 7): each bone's position and rotation in its parent's frame, and the hips' in the world."""
        return self._poses[1]
