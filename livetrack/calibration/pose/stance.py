"""Devices held still: the raw material of a calibration."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from livetrack.arrays import Bools, Floats
from livetrack.geometry.rotations import unit_length
from livetrack.tracking.frame import Device, Frame, Status

HOLD_S = 0.2  # short enough that a pose held for 0.3 s always contains it
_STILL_M = 0.012  # how far a still device strays from its mean in that time
_FULL_S = HOLD_S - 1e-6  # allows for rounding in the frames' times
_LEAST_TRUSTED_SHARE = 0.7  # a few bad samples are left out; a device with more is not tracked


@dataclass(frozen=True, eq=False)
class Stance:
    """The mean pose of each device that was tracked throughout a short window."""

    devices: tuple[Device, ...]
    positions: Floats
    rotations: Floats
    strays_m: Floats  # how far each device got from its mean
    missing: tuple[Device, ...]  # connected, but not tracked throughout

    @property
    def still(self) -> Bools:
        return self.strays_m < _STILL_M

    def only(self, indices: Sequence[int], missing: tuple[Device, ...]) -> "Stance":
        """Return the stance of some of the devices, in this order."""
        at = list(indices)
        devices = tuple(self.devices[index] for index in at)
        return Stance(devices, self.positions[at], self.rotations[at], self.strays_m[at], missing)


class _Look(NamedTuple):
    frame: Frame
    trusted: Bools


class StanceWindow:
    """The last HOLD_S of frames."""

    def __init__(self) -> None:
        self._looks: deque[_Look] = deque()

    def add(self, frame: Frame, trusted: Bools) -> None:
        """Take a frame in. The window starts afresh if the devices have changed or time has gone back."""
        if self._looks:
            latest = self._looks[-1].frame
            if latest.devices != frame.devices or frame.time < latest.time:
                self._looks.clear()
        self._looks.append(_Look(frame, trusted))
        while len(self._looks) > 2 and frame.time - self._looks[1].frame.time >= _FULL_S:
            self._looks.popleft()

    def stance(self) -> Stance | None:
        """Return the devices' mean poses over their trusted samples in the window, or None until it is full."""
        frames = [look.frame for look in self._looks]
        latest = frames[-1]
        if latest.time - frames[0].time < _FULL_S:
            return None
        trusted = np.array([look.trusted for look in self._looks])
        tracked = trusted.mean(axis=0) >= _LEAST_TRUSTED_SHARE
        connected = latest.samples["status"] != Status.DISCONNECTED
        counted = trusted[:, tracked]
        positions = _zero_unless(counted, np.array([frame.positions for frame in frames], float)[:, tracked])
        rotations = _zero_unless(counted, np.array([frame.rotations for frame in frames], float)[:, tracked])
        mean_positions = positions.sum(axis=0) / counted.sum(axis=0)[:, None]
        distances_m = np.linalg.norm(positions - mean_positions, axis=-1)
        return Stance(
            devices=tuple(compress(latest.devices, tracked)),
            positions=mean_positions,
            rotations=_mean_rotations(counted, rotations),
            strays_m=np.where(counted, distances_m, 0.0).max(axis=0),
            missing=tuple(compress(latest.devices, connected & ~tracked)),
        )


def _zero_unless(counted: Bools, values: Floats) -> Floats:
    """Return the values (frames, devices, n) with zeros for the samples that do not count, which may hold anything."""
    return np.where(counted[..., None], values, 0.0)


def _mean_rotations(counted: Bools, rotations: Floats) -> Floats:
    """Return each device's mean rotation: the sum of its counted quaternions, on the side of the first, at length 1."""
    first = rotations[counted.argmax(axis=0), np.arange(counted.shape[1])]
    signs = np.sign((rotations * first).sum(axis=-1, keepdims=True))
    return unit_length((signs * rotations).sum(axis=0))
