"""Lasting shifts of the tracking space, and undoing them.

A headset and its controllers may be tracked by one system and the trackers by another, so each of the two families has
its own way back into the space in which it was calibrated. If both are the same, the whole space has shifted.
"""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np

from livetrack.arrays import Bools, Floats, Records
from livetrack.geometry.level_moves import NO_MOVE, LevelMove
from livetrack.tracking.frame import Device, Frame, copy_of
from livetrack.tracking.leaps import (
    TOGETHER_S,
    Leap,
    are_back_at_the_start,
    are_following,
    better_move,
    common_leap,
    follow_leaps,
    has_gone_on,
    unseen_records,
    were_in_view,
)
from livetrack.tracking.roles import PROP

_HEADSET_KINDS = ("headset", "controller")
_HEADSET_ROLES = ("head", "left_hand", "right_hand")
_TRUNK_ROLES = ("head", "waist", "chest")
_SAME_M = 0.04  # two ways back that differ by less are the same,
_UNDONE_SHARE = 0.3  # as are two that differ by less than this share of the change that has just been made
_SETTLING_S = 0.05  # a leap that comes in several steps is over by then
_EASING_S = 0.12  # the time constant with which a mend that the body shows comes in
_EASED_M = 1e-4


class Shifted(Enum):
    SPACE = "space"
    HEADSET = "headset"
    TRACKERS = "trackers"


_WHAT_SHIFTED = {
    Shifted.SPACE: "The whole tracking space has shifted",
    Shifted.HEADSET: "The headset and controllers disagree with the trackers",
    Shifted.TRACKERS: "The trackers disagree with the headset and controllers",
}


@dataclass(frozen=True, eq=False)
class Shift:
    """The event of a shift's being noticed, and the state while it lasts."""

    what: Shifted
    devices: tuple[Device, ...]
    start_s: float
    noticed_s: float
    distance_m: float  # where the performer was
    yaw_rad: float
    is_exact: bool  # from a leap in plain view
    is_mended: bool  # when it began

    @property
    def headline(self) -> str:
        return f"{self.what.value} shifted"

    def describe(self) -> str:
        degrees = abs(math.degrees(self.yaw_rad))
        turn = f"{degrees:.0f} degrees" if self.is_exact or degrees > 1.0 else "perhaps a small turn"
        found = f"{_WHAT_SHIFTED[self.what]}, by about {100 * self.distance_m:.0f} cm and {turn}."
        if not self.is_mended:
            return f"{found} The filter keep_shifts leaves that in."
        how_far = "" if self.is_exact else ", as far as the body shows it"
        return f"{found} That is undone{how_far}; --filter keep_shifts leaves it in."


@dataclass(frozen=True)
class ShiftEnded:
    shift: Shift
    end_s: float
    is_over: bool  # and not merely followed by another


class Mend(NamedTuple):
    """Each family's way from where it is reported back to where it belongs."""

    headset: LevelMove = NO_MOVE
    trackers: LevelMove = NO_MOVE


NO_MEND = Mend()


class _Settling(NamedTuple):
    """A leap that is undone already, but may not be over yet."""

    leap: Leap
    what: Shifted
    start_s: float
    until_s: float
    mend_before: Mend
    records_before: Records


