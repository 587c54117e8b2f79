"""Undoing the turn that SteamVR gives a device's axes when it changes the device's class.

A tracker that is "held in hand" can become a controller while it moves, and a tracker again when it rests. Each class
is another mount of the same device, a quarter turn from the first. The turn shows as a leap between two samples, at or
near the change, and is measured there. Poses are then given as they would be in the class that the device first had.
"""

import math
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from livetrack.arrays import Floats, Records
from livetrack.geometry.rigid import composed
from livetrack.geometry.rotations import difference
from livetrack.tracking.frame import Frame, Status, copy_of
from livetrack.tracking.seam import LONGEST_SEAM_S, Sighting, new_from_old

_NEAR_S = 0.25  # the class and the poses reach us by different ways, so a leap may come this much before or after
_LEAP_RAD = math.radians(40.0)  # between two samples; no limb turns so fast
_KEPT_FRAMES = 64


@dataclass
class _Mounts:
    """What is known of one device whose class has changed."""

    first_kind: str
    kind: str
    changed_at: float | None = None  # while the leap that goes with the change is still awaited
    settled_at: float = -math.inf  # no earlier leap belongs to a later change
    first_in: dict[str, Floats] = field(default_factory=dict)  # the first class's pose in the frame of each other one
    correction: Floats | None = None  # the one of those that is in force

    def settle(self, time: float) -> None:
        self.changed_at = None
        self.settled_at = time
        self.correction = self.first_in.get(self.kind)


class ClassChanges:
    """Follows frames in which each device keeps its place."""

    def __init__(self) -> None:
        self._recent: deque[Frame] = deque(maxlen=_KEPT_FRAMES)  # as SteamVR gave them
        self._mounts: dict[int, _Mounts] = {}  # by place in the frame

    def undo(self, frame: Frame) -> Frame:
        """Return the next frame, with each device's pose as it would be in its first class."""
        if self._recent and frame.devices is not self._recent[-1].devices:
            self._note_changes(self._recent[-1], frame)
        self._recent.append(frame)
        if not self._mounts:
            return frame
        mended = frame.with_samples(copy_of(frame.samples))
        for slot, mounts in self._mounts.items():
            if mounts.changed_at is not None:
                self._look_for_leap(slot, mounts, mounts.changed_at)
            if mounts.correction is not None:
                mended.poses[slot] = composed(frame.poses[slot].astype(float), mounts.correction)
        return mended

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
            Sighting(frame.time, frame.poses[slot].astype(float)) for frame in seen if _is_tracked(frame.samples, slot)
        ]
        leap = _first_leap(sightings)
        if leap is not None and mounts.kind != mounts.first_kind:
            mounts.first_in[mounts.kind] = new_from_old(sightings[:leap], sightings[leap])
        is_after_loss = len(sightings) == 1 or (bool(sightings) and now - sightings[-2].time > LONGEST_SEAM_S)
        if leap is not None or is_after_loss or now - changed_at > _NEAR_S:
            mounts.settle(now)


def _is_tracked(samples: Records, slot: int) -> bool:
    return bool(samples["status"][slot] == Status.OK)


def _first_leap(sightings: list[Sighting]) -> int | None:
    """Return the index of the first sighting that is turned far from one just before it."""
    if len(sightings) < 2:
        return None
    rotations = np.array([sighting.pose[3:] for sighting in sightings])
    has_turned = np.linalg.norm(difference(rotations[1:], rotations[:-1]), axis=1) > _LEAP_RAD
    is_close = np.diff([sighting.time for sighting in sightings]) <= LONGEST_SEAM_S
    leaps = np.flatnonzero(has_turned & is_close)
    return int(leaps[0]) + 1 if len(leaps) else None
