"""Devices that turn up in a run of several performers, and are nobody's."""

import math
from collections.abc import Sequence

import numpy as np

from livetrack.service.performer.ownership import Ownership
from livetrack.service.performer.performer import Performer
from livetrack.tracking.frame import Device, Frame, Status
from livetrack.tracking.roles import PROP, place_of

_NEAR_M = 1.3  # a hand is within this of some other device on the same person
_TURNING_UP_S = 1.0  # how long devices have to appear, before one that the user named is missed


class Strays:
    """A prop goes to the first performer, and a controller that comes with a hand's role to whoever is nearest.

    Any other device waits until its wearer calibrates, and the user is told so.
    """

    def __init__(self, performers: Sequence[Performer], ownership: Ownership, wanted: Sequence[str]) -> None:
        """`wanted` are the serial numbers that the run is limited to, if it is."""
        self._wanted = wanted
        self._performers = performers
        self._ownership = ownership
        self._looked_at: object = None
        self._slots: list[int] = []  # of the devices that are nobody's
        self._tracked: set[Device] = set()  # each as it was described, so one that is given a role is new again
        self._told: set[str] = set()
        self._is_roll_called = False

    def observe(self, frame: Frame, elapsed_s: float, is_anyone_waiting: bool) -> list[str]:
        """Take in everyone's frame before it is solved, and return what the user should hear."""
        if (frame.devices, self._ownership.serials) != self._looked_at:
            self._follow(frame)
        notices = []
        for slot in self._slots:
            device = frame.devices[slot]
            if frame.samples["status"][slot] != Status.OK:
                continue
            is_new = device not in self._tracked
            self._tracked.add(device)
            holder = self._holder_of(slot, frame, is_anyone_waiting) if is_new else None
            if holder is not None:
                self._ownership.add(holder, [device.serial])
            elif not (is_anyone_waiting or device.serial in self._told):
                self._told.add(device.serial)
                notices.append(f"{device.label} belongs to no performer, so it is unused. {self._remedy(device)}")
        if elapsed_s > _TURNING_UP_S and not self._is_roll_called:
            self._is_roll_called = True
            notices += self._absences(frame)
        return notices

    def _follow(self, frame: Frame) -> None:
        ownership = self._ownership
        owned = {each.serial for index in range(len(self._performers)) for each in ownership.own(index, frame).devices}
        loose = [(slot, device) for slot, device in enumerate(frame.devices) if device.serial not in owned]
        ownership.add(0, [device.serial for _, device in loose if device.role == PROP])
        self._slots = [slot for slot, device in loose if device.role != PROP]
        self._looked_at = (frame.devices, list(ownership.serials))

    def _holder_of(self, slot: int, frame: Frame, is_anyone_waiting: bool) -> int | None:
        """Return who holds a controller that has just come. Someone who waits may, unless it replaces a lost one."""
        device = frame.devices[slot]
        if place_of(device.role) != "hand" or device.kind == "tracker":
            return None
        holder = None
        nearest_m = _NEAR_M
        is_a_replacement = False
        for index, performer in enumerate(self._performers):
            roles = performer.calibration.roles if performer.calibration else {}
            worn = [at for at, each in enumerate(frame.devices) if each.serial in roles]
            tracked = [at for at in worn if frame.samples["status"][at] == Status.OK]
            distance_m = np.linalg.norm(frame.positions[tracked] - frame.positions[slot], axis=1).min(initial=math.inf)
            if distance_m < nearest_m:
                holder = None if performer.is_listed else index
                nearest_m = distance_m
                is_a_replacement = all(roles[frame.devices[at].serial] != device.role for at in tracked)
        return holder if is_a_replacement or not is_anyone_waiting else None

    def _remedy(self, device: Device) -> str:
        if any(performer.is_listed for performer in self._performers):
            return f"If it is worn, send role {device.serial} auto PERFORMER, and calibrate them again."
        return "If it is worn, calibrate its wearer again."

    def _absences(self, frame: Frame) -> list[str]:
        """Return a sentence for each device that the user named, and that is neither there nor anyone's."""
        there = [device.serial for device in frame.devices]
        return [
            f"{serial} is to be used, but is not there. See livetrack devices."
            for serial in dict.fromkeys((*self._wanted, *self._ownership.chosen_roles))
            if serial not in there and self._ownership.owner_of(serial) is None
        ]
