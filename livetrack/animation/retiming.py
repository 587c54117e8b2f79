"""A motion at other times than its frames'."""

from dataclasses import replace

import numpy as np
from scipy.interpolate import CubicSpline

from livetrack.animation.hindsight import continuous
from livetrack.arrays import Floats
from livetrack.body.motion import Motion
from livetrack.progress import Progress, counted, ignore_progress


def motion_at(motion: Motion, times: Floats, frame_time_s: float, progress: Progress = ignore_progress) -> Motion:
    """Held beyond its ends. Cubic, since straight lines between frames would read as jitter."""
    places = np.clip(times / motion.frame_time_s, 0, len(motion) - 1)
    rows, frames = np.rint(places).astype(int), np.arange(len(motion))
    nearest = replace(motion.part(rows), frame_time_s=frame_time_s)
    if abs(places - rows).max(initial=0.0) >= 0.01:
        for joint in counted(range(len(motion.skeleton.names)), progress):  # a spline is several times its data
            if np.ptp(translations := motion.translations[:, joint], axis=0).any():
                nearest.translations[:, joint] = CubicSpline(frames, translations)(places)
            rotations = CubicSpline(frames, continuous(motion.local_rotations[:, joint]))(places)
            nearest.local_rotations[:, joint] = rotations / np.linalg.norm(rotations, axis=-1, keepdims=True)
    return nearest
