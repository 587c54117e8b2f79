"""Keeping the wrist that a hand's skeleton gives with its device, as something that seldom changes."""

import math
from dataclasses import replace

import numpy as np

from livetrack.arrays import Floats
from livetrack.tracking.frame import Device, Wrist
from livetrack.tracking.grips import gap, is_plausible

_SAME_M = 0.01
_SAME_RAD = math.radians(5.0)
_STEADY_S = 1.0  # for which another wrist must hold, to replace a device's first


def _is_same(one: Wrist, other: Wrist) -> bool:
    apart_m, apart_rad = gap(np.array(one.pose), np.array(other.pose))
    return one.role == other.role and apart_m < _SAME_M and apart_rad < _SAME_RAD


class Wrists:
    """Each device's wrist: the first plausible one, until another holds steady."""

    def __init__(self) -> None:
        self._kept: dict[str, Wrist] = {}
        self._rivals: dict[str, tuple[float, Wrist]] = {}  # with the time since which each has held
        self._given: tuple[Device, ...] | None = None
        self._with_wrists: tuple[Device, ...] = ()

    def added_to(self, devices: tuple[Device, ...]) -> tuple[Device, ...]:
        """Return the devices with their wrists, as the same tuple until something in it changes."""
        if devices is not self._given:
            self._given = devices
            self._with_wrists = tuple(replace(each, wrist=self._kept.get(each.serial)) for each in devices)
        return self._with_wrists

    def see(self, time: float, device: Device, role: str, device_from_hand: Floats) -> None:
        """Take in what the skeleton of the hand with this role says of its device."""
        seen = Wrist(role, tuple(device_from_hand.round(5).tolist()))
        kept = self._kept.get(device.serial)
        since, rival = self._rivals.pop(device.serial, (time, seen))
        if seen == kept or not is_plausible(seen, device) or (kept and _is_same(seen, kept)):
            return
        if not _is_same(seen, rival):
            since, rival = time, seen
        if kept and time - since < _STEADY_S:
            self._rivals[device.serial] = since, rival
            return
        self._kept[device.serial] = seen
        self._given = None
