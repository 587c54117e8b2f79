"""Trying each device that comes back from a fault for a lasting offset, a few solves at a time."""

import math
from collections import deque
from collections.abc import Iterable

from livetrack.arrays import Records
from livetrack.calibration.calibration import Calibration
from livetrack.pipeline.offsets import Look, Offset, OffsetEnded, OffsetTrial
from livetrack.pipeline.witness import LOOK_INTERVAL_S
from livetrack.tracking.faults import Cut, FaultBegan, FaultEnded
from livetrack.tracking.frame import Frame
from livetrack.tracking.gate import copy_of_tracks
from livetrack.tracking.shifts import Shift, ShiftEnded

_FEWEST_DEVICES = 4  # with fewer, the others do not show where one should be
_LOOKS_BEFORE = 25
_SOLVES_PER_S = 120.0  # for all trials together


class OffsetWatch:
    """Tries each of a calibration's devices that comes back from a fault."""

    def __init__(self, calibration: Calibration) -> None:
        self._calibration = calibration
        self._mounts = {mount.device: mount for mount in calibration.mounts}
        if len(self._mounts) < _FEWEST_DEVICES:
            self._mounts = {}
        self._recent: deque[Look] = deque(maxlen=_LOOKS_BEFORE)
        self._trials: dict[str, OffsetTrial] = {}
        self._looked_at = -math.inf
        self._time = -math.inf

    def observe(self, frame: Frame, tracks: Records, events: Iterable[object]) -> list[Offset | OffsetEnded]:
        """Take in a frame that the gate has judged, and what was found in it. Return what is new."""
        news: list[Offset | OffsetEnded] = []
        for event in events:
            news += self._note(event, frame.time)
        if not 0.0 <= frame.time - self._looked_at < LOOK_INTERVAL_S:
            self._looked_at = frame.time
            self._recent.append((frame, copy_of_tracks(tracks)))
            for trial in self._trials.values():
                if trial.back_s <= frame.time:
                    trial.waiting.append(self._recent[-1])
        elapsed_s = frame.time - self._time
        self._time = frame.time
        if self._trials:
            news += self._work(math.ceil(_SOLVES_PER_S * min(elapsed_s, 1.0)))
        return news

    def _note(self, event: object, time: float) -> list[OffsetEnded]:
        """Begin or drop the trials that an event calls for, and return the offsets that it takes back."""
        match event:
            case FaultBegan(device) if device.serial in self._mounts and device.serial not in self._trials:
                mount = self._mounts[device.serial]
                self._trials[device.serial] = OffsetTrial(self._calibration, mount, self._recent, event)
            case FaultEnded(fault) if fault.device.serial in self._trials:
                self._trials[fault.device.serial].come_back(fault, time)
            case Shift():
                self._excuse()
                found = [trial.offset for trial in self._trials.values() if trial.offset]
                mistaken = [offset for offset in found if offset.start_s >= event.start_s]
                for offset in mistaken:
                    del self._trials[offset.mount.device]
                return [OffsetEnded(offset, offset.start_s) for offset in mistaken]
            case ShiftEnded() | Cut():
                self._excuse()
        return []

    def _excuse(self) -> None:
        """Drop the trials that are still open, since something else accounts for whatever they show."""
        self._trials = {serial: trial for serial, trial in self._trials.items() if trial.offset}

    def _work(self, most_solves: int) -> list[Offset | OffsetEnded]:
        events: list[Offset | OffsetEnded] = []
        for _ in range(most_solves):
            due = [trial for trial in self._trials.values() if trial.waiting and math.isfinite(trial.back_s)]
            if not due:
                break
            trial = min(due, key=lambda each: each.waiting[0][0].time)
            if ended := trial.work(serial for serial, other in self._trials.items() if other.offset):
                events.append(ended)
            if trial.is_over:
                del self._trials[trial.mount.device]
            elif trial.is_proven and self._is_likeliest(trial):
                events.append(trial.convict())
                self._excuse()
        return events

    def _is_likeliest(self, trial: OffsetTrial) -> bool:
        """Return whether leaving this device out leaves the likeliest body: its offset makes others seem offset too."""
        rivals = [other for other in self._trials.values() if not other.offset and other.shows_a_step]
        return trial is min(rivals, key=lambda each: each.cost)
