"""Noticing that a device has come back from a fault in the wrong place, and stays there.

Its residual is where it is reported, less where the other devices put it. That is never zero, so what counts is a step
in it. With d the change of the mean residual from before the fault to after it, and s² the sum of the two spells'
variances along d, the device is offset if

    |d| is over 8 cm, or 25 for a head or hand,
    |d| and the later mean along it are over 2.5 s, or 1.8 s if |d| is over 15 cm, and
    most of d was there in the first looks, so that it came with the fault.

A foot swings too much for that to be keen, so it is also offset if it comes down at another height.

A foot or a head may simply have been moved while it was unseen. So it must also keep the offset as it travels, unless
it was unseen too briefly for that. For a hand, which may be held anywhere, only that brevity counts.
"""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from livetrack.arrays import Floats, Records
from livetrack.calibration.calibration import Calibration
from livetrack.pipeline.witness import LOOK_INTERVAL_S, Witness
from livetrack.tracking.faults import Cut, FaultBegan, FaultEnded
from livetrack.tracking.frame import Frame, Status
from livetrack.tracking.gate import OK
from livetrack.tracking.mount import Mount
from livetrack.tracking.roles import place_of
from livetrack.tracking.shifts import Shift, ShiftEnded

_FEWEST_DEVICES = 4  # with fewer, the others do not show where one should be
_LOOKS_BEFORE = 25
_FEWEST_BEFORE = 5
_FEWEST_AFTER = 15
_FIRST_LOOKS = 3
_USUAL_AFTER = 25  # by then a device that shows no offset is cleared
_MOST_AFTER = 600
_SOLVES_PER_S = 120.0  # for all trials together

_LEAST_OFFSET_M = 0.08
_LEAST_OFFSETS_M = {"head": 0.25, "hand": 0.25}  # which people hold anywhere
_LEAST_DEVIATIONS = 2.5
_LARGE_M = 0.15
_DEVIATIONS_IF_LARGE = 1.8
_OFF_THE_FLOOR_M = 0.06
_AT_ONCE_SHARE = 0.6
_FREE_PLACES = ("head", "hand", "wrist", "ankle", "foot")
_TRAVEL_M = 0.4
_BRISK_M_S2 = 10.0  # a move that needs more while a device is unseen is no ordinary change of stance
_BRISK_HAND_M_S2 = 40.0
_ENOUGH_TO_END = 8.0  # of Page's cumulative sum, to which a look without the offset adds a half


@dataclass(frozen=True, eq=False)
class Offset:
    """The event of a lasting offset's being noticed."""

    mount: Mount
    start_s: float
    distance_m: float

    def describe(self) -> str:
        label = f"{self.mount.device} ({self.mount.role})"
        return f"{label} seems to have come back about {100 * self.distance_m:.0f} cm from where it is."


@dataclass(frozen=True)
class OffsetEnded:
    offset: Offset
    end_s: float


_Look = tuple[Frame, Records]


