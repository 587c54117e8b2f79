"""Asking the body whether the headset agrees with the trackers.

A leap shows a shift only if it is seen. So at the start, and whenever a family of devices is back from a loss, the head
is held against where the trackers alone put it, and the turn and translation between the two are fitted. The head may
be far from there for good reasons. So the fit is believed only if, look after look, it makes the solved body far
likelier, and leaves the misfit judge content. The legs alone must agree, or it may be a belt that has turned.

After a leap, the same comparison shows whether that was really the end of a shift that nobody had noticed. And the fit
improves a measure that was taken across a loss.
"""

import math
from collections import deque
from collections.abc import Collection, Sequence

import numpy as np

from livetrack.arrays import Floats, Records
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.checks.judge import ANYTHING
from livetrack.calibration.checks.misfit_looks import Looks
from livetrack.geometry.level_moves import LevelMove, fit_yaw, yaws_of
from livetrack.geometry.rotations import inverse, multiply
from livetrack.pipeline.witness import LOOK_INTERVAL_S, Witness
from livetrack.tracking.faults import FaultEnded, Gap
from livetrack.tracking.frame import Frame
from livetrack.tracking.gate import JUMPED, OK, copy_of_tracks
from livetrack.tracking.roles import place_of
from livetrack.tracking.shifts import Mend, Shifted, ShiftWatch

_FEWEST_LOOKS = 5
_LOOKS_TO_DECIDE = 25
_LOOKS_TO_REFINE = 300
_FEWEST_TRACKERS = 2

# How far the head usually is from where the trackers put it, and for how many looks it stays so.
_STRAY_M = 0.08
_STRAY_RAD = 0.35
_LASTING_STRAY_M = 0.05  # which no number of looks averages away
_ALIKE_LOOKS = 10
_SIGNIFICANT = 2.0  # deviations, for a turn

_LEAST_SHIFT_M = 0.2
_LEAST_AT_THE_START_M = 0.3  # when it may as well be the calibration that is wrong
_ABOVE_SHARE = 0.7  # of the least move
_CLEARLY_NEARER = 0.5
_CONTENT_ODDS = 0.5  # the judge's logarithmic odds that anything is wrong


class _Contest:
    """Whether the body is clearly likelier under another mend, in each of the latest looks."""

    def __init__(self, calibration: Calibration, looks: int, least_ratio: float, least_gain: float) -> None:
        """The cost must fall by `least_ratio` in every look, and by `least_gain` on average."""
        self._calibration = calibration
        self._least_ratio = least_ratio
        self._least_gain = least_gain
        self._witnesses: list[Witness] = []
        self._gains: deque[float] = deque(maxlen=looks)

    @property
    def is_promising(self) -> bool:
        return bool(self._gains) and sum(self._gains) > self._least_gain * len(self._gains)

    @property
    def is_won(self) -> bool:
        return len(self._gains) == self._gains.maxlen and self.is_promising

    def look(self, as_it_is: Frame, otherwise: Frame, tracks: Records, hidden: Collection[str] = ()) -> None:
        cost = self._witnesses[0].look(as_it_is, tracks, hidden)
        other_cost = self._witnesses[1].look(otherwise, tracks, hidden)
        if cost > self._least_ratio * other_cost:
            self._gains.append(cost - other_cost)
        else:
            self.forfeit()

    def get_ready(self) -> bool:
        """Make one of the two witnesses if any is missing, and return whether both were there."""
        if len(self._witnesses) == 2:
            return True
        self._witnesses.append(Witness(self._calibration))
        return False

    def forfeit(self) -> None:
        self._gains.clear()


