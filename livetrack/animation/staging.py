"""Where an output shows the performer: mirrored, re-centred, or kept in place."""

import math

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.humanoid import OPPOSITE
from livetrack.geometry.axes import mirrored_poses
from livetrack.geometry.quaternions import heading_of
from livetrack.geometry.rotations import multiply, rotate


class Staging:
    """Poses are (n, 7). The body's are parent-local, with the hips' in the world."""

    def __init__(self, recentre: bool = False, facing_rad: float = 0.0) -> None:
        """`facing_rad` is the heading that counts as forward; 0 is +Z."""
        self.mirror = False
        self._is_due, self._facing_rad = recentre, facing_rad
        self._hips: Floats | None = None  # as they were when it was re-centred

    @property
    def changes_anything(self) -> bool:
        return self.mirror or self._hips is not None

    def recentre(self) -> None:
        """On the next body."""
        self._is_due = True

    def body(self, local_poses: Floats) -> Floats:
        if self._is_due:
            self._is_due, self._hips = False, local_poses[0].copy()
        if not self.changes_anything:
            return local_poses
        staged = local_poses.copy()
        if self.mirror:  # each bone keeps its own length
            staged[:, 3:] = mirrored_poses(local_poses)[list(OPPOSITE), 3:]
        staged[:1] = self.things(local_poses[:1])
        return staged

    def things(self, poses: Floats) -> Floats:
        """Devices and props, which go where the body goes."""
        if self._hips is not None:
            x, y, z, w = self._hips[3:].tolist()
            half = 0.5 * (self._facing_rad - heading_of((x, y, z, w)))
            about_y = np.array([0.0, math.sin(half), 0.0, math.cos(half)])
            places = rotate(about_y, poses[:, :3] - self._hips[:3] * (1.0, 0.0, 1.0))
            poses = np.concatenate([places, multiply(about_y, poses[:, 3:])], axis=1)
        return mirrored_poses(poses) if self.mirror else poses


def travel_of(root_positions: Floats) -> Floats:
    """What to subtract from positions, to keep a body in place."""
    return root_positions * (1.0, 0.0, 1.0)


def kept_in_place(local_poses: Floats) -> Floats:
    pinned = local_poses.copy()
    pinned[0, :3] -= travel_of(pinned[0, :3])
    return pinned
