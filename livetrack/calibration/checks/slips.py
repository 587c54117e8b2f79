"""Noticing that a strap has slipped since the calibration.

Five times a second, `slip_looks` measures how far each strap is turned and slid. Measured in limits, let x be each of a
strap's latest looks and m their median. The strap has slipped when

    m's turn or its height is at least 1,
    x · m > 0.6 |m|² for 85% of the looks, so that it is always off the same way, and
    the other side's median, mirrored, has m' · m ≤ 0.4 |m|².
"""

import math
from dataclasses import dataclass

import numpy as np

from livetrack.arrays import Floats, Ints, Record, Records
from livetrack.body.humanoid import OPPOSITE
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.checks.slip_looks import LOOKS_KEPT, read_devices, strap_records, take_looks
from livetrack.compiling import compiled
from livetrack.tracking.frame import Frame

_TURN_LIMIT_RAD = math.radians(22)
_SLIDE_LIMIT_M = 0.06
_LIMITS = (_TURN_LIMIT_RAD, _TURN_LIMIT_RAD, _TURN_LIMIT_RAD, _SLIDE_LIMIT_M)  # of each number in a look
_MIRROR = (1.0, -1.0, -1.0, 1.0)  # makes a look on one side into the same on the other

_STILL_OFF = 0.5  # of a limit, in the newest look; a strap that has been put back is not reported
_SHOWS_SLIP = 0.6  # of the median, which a look must reach to agree with it
_AGREEING = 0.85  # the share of looks that must agree
_BOTH_SIDES = 0.4  # of the median; if the other side shows as much, it is a way of standing, such as with feet out


@dataclass(frozen=True)
class Slip:
    serial: str
    role: str
    noticed_s: float
    turned_rad: float
    slid_m: float
    is_news: bool = True  # False if the user has been told of it as a misfit

    @property
    def amount(self) -> str:
        return f"about {math.degrees(self.turned_rad):.0f} degrees and {100 * self.slid_m:.0f} cm"

    def describe(self) -> str:
        return f"{self.serial} ({self.role}) seems to have slipped, by {self.amount}. Put it back, or calibrate again."


class SlipWatch:
    """Watches the straps of one calibration, and reports each at most once."""

    def __init__(self, calibration: Calibration) -> None:
        self._mounts = calibration.mounts
        self._rest_positions = np.array(calibration.body.rest_positions, order="C")
        self._straps = strap_records(calibration)
        self._reported: set[int] = set()

    def observe(self, frame: Frame, slots: Ints, health: Ints, world_poses: Floats) -> list[Slip]:
        """Hold a frame against the body solved from it, and return new slips. `slots` are the mounts' devices in it."""
        read_devices(self._straps, frame.samples, slots, health)
        take_looks(self._straps, world_poses, self._rest_positions)
        slips = []
        for index, is_suspect in enumerate(_suspects(self._straps).tolist()):
            if is_suspect and index not in self._reported and (slip := self._judge(index, frame.time)):
                self._reported.add(index)
                slips.append(slip)
        return slips

    def _judge(self, index: int, time: float) -> Slip | None:
        """Return a mount's slip, if its looks pass the three tests at the top of this module."""
        looks = self._looks_of(index)
        median = np.median(looks, axis=0)
        if max(np.linalg.norm(median[:3]), abs(median[3])) < 1.0:
            return None
        squared_size = median @ median
        if np.mean(looks @ median > _SHOWS_SLIP * squared_size) < _AGREEING:
            return None
        if self._other_sides_median(index) @ median > _BOTH_SIDES * squared_size:
            return None
        mount = self._mounts[index]
        return Slip(
            serial=mount.device,
            role=mount.role,
            noticed_s=time,
            turned_rad=float(np.linalg.norm(median[:3])) * _TURN_LIMIT_RAD,
            slid_m=abs(float(median[3])) * _SLIDE_LIMIT_M,
        )

    def _looks_of(self, index: int) -> Floats:
        """Return a mount's latest looks (looks, 4), measured in limits."""
        strap = self._straps[index]
        return strap["looks"][: strap["look_count"]] / _LIMITS

    def _other_sides_median(self, index: int) -> Floats:
        """Return the mirrored median look of the mount opposite this one, or zeros if there is none to go by."""
        bone = self._mounts[index].bone
        twins = [other for other, mount in enumerate(self._mounts) if mount.bone == OPPOSITE[bone] != bone]
        if twins and len(looks := self._looks_of(twins[0])):
            return np.median(looks, axis=0) * _MIRROR
        return np.zeros(len(_LIMITS))


@compiled
def _is_suspect(strap: Record) -> bool:
    """Return whether a strap is off in a new look, and far enough in the others for its median to be worth finding.

    A slip has |m| ≥ 1, so a look that agrees with it has |x| > 0.6 (Cauchy-Schwarz).
    """
    if not strap.has_new_look or strap.look_count < LOOKS_KEPT:
        return False
    newest = (strap.look_count - 1) % LOOKS_KEPT
    is_still_off = False
    large_count = 0
    for look in range(LOOKS_KEPT):
        squared_size = 0.0
        for number in range(len(_LIMITS)):
            share = strap.looks[look, number] / _LIMITS[number]
            squared_size += share * share
            if look == newest and abs(share) >= _STILL_OFF:
                is_still_off = True
        if squared_size > _SHOWS_SLIP * _SHOWS_SLIP:
            large_count += 1
    return is_still_off and large_count >= _AGREEING * LOOKS_KEPT


@compiled
def _suspects(straps: Records) -> Ints:
    """Return 1 for each strap that may have slipped, and 0 for the others."""
    flags = np.empty(len(straps), np.int64)
    for index in range(len(straps)):
        flags[index] = _is_suspect(straps[index])
    return flags
