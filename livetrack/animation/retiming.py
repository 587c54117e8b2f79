"""A motion at other times than its frames'."""

import numpy as np
from scipy.interpolate import CubicSpline

from livetrack.animation.hindsight import continuous
from livetrack.arrays import Floats
from livetrack.body.motion import Motion


def motion_at(motion: Motion, times: Floats, frame_time_s: float) -> Motion:
    """A rigid motion, held beyond its ends. Cubic, since straight lines between frames would read as jitter."""
    places = np.clip(times / motion.frame_time_s, 0, len(motion) - 1)
    rows, hips, rotations = np.rint(places).astype(int), motion.translations[:, 0], motion.local_rotations
    if abs(places - rows).max(initial=0.0) < 0.01:
        return Motion.rigid(motion.skeleton, hips[rows], rotations[rows], frame_time_s)
    hips, rotations = (CubicSpline(np.arange(len(motion)), values)(places) for values in (hips, continuous(rotations)))
    return Motion.rigid(motion.skeleton, hips, rotations / np.linalg.norm(rotations, axis=-1)[..., None], frame_time_s)
