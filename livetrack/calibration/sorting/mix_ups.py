"""Noticing, once people move apart, that a device has been given to the wrong one of them.

A person's middle is the median of their tracked devices, on the level, which a wrong device or two do not move. A
device is mixed up if it stays out of reach of its owner's middle, and within reach of someone else's.
"""

import math
from collections.abc import Collection, Sequence
from statistics import median
from typing import NamedTuple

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
    samples = zip(frame.devices, frame.samples["status"].tolist(), frame.positions.tolist(), strict=True)
    level_m = {device.serial: (x, z) for device, status, (x, _, z) in samples if status == Status.OK}
    worn = [[serial for serial in level_m if serial in share] for share in shares]
    middles_m = {
        person: [median(along) for along in zip(*map(level_m.__getitem__, own), strict=True)]
        for person, own in enumerate(worn)
        if len(own) >= FEWEST_DEVICES
    }
    suspects = []
    for owner, middle_m in middles_m.items():
        for serial in worn[owner]:
            if math.dist(level_m[serial], middle_m) > _OUT_OF_REACH_M:
                distance_m, nearest = min((math.dist(level_m[serial], each), who) for who, each in middles_m.items())
                if distance_m < _WITHIN_REACH_M:
                    suspects.append(MixUp(serial, owner, nearest))
    return suspects
