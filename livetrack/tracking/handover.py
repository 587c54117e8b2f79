"""Following a hand from one serial number to another, as when hand tracking takes over from a controller.

A hand's devices are those that the calibration mounts on it, and any other controller that comes with its role. One of
them is in use at a time. Its pose is passed on under the calibrated serial number, as the pose that the calibrated
device would have on that hand, so every later stage sees one device that never went away:

    world_from_calibrated = world_from_used · used_from_hand · hand_from_calibrated

A device's mount is the calibration's. Failing that, it is measured at the handover, if the device before it was still
in the hand then. Failing that, it is by its skeleton's wrist, or the usual one for its type.
"""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.skeleton import Skeleton
from livetrack.geometry.rigid import composed, inverted
from livetrack.geometry.rotations import unit_length
from livetrack.tracking.frame import Device, Frame, Status, blank_samples
from livetrack.tracking.grips import device_from_hand, grip_of
from livetrack.tracking.mount import Mount
from livetrack.tracking.placement import likely_mount
from livetrack.tracking.roles import place_of
from livetrack.tracking.seam import LONGEST_SEAM_S, Sighting, new_from_old

_KEPT_FRAMES = 64
_STALE_S = 0.1  # a log holds a device's last sample when its rows end
_MOVED_M = 0.005  # a device on a table strays by less
_MOVING_S = 0.25  # a device that has moved within this time is moving
_PUT_DOWN_S = 1.0  # and one that has not moved for this long may have been put down
_SAME_SPOT_M = 0.15
_SAME_HAND_M = 0.35  # between two devices' origins
_REACH_M = 1.3  # from a hand to the nearest other device on the same person
_UNKNOWN_MOUNT = np.full(7, np.nan)  # until a device is first used


@dataclass(frozen=True)
class HandedOver:
    """From this step on, a hand follows another of its devices."""

    role: str
    serial: str
    is_guessed: bool  # whether its mount is

    def describe(self) -> str:
        advice = " It is taken to be held in the usual way. If the hand looks wrong, calibrate with it."
        return f"{self.serial} has taken over as {self.role}.{advice if self.is_guessed else ''}"


def _pose_of(mount: Mount) -> Floats:
    return np.concatenate([mount.position, unit_length(mount.rotation)])


class _Carrier:
    """One of a hand's devices, and how it has moved."""

    def __init__(self, device: Device, mount: Mount | None = None) -> None:
        self.device = device
        self.is_calibrated = mount is not None
        self.hand_from_device = _pose_of(mount) if mount else _UNKNOWN_MOUNT
        self.has_been_used = False
        self.is_guessed = mount is None
        self.is_foreign = False  # it has been seen in another hand
        self.slot = -1
        self.is_tracked = False
        self.sightings: deque[Sighting] = deque(maxlen=_KEPT_FRAMES)
        self.first_seen_at = math.inf
        self.moved_at = -math.inf
        self._moved_to: Floats | None = None

    def see(self, frame: Frame, slot: int) -> None:
        """Take in a frame, which has the device at this slot or, with -1, not at all."""
        self.slot = slot
        self.is_tracked = slot >= 0 and _is_tracked(frame, slot)
        if not self.is_tracked:
            return
        sighting = Sighting(float(frame.samples["time"][slot]), frame.poses[slot].astype(float))
        if self.sightings and sighting.time == self.sightings[-1].time:
            return
        self.sightings.append(sighting)
        if self._moved_to is None:
            self.first_seen_at = sighting.time
            self._moved_to = sighting.pose[:3]
        elif math.dist(sighting.pose[:3], self._moved_to) > _MOVED_M:
            self.moved_at = sighting.time
            self._moved_to = sighting.pose[:3]

    def is_moving(self, time: float) -> bool:
        return time - self.moved_at < _MOVING_S

    def lies_still(self, time: float) -> bool:
        return time - max(self.moved_at, self.first_seen_at) > _PUT_DOWN_S

    def is_in_use(self, time: float) -> bool:
        """Return whether it is moving, or has come too lately to tell."""
        return time - max(self.moved_at, self.first_seen_at) < _MOVING_S

    def distance_m(self, other: "_Carrier") -> float:
        """Return how far apart the two were last seen, or infinity if either never was."""
        if not (self.sightings and other.sightings):
            return math.inf
        return math.dist(self.sightings[-1].pose[:3], other.sightings[-1].pose[:3])


