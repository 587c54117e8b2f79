"""The solved body at one tick."""

from dataclasses import dataclass

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONES


@dataclass(frozen=True, slots=True, eq=False)
class Solution:
    time: float
    _poses: Floats  # (2, 22, 7): world, then parent-local; position, then rotation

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
    def local_poses(self) -> Floats:
        """(22, 7): each bone's position and rotation in its parent's frame, and the hips' in the world."""
        return self._poses[1]