class _Trial:
    """One device's residuals around a fault. Its looks wait in a queue, so that no frame pays for many."""

    def __init__(self, calibration: Calibration, mount: Mount, before: Iterable[_Look], fault: FaultBegan) -> None:
        self.mount = mount
        self.waiting: deque[_Look] = deque(before)
        self.offset: Offset | None = None
        self.is_over = False
        self.back_s = math.inf
        self.cost = 0.0  # of the body without this device
        self._calibration = calibration
        self._fault = fault
        self._witness: Witness | None = None
        self._before: list[Floats] = []
        self._after: list[Floats] = []
        self._places: list[Floats] = []
        self._lowest_before_m = math.inf
        self._change = np.zeros(3)
        self._against = 0.0
        self._against_since_s = 0.0

    def come_back(self, fault: FaultBegan, time: float) -> None:
        """Note the end of a fault. It is the one that counts, unless an earlier one has left an offset already."""
        if self.offset or np.linalg.norm(self._change) > _LEAST_OFFSET_M:
            return
        self._fault = fault
        self.back_s = time
        self._after.clear()
        self._places.clear()

    def work(self, offset_serials: Iterable[str]) -> OffsetEnded | None:
        """Solve the next look, without the devices that are known to be offset."""
        frame, tracks = self.waiting.popleft()
        slot = self._calibration.slots_in(frame.devices)[self._calibration.mounts.index(self.mount)]
        if slot < 0 or tracks[slot]["health"] != OK:
            return None
        self._witness = self._witness or Witness(self._calibration)
        place = frame.positions[slot].astype(float)
        cost = self._witness.look(frame, tracks, {self.mount.device, *offset_serials})
        residual = place - self._witness.pose_of(self.mount)[:3]
        if self.offset:
            return self._weigh_end(self.offset, residual, frame.time)
        if frame.time < self.back_s:
            self._before.append(residual)
            self._lowest_before_m = min(self._lowest_before_m, place[1])
        elif len(self._before) < _FEWEST_BEFORE:
            self.is_over = True
        else:
            self._after.append(residual)
            self._places.append(place)
            self._change = np.mean(self._after, axis=0) - np.mean(self._before, axis=0)
            self.cost += (cost - self.cost) / len(self._after)
            self.is_over = len(self._after) >= (_MOST_AFTER if self.shows_a_step else _USUAL_AFTER)
        return None

    @property
    def shows_a_step(self) -> bool:
        """Whether the residuals so far pass the tests at the top of this module."""
        size_m = float(np.linalg.norm(self._change))
        if size_m < _LEAST_OFFSETS_M.get(place_of(self.mount.role), _LEAST_OFFSET_M) or not self._after:
            return False
        if self._has_left_the_floor():
            return True
        before, after = (np.array(each) @ self._change / size_m for each in (self._before, self._after))
        at_once_m = after[:_FIRST_LOOKS].mean() - before[-_FIRST_LOOKS:].mean()
        deviations = _DEVIATIONS_IF_LARGE if size_m > _LARGE_M else _LEAST_DEVIATIONS
        least_m = max(_LEAST_OFFSET_M, deviations * math.sqrt(before.var() + after.var()))
        return bool(min(size_m, after.mean()) > least_m and at_once_m > _AT_ONCE_SHARE * size_m)

    @property
    def is_proven(self) -> bool:
        if self.offset or len(self._after) < _FEWEST_AFTER or not self.shows_a_step:
            return False
        place = place_of(self.mount.role)
        if self._fault.status == Status.JUMPED or place not in _FREE_PLACES:
            return True
        unseen_s = self.back_s - self._fault.start_s
        brisk_m_s2 = _BRISK_HAND_M_S2 if place == "hand" else _BRISK_M_S2
        if np.linalg.norm(self._change) > _LEAST_OFFSET_M + brisk_m_s2 * unseen_s**2 / 4.0:
            return True
        return place != "hand" and bool(np.linalg.norm(np.ptp(self._places, axis=0)) > _TRAVEL_M)

    def convict(self) -> Offset:
        self.offset = Offset(self.mount, self.back_s, float(np.linalg.norm(self._change)))
        return self.offset

    def _has_left_the_floor(self) -> bool:
        """Return whether a foot comes down at another height than before, and the rest of the body does not."""
        if place_of(self.mount.role) not in ("ankle", "foot"):
            return False
        risen_m = min(place[1] for place in self._places) - self._lowest_before_m
        return bool(abs(risen_m) > _OFF_THE_FLOOR_M and self._change[1] * np.sign(risen_m) > _OFF_THE_FLOOR_M)

    def _weigh_end(self, offset: Offset, residual: Floats, time: float) -> OffsetEnded | None:
        share = (residual - np.mean(self._before, axis=0)) @ self._change / (self._change @ self._change)
        if not self._against:
            self._against_since_s = time
        self._against = max(self._against + min(max(0.5 - share, -1.0), 0.5), 0.0)
        self.is_over = self._against >= _ENOUGH_TO_END
        return OffsetEnded(offset, self._against_since_s) if self.is_over else None


class OffsetWatch:
    """Tries each of a calibration's devices that comes back from a fault."""

    def __init__(self, calibration: Calibration) -> None:
        self._calibration = calibration
        self._mounts = {mount.device: mount for mount in calibration.mounts}
        if len(self._mounts) < _FEWEST_DEVICES:
            self._mounts = {}
        self._recent: deque[_Look] = deque(maxlen=_LOOKS_BEFORE)
        self._trials: dict[str, _Trial] = {}
        self._looked_at = -math.inf
        self._time = -math.inf

    def observe(self, frame: Frame, tracks: Records, events: Iterable[object]) -> list[Offset | OffsetEnded]:
        """Take in a frame that the gate has judged, and what was found in it. Return what is new."""
        news: list[Offset | OffsetEnded] = []
        for event in events:
            news += self._note(event, frame.time)
        if not 0.0 <= frame.time - self._looked_at < LOOK_INTERVAL_S:
            self._looked_at = frame.time
            self._recent.append((frame, tracks.copy()))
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
                self._trials[device.serial] = _Trial(self._calibration, mount, self._recent, event)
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

    def _is_likeliest(self, trial: _Trial) -> bool:
        """Return whether leaving this device out leaves the likeliest body: its offset makes others seem offset too."""
        rivals = [other for other in self._trials.values() if not other.offset and other.shows_a_step]
        return trial is min(rivals, key=lambda each: each.cost)
