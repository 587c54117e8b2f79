"""Noticing, once people move apart, that a device has been given to the wrong one of them.

A person's middle is the median of their tracked devices, on the level, which a wrong device or two do not move. A
device is mixed up if it stays out of reach of its owner's middle, and within reach of someone else's.
"""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from livetrack.calibration.sorting.figures import HORIZONTAL
from livetrack.calibration.sorting.members import FEWEST_DEVICES
from livetrack.tracking.frame import Frame, Status

_LOOK_INTERVAL_S = 0.2
_OUT_OF_REACH_M = 1.1
_WITHIN_REACH_M = 0.7
_LONG_ENOUGH_S = 0.9  # longer than a kick, or a reach across to a partner


class MixUp(NamedTuple):
    serial: str
    owner: int  # indices of people
    wearer: int


class MixUpWatch:
    def __init__(self) -> None:
        self._looked_at = -math.inf
        self._since: dict[MixUp, float] = {}  # when each that is suspected was first seen

    def observe(self, frame: Frame, shares: Sequence[Collection[str]]) -> list[MixUp]:
        """Take in everyone's frame, and the devices that each is taken to wear. Return those that plainly are not."""
        if abs(frame.time - self._looked_at) >= _LOOK_INTERVAL_S:
            self._looked_at = frame.time
            self._since = {each: self._since.get(each, frame.time) for each in _suspects(frame, shares)}
        return [each for each, since in self._since.items() if self._looked_at - since > _LONG_ENOUGH_S]


def _suspects(frame: Frame, shares: Sequence[Collection[str]]) -> list[MixUp]:
    level_m = frame.positions[:, HORIZONTAL]
    tracked = np.flatnonzero(frame.samples["status"] == Status.OK).tolist()
    slots = [[slot for slot in tracked if frame.devices[slot].serial in share] for share in shares]
    from_middles_m = np.full((len(level_m), len(shares)), np.inf)
    people = [person for person, own in enumerate(slots) if len(own) >= FEWEST_DEVICES]
    for person in people:
        middle_m = np.median(level_m[slots[person]], axis=0)
        from_middles_m[tracked, person] = np.linalg.norm(level_m[tracked] - middle_m, axis=1)
    return [
        MixUp(frame.devices[slot].serial, owner, int(from_middles_m[slot].argmin()))
        for owner in people
        for slot in slots[owner]
        if from_middles_m[slot, owner] > _OUT_OF_REACH_M and from_middles_m[slot].min() < _WITHIN_REACH_M
    ]
