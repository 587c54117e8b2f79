"""The hand that holds a wand, guessed from its trigger and grip."""

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.curls import curled

# Curls from the thumb to the little finger. The trigger alone closes the index finger, the grip alone leaves it
# pointing, and both make a fist.
_RELAXED = np.array([0.1, 0.1, 0.15, 0.18, 0.2])
_IS_BY_TRIGGER = np.array([False, True, False, False, False])
_POINTING_CURL = 0.0
_HALF_LIFE_S = 0.03  # the grip is a switch, and no hand closes at once
_SETTLED = 1e-3


def _eased(value: float, goal: float, step_s: float) -> float:
    left = (value - goal) * 0.5 ** (step_s / _HALF_LIFE_S)
    return goal + left if abs(left) > _SETTLED else goal


class WandHand:
    def __init__(self, side: str) -> None:
        self._side = side
        self._pressed = (0.0, 0.0)
        self._poses = self._posed(*self._pressed)

    def finger_poses(self, trigger: float, grip: float, step_s: float) -> Floats:
        """Return the local poses (15, 7) a step later, for inputs from 0 to 1: one array, until they move."""
        pressed = _eased(self._pressed[0], trigger, step_s), _eased(self._pressed[1], grip, step_s)
        if pressed != self._pressed:
            self._pressed = pressed
            self._poses = self._posed(*pressed)
        return self._poses

    def _posed(self, trigger: float, grip: float) -> Floats:
        released = np.where(_IS_BY_TRIGGER, _RELAXED + grip * (_POINTING_CURL - _RELAXED), _RELAXED)
        curls = released + np.where(_IS_BY_TRIGGER, trigger, grip) * (1.0 - released)
        poses = np.full((15, 7), np.nan, np.float32)
        poses[:, 3:] = curled(self._side, curls)
        return poses
