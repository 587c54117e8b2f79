"""Frames with a shift of the space, or with a device that is out of place."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from livetrack.tracking.frame import Frame, Status, copy_of


def displaced(
    frames: Iterable[Frame],
    slots: Sequence[int],
    start_s: float,
    by_m: tuple[float, float, float],
    yaw_degrees: float = 0.0,
    end_s: float = math.inf,
    lost_s: float = 0.0,
) -> list[Frame]:
    """Return frames in which some devices are turned about the origin and moved, after being lost for `lost_s`."""
    turn = Rotation.from_euler("y", yaw_degrees, degrees=True)
    chosen = np.array(slots)
    result = []
    for frame in frames:
        samples = copy_of(frame.samples)
        if start_s - lost_s <= frame.time < start_s:
            samples["status"][chosen] = Status.LOST
        elif start_s <= frame.time < end_s:
            samples["position"][chosen] = turn.apply(frame.positions[chosen]) + by_m
            samples["rotation"][chosen] = (turn * Rotation.from_quat(frame.rotations[chosen])).as_quat()
        result.append(frame.with_samples(samples))
    return result
