"""Poses between poses. A pose is seven numbers: a position, then a rotation."""

import numpy as np
from numpy.typing import ArrayLike

from livetrack.arrays import Floats
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import Quaternion, difference, quaternion, turned
from livetrack.geometry.rotations import continuous, unit_length
from livetrack.geometry.vectors import Vector, add, scale, store, subtract, vector


@compiled
def position_between(start: Vector, end: Vector, share: float) -> Vector:
    """Return the point this share of the way along the straight line from `start` to `end`."""
    return add(start, scale(subtract(end, start), share))


@compiled
def rotation_between(start: Quaternion, end: Quaternion, share: float) -> Quaternion:
    """Return the rotation this share of the shorter way from `start` to `end`: exp(share log(end start⁻¹)) start."""
    return turned(start, scale(difference(end, start), share))


@compiled
def _blend_rows(poses: Floats, ends: Floats, shares: Floats) -> None:
    for row in range(len(poses)):
        pose = poses[row]
        store(pose, position_between(vector(pose), vector(ends[row]), shares[row]))
        store(pose[3:], rotation_between(quaternion(pose[3:]), quaternion(ends[row, 3:]), shares[row]))


def poses_between(start: Floats, end: Floats, share: ArrayLike) -> Floats:
    """Return the poses (n, 7) a share of the way from `start` to `end`. There is one share, or one for each pose."""
    poses = np.array(start, float, order="C")
    _blend_rows(poses, np.array(end, float, order="C"), np.full(len(poses), share, float))
    return poses


def straight_through(times: Floats, poses: Floats, wanted_times: Floats) -> Floats:
    """Return poses (wanted, 7) on straight lines between poses (times, 7), which are held beyond their ends."""
    places = np.interp(wanted_times, times, np.arange(len(times)))
    before = places.astype(int)
    after = np.minimum(before + 1, len(times) - 1)
    return poses_between(poses[before], poses[after], places - before)


def curved_through(times: Floats, poses: Floats, wanted_times: Floats) -> Floats:
    """Return poses (..., 7) on a cubic spline through poses (times, 7), for where corners would read as jitter."""
    from scipy.interpolate import CubicSpline  # slow to import, and no live run needs it

    curve = CubicSpline(times, np.hstack([poses[:, :3], continuous(poses[:, 3:])]))(wanted_times)
    curve[..., 3:] = unit_length(curve[..., 3:])
    return curve
