"""Measures of the legs: foot slide and knee flexion."""

import numpy as np

from livetrack.arrays import Bools, Floats
from livetrack.body.humanoid import both_sides
from livetrack.body.motion import Motion
from livetrack.geometry.rotations import rotate

FEET = both_sides("Foot", "Toes")
KNEES = both_sides("LowerLeg")
_SKATING_HEIGHT_M = 0.025


def slide_speeds(positions: Floats, frame_time_s: float) -> Floats:
    return np.linalg.norm(np.diff(positions[:, FEET], axis=0)[..., [0, 2]], axis=-1) / frame_time_s


def skating_m_s(positions: Floats, rest_heights: Floats, frame_time_s: float) -> float:
    """Return how fast the ankles and toes slide while they touch the floor, as a mean over all frames.

    At a height h above standing, a speed counts 2 - 2^(h / 2.5 cm) times, between 0 and 1 (Zhang et al., 2018).
    """
    heights = positions[1:, FEET, 1] - rest_heights[FEET]
    touching = np.clip(2.0 - 2.0 ** (heights / _SKATING_HEIGHT_M), 0.0, 1.0)
    return float((touching * slide_speeds(positions, frame_time_s)).mean())


def truly_planted(clip: Motion) -> Bools:
    """In the mocap itself, slower than 0.1 m/s and within 5 cm of its standing height."""
    positions = clip.world_poses()[0]
    low = positions[1:, FEET, 1] < clip.skeleton.rest_positions[FEET, 1] + 0.05
    return low & (np.linalg.norm(np.diff(positions[:, FEET], axis=0), axis=-1) < 0.1 * clip.frame_time_s)


def knee_flexion_deg(local_rotations: Floats) -> Floats:
    shin = rotate(local_rotations[:, KNEES], np.array([0.0, -1.0, 0.0]))
    return np.degrees(np.arctan2(-shin[..., 2], -shin[..., 1]))
