"""The calibration pose that a simulated recording opens with."""

from collections.abc import Mapping

import numpy as np

from livetrack.arrays import smoothstep
from livetrack.body.humanoid import BONE_INDEX, BONES, both_sides
from livetrack.body.motion import Motion
from livetrack.geometry.rotations import from_rotation_vector, inverse, multiply, to_rotation_vector, to_swing_twist


def after_pose(
    clip: Motion, turns_deg: Mapping[str, tuple[int, int, int]] | None = None, hold_s: float = 1.0
) -> Motion:
    """A T-pose with these bones turned, held where the clip starts, and a blend of the same length into the clip."""
    start, count = np.zeros((len(BONES), 3)), max(round(hold_s / clip.frame_time_s), 1)
    start[0, 1] = to_swing_twist(clip.local_rotations[0, 0], np.eye(3)[1])[1]
    for bone, turn in (turns_deg or {}).items():
        start[BONE_INDEX[bone]] = np.radians(turn)
    ramp = smoothstep(np.arange(-count, count + 1) / count)
    onward = to_rotation_vector(multiply(inverse(from_rotation_vector(start)), clip.local_rotations[0]))
    local = multiply(from_rotation_vector(start), from_rotation_vector(ramp[:, None, None] * onward))
    hips, toes = np.tile(clip.translations[0, 0], (len(ramp), 1)), both_sides("Toes")
    lowest = Motion.rigid(clip.skeleton, hips, local, 0.0).world_poses()[0][:, toes, 1].min(axis=1)
    hips[:, 1] += np.interp(ramp, [0, 1], [clip.skeleton.rest_positions[toes, 1].min(), lowest[-1]]) - lowest
    hips, local = np.vstack([hips[:-1], clip.translations[:, 0]]), np.vstack([local[:-1], clip.local_rotations])
    return Motion.rigid(clip.skeleton, hips, local, clip.frame_time_s)
