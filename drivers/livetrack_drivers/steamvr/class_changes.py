"""Undoing the turn that SteamVR gives a device's axes when it changes the device's class.

A tracker that is "held in hand" can become a controller while it moves, and a tracker again when it rests. Each class
is another mount of the same device, a quarter or a half turn from the first, on the same spot. The turn shows as a leap
between two samples, at or near the change, and is measured there. Poses are then given as they would be in the class
that the device first had, and the device lists that correction, so that any take can be turned back.
"""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from livetrack.arrays import Floats
from livetrack.geometry.rigid import composed
from livetrack.geometry.rotations import difference
from livetrack.tracking.frame import Device, Frame, Status, copy_of
from livetrack.tracking.seam import LONGEST_SEAM_S, Sighting, new_from_old

_NEAR_S = 0.25  # the class and the poses reach us by different ways, so a leap may come this much before or after
_LEAP_RAD = math.radians(40.0)  # between two samples; no limb turns so fast
_KNOWN_TURNS_DEGREES = (90.0, 180.0)  # ValveSoftware/openvr issues 902 and 1328
_MOST_OFF_DEGREES = 15.0
_FARTHEST_M = 0.1  # between the two mounts; users have measured 1 cm


@dataclass
class _Mounts:
    """What is known of one device whose class has changed."""

    first_kind: str
    kind: str
    changed_at: float | None = None  # while the leap that goes with the change is still awaited
    settled_at: float = -math.inf  # no earlier leap belongs to a later change
    first_in: dict[str, Floats] = field(default_factory=dict)  # the first class's pose in the frame of each other one
    correction: Floats | None = None  # the one of those that is in force
    has_been_doubted: bool = False

    def settle(self, time: float) -> None:
        self.changed_at = None
        self.settled_at = time
        self.correction = self.first_in.get(self.kind)


class ClassChanges:
    """Follows frames in which each device keeps its place."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._recent: deque[Frame] = deque()  # as SteamVR gave them, as far back as a leap is looked for
        self._devices: tuple[Device, ...] = ()  # with their corrections
        self._mounts: dict[int, _Mounts] = {}  # by place in the frame

    def undo(self, frame: Frame) -> Frame:
        """Return the next frame, with each device's pose as it would be in its first class."""
        if self._recent and frame.devices is not self._recent[-1].devices:
            self._note_changes(self._recent[-1], frame)
        self._recent.append(frame)
        while frame.time - self._recent[0].time > 2 * _NEAR_S:
            self._recent.popleft()
        if not self._mounts:
            return frame
        mended = frame.with_samples(copy_of(frame.samples))
        devices = list(frame.devices)
        for slot, mounts in self._mounts.items():
            if mounts.changed_at is not None:
                self._look_for_leap(slot, mounts, mounts.changed_at)
            if mounts.correction is not None:
                mended.poses[slot] = composed(frame.poses[slot].astype(float), mounts.correction)
                devices[slot] = replace(devices[slot], correction=tuple(mounts.correction.tolist()))
        if tuple(devices) != self._devices:  # later stages know a change by the tuple's identity
            self._devices = tuple(devices)
        return mended.with_samples(mended.samples, self._devices)

    def _note_changes(self, last: Frame, frame: Frame) -> None:
        for slot, (before, device) in enumerate(zip(last.devices, frame.devices, strict=False)):
            if device.kind != before.kind:
                mounts = self._mounts.setdefault(slot, _Mounts(before.kind, device.kind))
                mounts.kind = device.kind
                mounts.changed_at = frame.time

    def _look_for_leap(self, slot: int, mounts: _Mounts, changed_at: float) -> None:
        """Put the mount of the device's class in force, once its poses have leapt or no leap can show any more."""
        now = self._recent[-1].time
        since = max(changed_at - _NEAR_S, mounts.settled_at)
        seen = [frame for frame in self._recent if frame.time >= since and slot < len(frame.devices)]
        sightings = [
            Sighting(frame.time, frame.poses[slot].astype(float))
            for frame in seen
            if frame.samples["status"][slot] == Status.OK
        ]
        leaps = _leaps(sightings)
        turn = next(filter(_is_a_known_turn, leaps), None)
        if turn is not None and mounts.kind != mounts.first_kind:
            mounts.first_in[mounts.kind] = turn
        is_after_loss = len(sightings) == 1 or (bool(sightings) and now - sightings[-2].time > LONGEST_SEAM_S)
        if turn is not None or is_after_loss or now - changed_at > _NEAR_S:
            mounts.settle(now)
            if leaps and turn is None and not mounts.has_been_doubted:
                mounts.has_been_doubted = True
                self._say(_doubt(self._recent[-1].devices[slot], leaps[0]))


def _leaps(sightings: list[Sighting]) -> list[Floats]:
    """Return the old mount's pose in the new one's frame, wherever a sighting is turned far from the one before."""
    if len(sightings) < 2:
        return []
    rotations = np.array([sighting.pose[3:] for sighting in sightings])
    has_turned = np.linalg.norm(difference(rotations[1:], rotations[:-1]), axis=1) > _LEAP_RAD
    is_close = np.diff([sighting.time for sighting in sightings]) <= LONGEST_SEAM_S
    return [new_from_old(sightings[:at], sightings[at]) for at in np.flatnonzero(has_turned & is_close) + 1]


def _size_of(leap: Floats) -> tuple[float, float]:
    """Return how far a leap turns, in degrees, and how far it goes, in metres."""
    return math.degrees(2.0 * math.acos(min(abs(leap[6]), 1.0))), math.hypot(*leap[:3])


def _is_a_known_turn(leap: Floats) -> bool:
    degrees, metres = _size_of(leap)
    return metres < _FARTHEST_M and any(abs(degrees - known) < _MOST_OFF_DEGREES for known in _KNOWN_TURNS_DEGREES)


def _doubt(device: Device, leap: Floats) -> str:
    degrees, metres = _size_of(leap)
    return (
        f"{device.serial} leapt by {degrees:.0f} degrees and {100 * metres:.0f} cm as its class changed. That is no "
        "quarter or half turn on the spot, so it is not undone. If the body looks wrong, calibrate again."
    )
