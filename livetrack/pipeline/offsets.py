"""Noticing that a device has come back from a fault in the wrong place, and stays there.

Its residual is where it is reported, less where the other devices put it. That is never zero, so what counts is a step
in it. With d the change of the mean residual from before the fault to after it, and s² the sum of the two spells'
variances along d, the device is offset if

    |d| is over 8 cm, or 25 for a head or hand,
    |d| and the later mean along it are over 2.5 s, or 1.8 s if |d| is over 15 cm, and
    most of d was there in the first looks, so that it came with the fault.

A foot swings too much for that to be keen, so it is also offset if it comes down at another height, or if it has leapt
by 10 cm and stays there, although it hardly turned and the other devices put it where it was.

A foot or a head may simply have been moved while it was unseen. So it must also keep the offset as it travels, or have
come back unturned, or too soon to have been moved. For a hand, which may be held anywhere, only the last counts.

A device in its right place may still be turned, which `offset_turns` judges.
"""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from livetrack.arrays import Floats, Records
from livetrack.calibration.calibration import Calibration
from livetrack.pipeline.offset_turns import Turns
from livetrack.pipeline.witness import Witness
from livetrack.tracking.faults import FaultBegan
from livetrack.tracking.frame import Frame, Status
from livetrack.tracking.gate import OK
from livetrack.tracking.mount import Mount
from livetrack.tracking.roles import place_of

_FEWEST_BEFORE = 5
_FEWEST_AFTER = 15
_FIRST_LOOKS = 3
_USUAL_AFTER = 25  # by then a device that shows no offset is cleared
_MOST_AFTER = 600

_LEAST_OFFSET_M = 0.08
_LEAST_OFFSETS_M = {"head": 0.25, "hand": 0.25}  # which people hold anywhere
_TURNED_ANYHOW = ("head", "hand", "wrist")  # places whose turn the rest of the body does not show
_LEAST_DEVIATIONS = 2.5
_LARGE_M = 0.15
_DEVIATIONS_IF_LARGE = 1.8
_OFF_THE_FLOOR_M = 0.06
_SLID_M = 0.1
_SLID_UNTURNED_RAD = math.radians(8.0)
_SLID_FOLLOWED_SHARE = 0.5  # of a leap; if the other devices move the foot by more, it was a step
_AT_ONCE_SHARE = 0.6
_FEET = ("ankle", "foot")
_FREE_PLACES = ("head", "hand", "wrist", *_FEET)
_TRAVEL_M = 0.4
_UNTURNED_RAD = math.radians(4.0)  # no limb is moved and put down again as straight as this
_BRISK_M_S2 = 10.0  # a move that needs more while a device is unseen is no ordinary change of stance
_BRISK_HAND_M_S2 = 40.0
_ENOUGH_TO_END = 8.0  # of Page's cumulative sum, to which a look without the offset adds a half


@dataclass(frozen=True, eq=False)
class Offset:
    """The event of a lasting offset's being noticed."""

    mount: Mount
    start_s: float
    distance_m: float
    turn_rad: float = 0.0  # if it was found by its turn, and not by its place

    def describe(self) -> str:
        label = f"{self.mount.device} ({self.mount.role})"
        if self.turn_rad:
            return f"{label} seems to have come back turned by about {math.degrees(self.turn_rad):.0f} degrees."
        return f"{label} seems to have come back about {100 * self.distance_m:.0f} cm from where it should be."


@dataclass(frozen=True)
class OffsetEnded:
    offset: Offset
    end_s: float


Look = tuple[Frame, Records]


