"""The hand that holds a wand: the trigger closes its index finger, and the grip closes the others."""

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.curls import curled
from livetrack.body.hands import HAND_BONES

_RELAXED_CURLS = (0.1, 0.05, 0.15, 0.18, 0.2)  # from the thumb on; the index finger is straight enough to point
_LEVELS = 512  # from relaxed to a fist, so that a tick only looks its pose up
_HALF_LIFE_S = 0.03  # the grip is a switch, and no hand closes at once


class WandHand:
    def __init__(self, side: str) -> None:
        self._poses_by_level = np.full((_LEVELS + 1, len(HAND_BONES[side]), 7), np.nan, np.float32)
        self._poses_by_level[..., 3:] = curled(side, np.linspace(_RELAXED_CURLS, 1.0, _LEVELS + 1))
        self._is_of_index_finger = np.array([["Index" in bone] for bone in HAND_BONES[side]])
        self._trigger = 0.0
        self._grip = 0.0
        self._levels = (0, 0)
        self._poses = self._poses_by_level[0]

    def finger_poses(self, trigger: float, grip: float, step_s: float) -> Floats:
        """Return the local poses (15, 7) a step later, for inputs from 0 to 1: one array, until they move."""
        share = 1.0 - 0.5 ** (step_s / _HALF_LIFE_S)
        self._trigger += share * (trigger - self._trigger)
        self._grip += share * (grip - self._grip)
        levels = round(_LEVELS * self._trigger), round(_LEVELS * self._grip)
        if levels != self._levels:
            self._levels = levels
            by_trigger, by_grip = (self._poses_by_level[level] for level in levels)
            self._poses = np.where(self._is_of_index_finger, by_trigger, by_grip)
        return self._poses
