"""Noticing that a device has come back from a fault turned, and stays so.

Its residual is the rotation vector from how the other devices turn it to how it is reported. A turned strap keeps that
steady in the device's frame and a tracking error in the room's, so both are tried. With d the change of the mean
residual from before the fault to after it, and s² the sum of the two spells' variances along d, the device is turned if

    |d| is over 20° and over 2.5 s,
    most of d was there in the first looks, so that it came with the fault, and
    most of d is in the later mean, so that the device is not just returning from an odd pose.

A limb that takes up a new pose unseen does the same. But that also shows in the rest of the body, which then tilts the
device otherwise than before, and no longer finds its place.
"""

import math

import numpy as np

from livetrack.arrays import Floats
from livetrack.geometry.rotations import inverse, multiply, rotate, to_rotation_vector

_LEAST_TURN_RAD = math.radians(20.0)
_LEAST_DEVIATIONS = 2.5
_FIRST_LOOKS = 3
_MOST_SHARE = 0.6
_SAME_TILT_RAD = math.radians(10.0)
_SAME_PLACE_M = 0.05
_UP = (0.0, 1.0, 0.0)


class Turns:
    """One device's turns around a fault. Each look is its rotation as reported, and as the other devices expect it."""

    def __init__(self) -> None:
        self.before: list[Floats] = []  # each (2, 4)
        self.after: list[Floats] = []

    @property
    def change_rad(self) -> float:
        """The size of the change in the mean residual, in the frame where it is larger."""
        changes = _residuals(self.after).mean(axis=1) - _residuals(self.before).mean(axis=1)
        return float(np.linalg.norm(changes, axis=-1).max())

    def show_a_step(self, moved_m: float) -> bool:
        """Return whether the looks pass the tests above. `moved_m` is the change in the residual of position."""
        if not (self.after and any(map(_is_a_step, _residuals(self.before), _residuals(self.after)))):
            return False
        tilted_rad = np.linalg.norm(_expected_up(self.after) - _expected_up(self.before))
        return bool(tilted_rad < _SAME_TILT_RAD or moved_m < _SAME_PLACE_M)

    def share_in(self, look: Floats) -> float:
        """Return how much of the change a later look shows, about whatever axis."""
        changes = _residuals([look])[:, 0] - _residuals(self.before).mean(axis=1)
        return float(np.linalg.norm(changes, axis=-1).min()) / self.change_rad


def _residuals(looks: list[Floats]) -> Floats:
    """Return the residuals (2, looks, 3) in the device's frame, and in the room's."""
    reported, expected = np.swapaxes(looks, 0, 1)
    undone = inverse(expected)
    return to_rotation_vector([multiply(undone, reported), multiply(reported, undone)])


def _is_a_step(before: Floats, after: Floats) -> bool:
    change = after.mean(axis=0) - before.mean(axis=0)
    size_rad = float(np.linalg.norm(change))
    if size_rad < _LEAST_TURN_RAD:
        return False
    before, after = before @ change / size_rad, after @ change / size_rad
    at_once_rad = after[:_FIRST_LOOKS].mean() - before[-_FIRST_LOOKS:].mean()
    stands_out = size_rad > _LEAST_DEVIATIONS * math.sqrt(before.var() + after.var())
    return bool(stands_out and min(at_once_rad, after.mean()) > _MOST_SHARE * size_rad)


def _expected_up(looks: list[Floats]) -> Floats:
    """Return the mean of the room's up, in the frame of the device as the others expect it."""
    return np.mean(rotate(inverse(np.array(looks)[:, 1]), _UP), axis=0)