class ShiftWatch:
    """Notices the devices' common leaps, and gives each frame as it would have been without them."""

    def __init__(self, mend: Mend = NO_MEND) -> None:
        """Begin with any mend that was in force before the first frame."""
        if mend == NO_MEND:  # which each frame tells by identity, and a pickled calibration has only a copy of
            mend = NO_MEND
        self.shift: Shift | None = None
        self.mend = mend  # the one that was applied to the last frame
        self.wanted = mend  # the one that it is easing towards
        self.leap: Leap | None = None  # the one that was told of in the last frame, if any
        self.is_cut = False  # whether the last frame had a leap of the whole space that is not undone
        self.is_mending = True  # otherwise shifts are only told of
        self.events: list[Shift | ShiftEnded] = []  # for the caller to take
        self.with_headset: Bools = np.zeros(0, bool)  # for each device
        self._is_worn: Bools = np.zeros(0, bool)
        self._devices: tuple[Device, ...] = ()
        self._records = unseen_records(0)
        self.last_moved = Shifted.TRACKERS if mend.headset == NO_MOVE else Shifted.HEADSET
        self._unconfirmed: Leap | None = None  # of the whole space, which the next samples will show
        self._at: Floats = np.zeros(3)  # where the performer was reported at the last change
        self._time = -math.inf
        self._settling: _Settling | None = None
        self._earlier: deque[bytes] = deque(maxlen=2)  # the records, at intervals of _SETTLING_S
        self._kept_at = -math.inf
        self._first_mend = mend
        self._is_exact = True  # of the last change

    @property
    def is_settling(self) -> bool:
        """Whether a leap has only just been undone, so that what the body has shown so far is out of date."""
        return self._settling is not None

    @property
    def is_left_in(self) -> bool:
        """Whether the two families disagree, and nothing is done about it."""
        return not self.is_mending and self.wanted.headset != self.wanted.trackers

    def follow(self, devices: tuple[Device, ...], calibrated_roles: Mapping[str, str]) -> None:
        """Expect these devices from now on. With a calibration's roles, by serial number, only its devices count."""
        known = {device.serial: record for device, record in zip(self._devices, self._records, strict=True)}
        records = unseen_records(len(devices))
        for index, device in enumerate(devices):
            if device.serial in known:
                records[index] = known[device.serial]
        roles = [calibrated_roles.get(each.serial, PROP) if calibrated_roles else each.role for each in devices]
        records["is_limb"] = [role not in _TRUNK_ROLES for role in roles]
        if self._settling:
            self._tell_of_leap(self._settling, self._time)
        self._records = records
        self._earlier.clear()
        self._devices = devices
        self._is_worn = np.array([role != PROP for role in roles], bool)
        self.with_headset = np.array([_is_with_headset(*each) for each in zip(devices, roles, strict=True)], bool)

    def mended(self, frame: Frame, tracks: Records) -> Frame:
        """Take in the next frame, and return it with any shift undone. The gate's `tracks` are those of the last."""
        self.leap = None
        self.is_cut = False
        may_have_leapt = follow_leaps(self._records, frame.samples, tracks, float(frame.time))
        if self._unconfirmed:
            self._confirm(self._unconfirmed, frame.time)
        elif may_have_leapt:
            self._look_for_leap(frame.time)
        if self._settling and frame.time >= self._settling.until_s:
            self._settle(self._settling, frame.time)
        if frame.time - self._kept_at >= _SETTLING_S:
            self._kept_at = frame.time
            self._earlier.append(self._records.tobytes())
        if self.mend is not self.wanted:
            self._ease(frame.time - self._time)
        self._time = frame.time
        if self.wanted is not NO_MEND and not (self.shift or self._settling):
            self._tell_of_inherited(frame)
        if self._unconfirmed and self.is_mending:
            back = self._unconfirmed.move.inverse()
            return self.moved(frame, Mend(*(each.after(back) for each in self.mend)))
        if self.mend is NO_MEND or not self.is_mending:
            return frame
        return self.moved(frame, self.mend)

    def moved(self, frame: Frame, mend: Mend) -> Frame:
        """Return a frame with each family moved. A pose that is zero, and so invalid, stays so."""
        samples = copy_of(frame.samples)
        is_placed = frame.positions.any(axis=1) & np.isfinite(frame.poses).all(axis=1)
        for move, family in ((mend.headset, self.with_headset), (mend.trackers, ~self.with_headset)):
            if move != NO_MOVE:
                slots = np.flatnonzero(family & is_placed)
                poses = move.poses(frame.poses[slots].astype(float))
                samples["position"][slots] = poses[:, :3]
                samples["rotation"][slots] = poses[:, 3:]
        return frame.with_samples(samples)

    def correct(self, mend: Mend, what: Shifted, at: Floats, since_s: float) -> None:
        """Ease towards the mend that the body shows for a family's shift. The headset is reported at this point."""
        self.last_moved = what
        self._is_exact = False
        self._change(mend, at, since_s, self._time)

    def refine(self, mend: Mend, at: Floats) -> None:
        """Ease towards a better measure of the shift that lasts."""
        self.wanted = mend
        self._at = at

    def realign(self, at: Floats) -> None:
        """Stop holding the two families apart, since the body shows that they agree as they are reported."""
        agreed = self.wanted.headset if self.last_moved is Shifted.TRACKERS else self.wanted.trackers
        self._change(Mend(agreed, agreed), at, self._time, self._time)

    def forget(self) -> None:
        """Take the devices' spaces as they are from now on."""
        self._end(self._time, is_over=True)
        self.mend = NO_MEND
        self.wanted = NO_MEND
        self._first_mend = NO_MEND
        self._settling = None

    def _look_for_leap(self, time: float) -> None:
        """Undo a leap of all the devices, or else of one family."""
        headset = are_following(self._records[self._is_worn & self.with_headset], time)
        trackers = are_following(self._records[self._is_worn & ~self.with_headset], time)
        following = np.concatenate([headset, trackers])
        if are_back_at_the_start(following):
            self._begin_again(time)
            return
        is_one_family = len(set(self.with_headset[self._is_worn].tolist())) == 1
        leap = common_leap(following, time) if is_one_family or (len(headset) and len(trackers)) else None
        if leap and leap.follows_a_loss:  # the body fits either way, so nothing could ever show a mend to be wrong
            self.is_cut = leap.is_beyond_a_runner and len(following) > 1
            self._records["leapt_at"] = -np.inf
        elif leap and leap.supporters > 1 and leap.may_be_a_start:
            self._unconfirmed = leap
        elif leap and leap.supporters > 1:
            self._undo(leap, Shifted.SPACE, time)
        elif not is_one_family:
            self._look_for_family_leap(headset, trackers, time)

    def _look_for_family_leap(self, headset: Records, trackers: Records, time: float) -> None:
        """Undo a leap of one family. Across a loss, the other must have been in view, to show where the body went."""
        leap = common_leap(headset, time)
        if leap and (were_in_view(trackers) or not leap.follows_a_loss):
            is_head_enough = len(trackers) and not headset["is_limb"].all()  # since the body can check it
            if leap.supporters > 1 or (is_head_enough and (leap.follows_a_loss or len(headset) == 1)):
                self._undo(leap, Shifted.HEADSET, time)
                return
        leap = common_leap(trackers, time)
        if leap and leap.supporters > 1 and (were_in_view(headset) or not leap.follows_a_loss):
            self._undo(leap, Shifted.TRACKERS, time)

    def _begin_again(self, time: float) -> None:
        """Go back to the mend of the first frame, at a leap back to that frame's poses."""
        self._records["leapt_at"] = -np.inf
        if self.wanted != self._first_mend:
            self._change(self._first_mend, self._at, time, time)
            self.mend = self.wanted

    def _confirm(self, leap: Leap, time: float) -> None:
        """Undo a small leap of all the devices for good, unless they go on at that speed."""
        is_a_start = has_gone_on(self._records, leap, time)
        if is_a_start is None:
            return
        self._unconfirmed = None
        if is_a_start:
            self._records["leapt_at"] = -np.inf
        else:
            self._undo(leap, Shifted.SPACE, time)

    def _undo(self, leap: Leap, what: Shifted, time: float) -> None:
        back = leap.move.inverse()
        headset, trackers = self.wanted
        if what is not Shifted.TRACKERS:
            headset = headset.after(back)
        if what is not Shifted.HEADSET:
            trackers = trackers.after(back)
        if what is not Shifted.SPACE:
            self.last_moved = what

        records = self._records
        moved = self._members(what)
        start_s = min(leapt_at for leapt_at in records["leapt_at"][moved].tolist() if time - leapt_at < TOGETHER_S)
        records["leapt_at"][moved] = -np.inf
        for field in ("velocity", "spin"):
            records[field][moved] = leap.move.turned(records[field][moved])
        records["chi_square"][moved] = 0.0
        records["expected"][moved] = leap.move.poses(records["expected"][moved])
        lost = moved & (time - records["time"] >= TOGETHER_S)  # they will be back in the new space
        records["pose"][lost] = leap.move.poses(records["pose"][lost])

        self._is_exact = not leap.follows_a_loss
        if not self._settling:
            before = np.frombuffer(self._earlier[0], records.dtype) if self._earlier else records.copy()
            self._settling = _Settling(leap, what, start_s, time + _SETTLING_S, self.wanted, before)
        elif what is not self._settling.what:
            self._settling = self._settling._replace(what=Shifted.SPACE)
        self._want(Mend(headset, trackers), leap.at, leap.size_m)
        self.mend = self.wanted

    def _settle(self, settling: _Settling, time: float) -> None:
        """Hold what has been undone against the whole way that the devices have come, and tell of it."""
        moved = self._members(settling.what)
        family = 1 if settling.what is Shifted.TRACKERS else 0
        believed = self.wanted[family].inverse().after(settling.mend_before[family])
        worn = moved & self._is_worn
        move = better_move(settling.records_before[worn], self._records[worn], believed) if self._is_exact else None
        if move:
            headset, trackers = (each.after(move.inverse()) for each in settling.mend_before)
            headset = self.wanted.headset if settling.what is Shifted.TRACKERS else headset
            trackers = self.wanted.trackers if settling.what is Shifted.HEADSET else trackers
            self._want(Mend(headset, trackers), self._at, move.apart_m(NO_MOVE, self._at))
            self.mend = self.wanted
            self._records["leapt_at"][moved] = -np.inf
        self._tell_of_leap(settling, time)

    def _tell_of_leap(self, settling: _Settling, time: float) -> None:
        self._settling = None
        if self.wanted != settling.mend_before:
            self._tell(settling.start_s, time)
            self.leap = settling.leap

    def _change(self, mend: Mend, at: Floats, start_s: float, time: float) -> None:
        self._settling = None
        self._want(mend, at, 0.0)
        self._tell(start_s, time)

    def _want(self, mend: Mend, at: Floats, leap_m: float) -> None:
        """Want another mend. What is left of a shift that a leap of this size has undone is error, and is dropped."""
        same_m = max(_SAME_M, _UNDONE_SHARE * leap_m)
        headset, trackers = (NO_MOVE if each.apart_m(NO_MOVE, at) < same_m else each for each in mend)
        if headset.apart_m(trackers, at) < same_m:
            headset = trackers = headset if self.last_moved is Shifted.TRACKERS else trackers
        self.wanted = NO_MEND if headset == trackers == NO_MOVE else Mend(headset, trackers)
        self._at = at

    def _tell(self, start_s: float, time: float) -> None:
        """End the shift that lasted, and begin the one that the wanted mend undoes, if any."""
        self._end(start_s, is_over=self.wanted is NO_MEND)
        if self.wanted is not NO_MEND:
            self._begin(start_s, time)

    def _begin(self, start_s: float, time: float) -> None:
        headset, trackers = self.wanted
        what = Shifted.SPACE if headset == trackers else self.last_moved
        move = headset if what is Shifted.SPACE else trackers.inverse().after(headset)
        devices = tuple(self._devices[slot] for slot in np.flatnonzero(self._members(what) & self._is_worn))
        distance_m = float(np.linalg.norm(move.points(self._at) - self._at))
        self.shift = Shift(what, devices, start_s, time, distance_m, move.yaw_rad, self._is_exact, self.is_mending)
        self.events.append(self.shift)

    def _end(self, end_s: float, is_over: bool) -> None:
        if self.shift:
            self.events.append(ShiftEnded(self.shift, max(end_s, self.shift.start_s), is_over))
            self.shift = None

    def _tell_of_inherited(self, frame: Frame) -> None:
        """Tell of the shift that was in force before the first frame."""
        self._at = self._records["pose"][:, :3].mean(axis=0) if frame.devices else self._at
        self._begin(frame.time, frame.time)

    def _ease(self, elapsed_s: float) -> None:
        share = 1.0 - math.exp(-max(elapsed_s, 0.0) / _EASING_S)
        pairs = list(zip(self.mend, self.wanted, strict=True))
        if all(now.apart_m(wanted, self._at) < _EASED_M for now, wanted in pairs):
            self.mend = self.wanted
        else:
            self.mend = Mend(*(now if now == wanted else now.towards(wanted, share, self._at) for now, wanted in pairs))

    def _members(self, what: Shifted) -> Bools:
        if what is Shifted.SPACE:
            return np.ones(len(self._devices), bool)
        return self.with_headset if what is Shifted.HEADSET else ~self.with_headset


def _is_with_headset(device: Device, role: str) -> bool:
    return device.kind in _HEADSET_KINDS if device.kind else role in _HEADSET_ROLES
