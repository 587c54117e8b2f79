"""Devices held still: the raw material of a calibration."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from livetrack.arrays import Bools, Floats
from livetrack.tracking.frame import Device, Frame, Status

HOLD_S = 0.2  # short enough that a pose held for 0.3 s always contains it
_STILL_M = 0.012  # how far a still device strays from its mean in that time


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


class StanceWindow:
    """The last HOLD_S of frames."""

    def __init__(self) -> None:
        self._frames: deque[tuple[Frame, Bools]] = deque()

    def add(self, frame: Frame, trusted: Bools) -> None:
        if self._frames and (self._frames[-1][0].devices != frame.devices or frame.time < self._frames[-1][0].time):
            self._frames.clear()
        self._frames.append((frame, trusted))
        while len(self._frames) > 2 and frame.time - self._frames[1][0].time >= HOLD_S - 1e-6:
            self._frames.popleft()

    def stance(self) -> Stance | None:
        """None until the window is full."""
        first, last = self._frames[0][0], self._frames[-1][0]
        if last.time - first.time < HOLD_S - 1e-6:
            return None
        trusted = np.array([trusted for _, trusted in self._frames])
        # A few bad samples are left out; a device with many is not tracked.
        tracked = trusted.mean(axis=0) >= 0.7
        weights = trusted[:, tracked, None]
        positions = np.where(weights, np.array([frame.positions for frame, _ in self._frames], float)[:, tracked], 0.0)
        rotations = np.where(weights, np.array([frame.rotations for frame, _ in self._frames], float)[:, tracked], 0.0)
        mean_positions = positions.sum(axis=0) / weights.sum(axis=0)
        strays = np.linalg.norm((positions - mean_positions) * weights, axis=-1).max(axis=0)
        reference = rotations[weights[..., 0].argmax(axis=0), np.arange(tracked.sum())]
        mean_rotations = (rotations * np.sign((rotations * reference).sum(axis=-1, keepdims=True))).sum(axis=0)
        return Stance(
            tuple(device for device, kept in zip(last.devices, tracked, strict=True) if kept),
            mean_positions,
            mean_rotations / np.linalg.norm(mean_rotations, axis=-1, keepdims=True),
            strays,
            tuple(
                device
                for device, kept, status in zip(last.devices, tracked, last.samples["status"], strict=True)
                if not kept and status != Status.DISCONNECTED
            ),
        )