class OffsetTrial:
    """One device's residuals around a fault. Its looks wait in a queue, so that no frame pays for many."""

    def __init__(self, calibration: Calibration, mount: Mount, before: Iterable[Look], fault: FaultBegan) -> None:
        self.mount = mount
        self.waiting: deque[Look] = deque(before)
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
        self._turns = Turns()
        self._lowest_before_m = math.inf
        self._last_pose: Floats = np.zeros(7)  # before the fault
        self._first_pose: Floats = np.zeros(7)  # after it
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
        self._turns.after.clear()

    def work(self, offset_serials: Iterable[str]) -> OffsetEnded | None:
        """Solve the next look, without the devices that are known to be offset."""
        frame, tracks = self.waiting.popleft()
        slot = self._calibration.slots_in(frame.devices)[self._calibration.mounts.index(self.mount)]
        if slot < 0 or tracks[slot]["health"] != OK:
            return None
        self._witness = self._witness or Witness(self._calibration)
        place = frame.positions[slot].astype(float)
        cost = self._witness.look(frame, tracks, {self.mount.device, *offset_serials})
        expected = self._witness.pose_of(self.mount)
        residual = place - expected[:3]
        rotations = np.array([frame.rotations[slot], expected[3:]])
        if self.offset:
            share = self._turns.share_in(rotations) if self.offset.turn_rad else self._share_in(residual)
            return self._weigh_end(self.offset, share, frame.time)
        if frame.time < self.back_s:
            self._before.append(residual)
            self._turns.before.append(rotations)
            self._lowest_before_m = min(self._lowest_before_m, place[1])
            self._last_pose = frame.poses[slot].astype(float)
        elif len(self._before) < _FEWEST_BEFORE:
            self.is_over = True
        else:
            if not self._after:
                self._first_pose = frame.poses[slot].astype(float)
            self._after.append(residual)
            self._places.append(place)
            self._turns.after.append(rotations)
            self._change = np.mean(self._after, axis=0) - np.mean(self._before, axis=0)
            self.cost += (cost - self.cost) / len(self._after)
            if len(self._after) >= _USUAL_AFTER:
                self.is_over = len(self._after) >= _MOST_AFTER or not self.shows_a_step
        return None

    @property
    def shows_a_step(self) -> bool:
        return self._shows_a_move() or self._shows_a_turn()

    @property
    def is_proven(self) -> bool:
        if self.offset:
            return False
        return self._is_move_proven() or (len(self._after) == _USUAL_AFTER and self._shows_a_turn())

    def convict(self) -> Offset:
        turn_rad = 0.0 if self._is_move_proven() else self._turns.change_rad
        self.offset = Offset(self.mount, self.back_s, float(np.linalg.norm(self._change)), turn_rad)
        return self.offset

    def _shows_a_turn(self) -> bool:
        if place_of(self.mount.role) in _TURNED_ANYHOW or len(self._after) > _USUAL_AFTER:
            return False
        return self._turns.show_a_step(float(np.linalg.norm(self._change)))

    def _shows_a_move(self) -> bool:
        """Return whether the residuals so far pass the tests at the top of this module."""
        size_m = float(np.linalg.norm(self._change))
        if size_m < _LEAST_OFFSETS_M.get(place_of(self.mount.role), _LEAST_OFFSET_M) or not self._after:
            return False
        if self._has_left_the_floor() or self._has_slid_alone():
            return True
        before, after = (np.array(each) @ self._change / size_m for each in (self._before, self._after))
        at_once_m = after[:_FIRST_LOOKS].mean() - before[-_FIRST_LOOKS:].mean()
        deviations = _DEVIATIONS_IF_LARGE if size_m > _LARGE_M else _LEAST_DEVIATIONS
        least_m = max(_LEAST_OFFSET_M, deviations * math.sqrt(before.var() + after.var()))
        return bool(min(size_m, after.mean()) > least_m and at_once_m > _AT_ONCE_SHARE * size_m)

    def _is_move_proven(self) -> bool:
        if len(self._after) < _FEWEST_AFTER or not self._shows_a_move():
            return False
        place = place_of(self.mount.role)
        if self._fault.status == Status.JUMPED or place not in _FREE_PLACES:
            return True
        unseen_s = self.back_s - self._fault.start_s
        brisk_m_s2 = _BRISK_HAND_M_S2 if place == "hand" else _BRISK_M_S2
        if np.linalg.norm(self._change) > _LEAST_OFFSET_M + brisk_m_s2 * unseen_s**2 / 4.0:
            return True
        if place == "hand":
            return False
        has_travelled = np.linalg.norm(np.ptp(self._places, axis=0)) > _TRAVEL_M
        return bool(has_travelled) or self._has_leapt_unturned() or self._has_slid_alone() or self._is_tied_to_a_knee()

    def _leap(self) -> tuple[Floats, float]:
        """Return how the device moved during the fault, and the angle in radians by which it turned."""
        turned_rad = 2.0 * math.acos(min(abs(float(self._first_pose[3:] @ self._last_pose[3:])), 1.0))
        return self._first_pose[:3] - self._last_pose[:3], turned_rad

    def _has_slid_alone(self) -> bool:
        """Return whether a foot leapt during the fault and stayed, with neither a turn nor the body to show a step."""
        moved, turned_rad = self._leap()
        moved_m = np.linalg.norm(moved)
        if place_of(self.mount.role) not in _FEET or moved_m < _SLID_M or turned_rad > _SLID_UNTURNED_RAD:
            return False
        followed_m = np.linalg.norm(moved - (self._after[0] - self._before[-1]))
        has_stayed = self._change @ moved > _AT_ONCE_SHARE * moved_m**2
        return bool(has_stayed and followed_m < _SLID_FOLLOWED_SHARE * moved_m)

    def _has_leapt_unturned(self) -> bool:
        """Return whether the device itself moved by the change during the fault, and came back turned as it was."""
        moved, turned_rad = self._leap()
        is_the_change = np.linalg.norm(moved - self._change) < (1.0 - _AT_ONCE_SHARE) * np.linalg.norm(moved)
        return bool(is_the_change) and turned_rad < _UNTURNED_RAD

    def _is_tied_to_a_knee(self) -> bool:
        """Return whether the device is on a shin whose thigh has one too, which leaves it little freedom."""
        knee = self.mount.role.replace("ankle", "knee")
        return knee != self.mount.role and knee in self._calibration.roles.values()

    def _has_left_the_floor(self) -> bool:
        """Return whether a foot comes down at another height than before, and the rest of the body does not."""
        if place_of(self.mount.role) not in _FEET:
            return False
        risen_m = min(place[1] for place in self._places) - self._lowest_before_m
        if risen_m > 0.0 and len(self._places) < _USUAL_AFTER:  # it may only be held up for a moment
            return False
        return bool(abs(risen_m) > _OFF_THE_FLOOR_M and self._change[1] * np.sign(risen_m) > _OFF_THE_FLOOR_M)

    def _share_in(self, residual: Floats) -> float:
        """Return how much of the change a later residual shows."""
        return float((residual - np.mean(self._before, axis=0)) @ self._change / (self._change @ self._change))

    def _weigh_end(self, offset: Offset, share: float, time: float) -> OffsetEnded | None:
        if not self._against:
            self._against_since_s = time
        self._against = max(self._against + min(max(0.5 - share, -1.0), 0.5), 0.0)
        self.is_over = self._against >= _ENOUGH_TO_END
        return OffsetEnded(offset, self._against_since_s) if self.is_over else None
