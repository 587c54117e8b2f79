"""Live Link Face's eye angles as the humanoid's eyes.

The app's angles are radians: yaw towards the performer's own left, and pitch downwards. Its shapes are named as in a
mirror: in its recordings, RightEyeYaw is 0.6 (EyeLookInLeft - EyeLookOutLeft) to three digits, and LeftEyeYaw follows
the shapes that are named Right. The eyes are therefore mirrored, so that an avatar's bones and shapes look the same
way. The app's roll is sin(yaw) tan(pitch), a mere product of its order of angles, and is not used.
"""

from livetrack.arrays import Floats
from livetrack.body.gaze import eye_rotations

EYE_ANGLES = ("RightEyeYaw", "RightEyePitch", "LeftEyeYaw", "LeftEyePitch")  # of our LeftEye, then of our RightEye


def eyes_of(angles_rad: Floats) -> Floats:
    """Return the rotations (..., 2, 4) of EYE_BONES from the app's EYE_ANGLES (..., 4)."""
    return eye_rotations(angles_rad.reshape(*angles_rad.shape[:-1], 2, 2) * (-1.0, 1.0))
