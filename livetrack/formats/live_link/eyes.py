"""Live Link Face's eye angles as the humanoid's eyes.

The app's angles are radians: yaw towards the performer's own left, and pitch downwards. Its shapes are named as in a
mirror: in its recordings, RightEyeYaw is 0.6 (EyeLookInLeft - EyeLookOutLeft) to three digits, and LeftEyeYaw follows
the shapes that are named Right. The eyes are therefore mirrored, so that an avatar's bones and shapes look the same
way. The app's roll is sin(yaw) tan(pitch), a mere product of its order of angles, and is not used.
"""

import numpy as np

from livetrack.arrays import Floats

EYE_ANGLES = ("RightEyeYaw", "RightEyePitch", "LeftEyeYaw", "LeftEyePitch")  # of our LeftEye, then of our RightEye


def eye_rotations(angles_rad: Floats) -> Floats:
    """Return the rotations (..., 2, 4) of EYE_BONES from the app's EYE_ANGLES (..., 4). Each is Ry(-yaw) Rx(pitch)."""
    half_yaw = -0.5 * angles_rad[..., 0::2]
    half_pitch = 0.5 * angles_rad[..., 1::2]
    sin_yaw, cos_yaw = np.sin(half_yaw), np.cos(half_yaw)
    sin_pitch, cos_pitch = np.sin(half_pitch), np.cos(half_pitch)
    return np.stack([cos_yaw * sin_pitch, sin_yaw * cos_pitch, -sin_yaw * sin_pitch, cos_yaw * cos_pitch], axis=-1)
