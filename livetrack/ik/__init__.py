"""Inverse kinematics for any skeleton. `__all__` is public; the compiled kernel that live capture runs is not."""

from livetrack.body.motion import Pose
from livetrack.ik.methods import DampedLeastSquares, PseudoInverse
from livetrack.ik.posing import Control, Goal, solve

__all__ = ["Control", "DampedLeastSquares", "Goal", "Pose", "PseudoInverse", "solve"]