def _is_tracked(frame: Frame, slot: int) -> bool:
    sample = frame.samples[slot]
    is_fresh = sample["status"] == Status.OK and frame.time - sample["time"] < _STALE_S
    return bool(is_fresh and np.isfinite(frame.poses[slot]).all() and sample["position"].any())


class _Hand:
    """Chooses among one hand's devices."""

    def __init__(self, mounts: Sequence[Mount], body: Skeleton) -> None:
        self.role = mounts[0].role
        self.calibrated = [_Carrier(Device(mount.device, mount.role, "controller"), mount) for mount in mounts]
        self.carriers = {carrier.device.serial: carrier for carrier in self.calibrated}
        self._body = body
        self._use(self.calibrated[0])

    def successor(self, time: float) -> _Carrier | None:
        """Return the device that the hand has gone over to, if the one in use is lost or has been put down."""
        used = self.used
        for other in self.carriers.values():
            if other is used or not other.is_tracked:
                continue
            is_apart = used.is_tracked and used.distance_m(other) > _SAME_HAND_M
            is_a_stranger = not (other.is_calibrated or other.has_been_used)
            are_both_moving = used.is_moving(time) and other.is_moving(time)
            # A log does not say what is a controller, so there a role alone counts for less.
            is_doubtful = not other.device.kind and used.is_in_use(time)
            if is_apart and is_a_stranger and (are_both_moving or is_doubtful):
                other.is_foreign = True
            if used.is_tracked:
                has_taken_over = used.lies_still(time) and other.is_moving(time)
            else:
                has_taken_over = not other.lies_still(time) or used.distance_m(other) < _SAME_SPOT_M
            if has_taken_over and not other.is_foreign:
                return other
        return None

    def go_over_to(self, new: _Carrier) -> HandedOver:
        if new.is_guessed:
            measured = self._measured_mount(new)
            new.hand_from_device = self._guessed_mount(new) if measured is None else measured
            new.is_guessed = measured is None or self.used.is_guessed
        self._use(new)
        return HandedOver(self.role, new.device.serial, new.is_guessed)

    def idle(self) -> list[_Carrier]:
        """Return the calibrated devices that are not on the hand. Two can be, such as a controller and a tracker."""
        used = self.used
        others = [each for each in self.calibrated if each is not used]
        if not used.is_calibrated:
            return others
        return [each for each in others if not each.is_tracked or each.lies_still(used.moved_at)]

    def _use(self, carrier: _Carrier) -> None:
        used_from_hand = inverted(carrier.hand_from_device)
        carrier.has_been_used = True
        self.used = carrier
        self.used_from = {each: composed(used_from_hand, each.hand_from_device) for each in self.calibrated}

    def _measured_mount(self, new: _Carrier) -> Floats | None:
        """Return the mount with which the hand goes on smoothly, if the old device was in it until the new one came."""
        old = self.used
        if not old.sightings:
            return None
        last = old.sightings[-1]
        first = min(new.sightings, key=lambda sighting: abs(sighting.time - last.time))
        apart_m = math.dist(first.pose[:3], last.pose[:3])
        # A device that rests may be on a table. That is worth the risk only where there is no grip to go by.
        was_held = old.is_moving(last.time) or (apart_m < _SAME_SPOT_M and not grip_of(new.device))
        if not was_held or apart_m > _SAME_HAND_M or abs(first.time - last.time) > LONGEST_SEAM_S:
            return None
        return composed(old.hand_from_device, inverted(new_from_old(old.sightings, first)))

    def _guessed_mount(self, new: _Carrier) -> Floats:
        """Return the likely mount for a device's type, or the calibrated one if the type is the same or unknown."""
        like = self.calibrated[0]
        grip = grip_of(new.device)
        is_unknown = not grip and device_from_hand(new.device, self.role) is None
        if is_unknown or (grip and grip == grip_of(like.device)):
            return like.hand_from_device
        return _pose_of(likely_mount(new.device, self.role, self._body))