class ShiftTrial:
    """One spell of looks, from which it may change a watch's mend."""

    def __init__(
        self,
        calibration: Calibration,
        shifts: ShiftWatch,
        suspect: Shifted,
        since_s: float,
        deviation_m: float,
        least_move_m: float,
    ) -> None:
        """`suspect` is the family that would have shifted, at `since_s`.

        A shift that moves the head by less than `least_move_m` is none.
        `deviation_m` is the error of a mend that is to be improved, or 0.
        """
        self._least_move_m = least_move_m
        self.is_over = False
        self._calibration = calibration
        self._shifts = shifts
        self._suspect = suspect
        self._since_s = since_s
        self._deviation_m = deviation_m
        self._first_mend = shifts.wanted
        self._head = next((mount for mount in calibration.mounts if mount.role == "head"), None)
        self._witness: Witness | None = None
        self._looked_at = -math.inf
        self._reported: list[Floats] = []  # the head's poses, under the first mend
        self._expected: list[Floats] = []
        self._for_the_fit = _Contest(calibration, _FEWEST_LOOKS, least_ratio=1.8, least_gain=15.0)
        self._without_trunk = _Contest(calibration, _FEWEST_LOOKS, least_ratio=1.0, least_gain=0.0)
        self._trunk_serials = [mount.device for mount in calibration.mounts if mount.role in ("waist", "chest")]
        self._for_no_shift = _Contest(calibration, 2 * _FEWEST_LOOKS, least_ratio=1.2, least_gain=5.0)

    @property
    def is_suspicious(self) -> bool:
        """Whether the latest looks speak for a shift that has not been mended yet."""
        return self._for_the_fit.is_promising and self._without_trunk.is_promising

    def observe(self, reported: Frame, tracks: Records) -> None:
        """Take in a frame as its source gave it, with the gate's tracks."""
        if 0.0 <= reported.time - self._looked_at < LOOK_INTERVAL_S:
            return
        self._looked_at = reported.time
        slots = self._calibration.slots_in(reported.devices)
        with_headset = self._shifts.with_headset
        tracker_slots = [slot for slot in slots.tolist() if slot >= 0 and not with_headset[slot]]
        head_slot = slots[self._calibration.mounts.index(self._head)] if self._head else -1
        if head_slot < 0 or not with_headset[head_slot] or len(tracker_slots) < _FEWEST_TRACKERS:
            self.is_over = True
            return
        tracks = copy_of_tracks(tracks)
        tracks["health"][tracks["health"] == JUMPED] = OK  # a shift is just what the gate would take for a jump
        tracked_slots = [slot for slot in tracker_slots if tracks["health"][slot] == OK]
        if tracks["health"][head_slot] != OK or len(tracked_slots) < _FEWEST_TRACKERS:
            return
        if self._is_plainly_in_place(reported, head_slot, tracked_slots):
            self.is_over = True
        elif self._get_ready():
            self._look(reported, tracks, head_slot)
        else:
            self._looked_at = -math.inf

    def _get_ready(self) -> bool:
        """Make the next witness that is missing, and return whether all were there. Each takes over a millisecond."""
        if not self._witness:
            self._witness = Witness(self._calibration)
            return False
        contests = [] if self._deviation_m else [self._for_the_fit, self._without_trunk]
        if contests and self._first_mend.headset != self._first_mend.trackers:
            contests.append(self._for_no_shift)
        return all(contest.get_ready() for contest in contests)

    def _is_plainly_in_place(self, reported: Frame, head_slot: int, tracker_slots: list[int]) -> bool:
        """Return whether the head is too nearly above the trackers for a shift, which spares most starts a trial."""
        x, _, z = reported.positions[head_slot] - reported.positions[tracker_slots].mean(axis=0)
        is_untried = not self._reported and self._first_mend.headset == self._first_mend.trackers
        return is_untried and math.hypot(x, z) < _ABOVE_SHARE * self._least_move_m

    def _look(self, reported: Frame, tracks: Records, head_slot: int) -> None:
        assert self._head and self._witness
        shifts = self._shifts
        frame = shifts.moved(reported, self._first_mend)
        hidden = [frame.devices[slot].serial for slot in np.flatnonzero(shifts.with_headset)]
        self._witness.look(frame, tracks, hidden)
        self._reported.append(frame.poses[head_slot].astype(float))
        self._expected.append(self._witness.pose_of(self._head))
        fitted = self._fit().after(self._first_mend.headset)

        count = len(self._reported)
        at = reported.positions[head_slot].astype(float)
        if not self._deviation_m:
            self._try(fitted, reported, tracks, at)
        elif count >= _FEWEST_LOOKS:
            self._improve(fitted, at)
        if count >= (_LOOKS_TO_REFINE if self._deviation_m else _LOOKS_TO_DECIDE):
            self.is_over = True

    def _try(self, fitted: LevelMove, reported: Frame, tracks: Records, at: Floats) -> None:
        """Hold the mend in force against no shift at all, and against the fit. The headset is reported at `at`."""
        shifts = self._shifts
        mend = self._first_mend
        as_it_is = shifts.moved(reported, mend)
        if mend.headset != mend.trackers:
            self._for_no_shift.look(as_it_is, shifts.moved(reported, Mend(mend.trackers, mend.trackers)), tracks)
        off_m = fitted.apart_m(mend.headset, at)
        with_fit = shifts.moved(reported, Mend(fitted, mend.trackers))
        moved_m = np.linalg.norm(fitted.points(at) - mend.headset.points(at))
        if off_m > _LEAST_SHIFT_M and moved_m >= self._least_move_m:
            self._for_the_fit.look(as_it_is, with_fit, tracks)
            self._without_trunk.look(as_it_is, with_fit, tracks, self._trunk_serials)
        else:
            self._for_the_fit.forfeit()

        are_won = self._for_the_fit.is_won and self._without_trunk.is_won
        is_fit_believed = are_won and self._judge(with_fit, tracks) < _CONTENT_ODDS
        is_fit_no_shift = fitted.apart_m(mend.trackers, at) < _CLEARLY_NEARER * off_m
        if self._for_no_shift.is_won or (is_fit_believed and is_fit_no_shift):
            shifts.realign(at)
            self.is_over = True
        elif is_fit_believed:
            shifts.correct(self._mend_for(fitted), self._suspect, at, self._since_s)
            self._deviation_m = off_m
            self._for_the_fit.forfeit()

    def _improve(self, fitted: LevelMove, at: Floats) -> None:
        """Refine the mend by the fit, or end it if that shows no shift after all."""
        if fitted.apart_m(self._first_mend.trackers, at) < _CLEARLY_NEARER * _LEAST_SHIFT_M:
            self._shifts.realign(at)
            self.is_over = True
        else:
            self._shifts.refine(self._mend_for(self._weighed(fitted)), at)

    def _mend_for(self, fitted: LevelMove) -> Mend:
        """Return the mend that brings the families together as a move of the headset would, by moving the suspect."""
        headset, trackers = self._first_mend
        if self._suspect is Shifted.HEADSET:
            return Mend(fitted, trackers)
        return Mend(headset, headset.after(fitted.inverse()).after(trackers))

    def _fit(self) -> LevelMove:
        """Return the level move that best takes the head's reported poses to its expected ones."""
        reported = np.array(self._reported)
        expected = np.array(self._expected)
        count = len(reported)
        shares = np.full(count, 1.0 / min(count, _ALIKE_LOOKS))
        yaws_rad = yaws_of(multiply(expected[:, 3:], inverse(reported[:, 3:])))
        yaw_rad, deviation_rad = fit_yaw(
            reported[:, :3], expected[:, :3], shares / _STRAY_M**2, yaws_rad, shares / _STRAY_RAD**2
        )
        if abs(yaw_rad) < _SIGNIFICANT * deviation_rad:
            yaw_rad = 0.0
        start = reported[:, :3].mean(axis=0)
        end = expected[:, :3].mean(axis=0)
        end[1] = start[1]  # the trackers say too little of the head's height
        return LevelMove.taking(start, end, yaw_rad)

    def _weighed(self, fitted: LevelMove) -> LevelMove:
        """Return the fit, drawn to the first mend where the trial began, each by the inverse of its variance."""
        first = self._first_mend.headset
        variance_m2 = _LASTING_STRAY_M**2 + _STRAY_M**2 * min(1.0, _ALIKE_LOOKS / len(self._reported))
        share = self._deviation_m**2 / (self._deviation_m**2 + variance_m2)
        began = first.inverse().points(self._reported[0][:3])
        return LevelMove.taking(began, first.towards(fitted, share, began).points(began), fitted.yaw_rad)

    def _judge(self, frame: Frame, tracks: Records) -> float:
        slots = self._calibration.slots_in(frame.devices)
        slots.flags.writeable = False  # as the solver's are, for which the judge is compiled
        return float(Looks(self._calibration).take(frame, slots, tracks["health"].copy())[ANYTHING])


