"""Heel strikes and toe-offs."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from livetrack.body.humanoid import BONE_INDEX, OPPOSITE, SIDES
from livetrack.body.motion import Motion
from livetrack.geometry.rotations import rotate

_SHORTEST_SWING_M, _SHORTEST_STEP_M = 0.15, 0.08  # in a squat the hips swing, but neither foot leads
_HIGHEST_M = 0.15  # above the joint's lowest, which tells a step from a kick


def gait_events(motion: Motion) -> list[tuple[int, str]]:
    """Each event's frame and name, in order.

    A heel strikes when it is farthest ahead of the hips, and a toe leaves when it is farthest behind. That holds on a
    treadmill too, where no foot is ever still.
    """
    positions, rotations = motion.world_poses()
    ahead = gaussian_filter1d(rotate(rotations[:, 0], np.array([0.0, 0.0, 1.0])), 0.2 / motion.frame_time_s, axis=0)
    ahead = ahead[:, ::2] / (np.linalg.norm(ahead[:, ::2], axis=1, keepdims=True) + 1e-9)
    events = []
    for side in SIDES:
        for part, sign, name in (("Foot", 1.0, "heel_strike"), ("Toes", -1.0, "toe_off")):
            joint = positions[:, BONE_INDEX[side + part]]
            reach = sign * np.sum((joint - positions[:, 0])[:, ::2] * ahead, axis=1)
            peaks, _ = find_peaks(gaussian_filter1d(reach, 0.015 / motion.frame_time_s), prominence=_SHORTEST_SWING_M)
            low = joint[peaks, 1] < np.percentile(joint[:, 1], 5) + _HIGHEST_M
            other = positions[peaks, OPPOSITE[BONE_INDEX[side + part]]]
            is_step = sign * np.sum((joint[peaks] - other)[:, ::2] * ahead[peaks], axis=1) > _SHORTEST_STEP_M
            events += [(int(frame), f"{side.lower()}_{name}") for frame in peaks[low & is_step]]
    return sorted(events)
