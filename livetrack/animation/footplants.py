"""With hindsight: holding planted joints still in a whole motion."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from livetrack.arrays import Floats, Records, smoothstep
from livetrack.ik.model import make_goals

_FADE_S = 0.15
_PLANT_WEIGHT = 1000.0


@dataclass(frozen=True)
class Plant:
    joint: str
    first_frame: int
    last_frame: int
    edited: bool = False  # made or changed by someone, rather than detected


def merged(plants: Iterable[Plant]) -> list[Plant]:
    """Return the plants in order, with those of one joint that overlap or touch made one."""
    whole: list[Plant] = []
    for plant in sorted(plants, key=lambda plant: (plant.joint, plant.first_frame)):
        if whole and (last := whole[-1]).joint == plant.joint and plant.first_frame <= last.last_frame + 1:
            ends = last.first_frame, max(last.last_frame, plant.last_frame)
            whole[-1] = Plant(plant.joint, *ends, last.edited or plant.edited)
        else:
            whole.append(plant)
    return whole


class Holds:
    """Where planted joints should be in each frame, and how firmly. Metres."""

    def __init__(
        self,
        names: Sequence[str],
        positions: Floats,
        frame_time_s: float,
        plants: Sequence[Plant],
        slack_m: float = math.inf,
    ) -> None:
        """A joint is held where it mostly is during a plant, but moved by no more than `slack_m`."""
        self.joints = sorted({names.index(plant.joint) for plant in plants})
        free = positions[:, self.joints]
        pulls = np.zeros(free.shape)
        totals = np.zeros(free.shape[:2])
        self._firmness = np.zeros(free.shape[:2])
        margin = math.ceil(_FADE_S / frame_time_s)
        for plant in plants:
            column = self.joints.index(names.index(plant.joint))
            frames = np.arange(max(plant.first_frame - margin, 0), min(plant.last_frame + margin + 1, len(free)))
            nearest = np.clip(frames, plant.first_frame, plant.last_frame)
            shifts = np.median(free[plant.first_frame : plant.last_frame + 1, column], axis=0) - free[nearest, column]
            shifts *= np.minimum(slack_m / (np.linalg.norm(shifts, axis=1, keepdims=True) + 1e-12), 1.0)
            fade = 1.0 - smoothstep(abs(frames - nearest) / margin)
            say = fade / (1.0 - fade + 1e-9)  # within its own frames, a plant overrules its neighbours' fades
            pulls[frames, column] += (say * fade)[:, None] * shifts
            totals[frames, column] += say
            self._firmness[frames, column] = np.maximum(self._firmness[frames, column], fade)
        self._targets = free + pulls / np.maximum(totals, 1e-12)[..., None]

    def goals(self, frames: slice) -> Records:
        goals = make_goals(*self._firmness[frames].shape)
        goals["joint"] = self.joints
        goals["position"] = self._targets[frames]
        # A joint that is only near a plant must give way to one that is planted.
        goals["position_weight"] = _PLANT_WEIGHT * self._firmness[frames, :, None] ** 3
        return goals