class ShiftTrials:
    """Begins a trial whenever a calibration's devices may have shifted unseen, or have just leapt apart."""

    def __init__(self, calibration: Calibration, shifts: ShiftWatch) -> None:
        self._calibration = calibration
        self._shifts = shifts
        self._trial: ShiftTrial | None = None
        self._has_begun = False

    @property
    def is_suspicious(self) -> bool:
        """Whether a shift is about to be found, for which no strap should be blamed meanwhile."""
        return bool(self._trial and self._trial.is_suspicious)

    def observe(self, reported: Frame, tracks: Records, events: Sequence[object]) -> None:
        """Take in a frame as its source gave it, the gate's tracks, and what the gate found in it."""
        if self._shifts.is_settling:
            self._trial = None
        elif leap := self._shifts.leap:
            self._begin(self._shifts.last_moved, reported.time, leap.deviation_m if leap.follows_a_loss else 0.0)
        elif not self._has_begun:
            self._begin(Shifted.HEADSET, reported.time, least_move_m=_LEAST_AT_THE_START_M)
        elif events and (suspect := self._suspect_in(events)):
            self._begin(suspect, reported.time)
        if self._trial:
            self._trial.observe(reported, tracks)
            if self._trial.is_over:
                self._trial = None

    def _begin(self, suspect: Shifted, since_s: float, deviation_m: float = 0.0, least_move_m: float = 0.0) -> None:
        self._has_begun = True
        headset, trackers = self._shifts.wanted
        if headset == trackers:  # the body fits any shift of the whole space
            deviation_m = 0.0
        self._trial = ShiftTrial(self._calibration, self._shifts, suspect, since_s, deviation_m, least_move_m)

    def _suspect_in(self, events: Sequence[object]) -> Shifted | None:
        """Return the family that may have shifted unseen: after a gap, or a loss of the head or of several trackers."""
        ended = [event.fault for event in events if isinstance(event, FaultEnded)]
        back = [self._calibration.roles.get(fault.device.serial, "") for fault in ended if fault.status != JUMPED]
        if "head" in back or any(isinstance(event, Gap) for event in events):
            return Shifted.HEADSET
        return Shifted.TRACKERS if sum(place_of(role) not in ("", "hand") for role in back) > 1 else None