class Handovers:
    """Merges each hand's devices, for one calibration. It passes frames on as they are until a hand has two."""

    def __init__(self, mounts: Sequence[Mount], body: Skeleton) -> None:
        self._serials = {mount.device for mount in mounts}
        roles = dict.fromkeys(mount.role for mount in mounts if place_of(mount.role) == "hand")
        self._hands = [_Hand([mount for mount in mounts if mount.role == role], body) for role in roles]
        self._shared_hands: list[_Hand] = []  # those that have several devices
        self._recent: deque[Frame] = deque(maxlen=_KEPT_FRAMES)
        self._given: tuple[Device, ...] | None = None
        self._slots: dict[str, int] = {}
        self._merged: tuple[Device, ...] = ()

    def merge(self, frame: Frame) -> tuple[Frame, list[HandedOver]]:
        """Return the next frame with each hand under its calibrated serial number, and the handovers that it shows."""
        if frame.devices is not self._given:
            self._follow(frame.devices)
        self._recent.append(frame)
        if not self._shared_hands:
            return frame, []
        events = []
        for hand in self._shared_hands:
            for serial, carrier in hand.carriers.items():
                carrier.see(frame, self._slots.get(serial, -1))
            new = hand.successor(frame.time)
            if new and (new.is_calibrated or self._is_within_reach(frame, new)):
                events.append(hand.go_over_to(new))
        return self._merged_frame(frame), events

    def hidden_serials(self) -> set[str]:
        """Return the devices that merged frames leave out: those that stand in for a calibrated one, or wait to."""
        carriers = [carrier for hand in self._shared_hands for carrier in hand.carriers.values()]
        return {each.device.serial for each in carriers if not (each.is_calibrated or each.is_foreign)}

    def _follow(self, devices: tuple[Device, ...]) -> None:
        self._given = devices
        self._slots = {device.serial: slot for slot, device in enumerate(devices)}
        if self._serials.isdisjoint(self._slots):  # the calibration is not for these devices
            return
        for hand in self._hands:
            for device in devices:
                if device.serial in hand.carriers:
                    hand.carriers[device.serial].device = device
                elif device.role == hand.role and device.kind != "tracker" and not self._is_taken(device.serial):
                    hand.carriers[device.serial] = self._caught_up(_Carrier(device))
            if len(hand.carriers) > 1 and hand not in self._shared_hands:
                self._shared_hands.append(hand)
                for carrier in hand.calibrated:
                    self._caught_up(carrier)

    def _is_taken(self, serial: str) -> bool:
        return serial in self._serials or any(serial in hand.carriers for hand in self._hands)

    def _caught_up(self, carrier: _Carrier) -> _Carrier:
        """Show a device the frames that came before there was a reason to watch it."""
        for frame in self._recent:
            serials = [device.serial for device in frame.devices]
            carrier.see(frame, serials.index(carrier.device.serial) if carrier.device.serial in serials else -1)
        return carrier

    def _is_within_reach(self, frame: Frame, carrier: _Carrier) -> bool:
        """Return whether a device is near one of the calibration's, and so may be on the same person."""
        slots = [slot for serial, slot in self._slots.items() if serial in self._serials and _is_tracked(frame, slot)]
        distances_m = np.linalg.norm(frame.positions[slots] - frame.positions[carrier.slot], axis=1)
        return bool((distances_m < _REACH_M).any())

    def _merged_frame(self, frame: Frame) -> Frame:
        """Return the frame in which each idle calibrated device has the sample of the one in use."""
        devices = list(frame.devices)
        samples = np.concatenate([frame.samples, blank_samples(len(self._serials) + 1)])  # the last is for slot -1
        for hand in self._shared_hands:
            used = hand.used
            for carrier in hand.idle():
                slot = carrier.slot
                if slot < 0:
                    slot = len(devices)
                    devices.append(carrier.device)
                samples[slot] = samples[used.slot]
                if samples["status"][slot] == Status.OK and samples["position"][slot].any():
                    pose = composed(frame.poses[used.slot].astype(float), hand.used_from[carrier])
                    samples["position"][slot] = pose[:3]
                    samples["rotation"][slot] = pose[3:]
        hidden = self.hidden_serials()
        kept = [slot for slot, device in enumerate(devices) if device.serial not in hidden]
        merged = tuple(devices[slot] for slot in kept)
        if merged != self._merged:  # later stages know a change by the tuple's identity
            self._merged = merged
        return frame.with_samples(samples[kept], self._merged)
