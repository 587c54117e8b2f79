"""A headset and controllers need no pose: they sit where they usually do, and the head's height gives the body's."""

import math

import numpy as np

from livetrack.arrays import Bools, Floats
from livetrack.body.humanoid import average_rest_positions, humanoid
from livetrack.calibration.calibration import Calibration
from livetrack.geometry.rotations import inverse, rotate
from livetrack.tracking.frame import Device, Frame
from livetrack.tracking.placement import usual_mount, usual_rest_position
from livetrack.tracking.roles import LAYOUTS, PROP

_UNCERTAINTY_M = 0.03
_EYE_HEIGHTS_M = (0.8, 2.2)
_UPRIGHT_PERCENTILE = 85  # of the head's height: above the crouches, below the jumps
_HIGHEST_WAIST_M = 1.25
_LOWEST_HANDS = 0.3  # of the eyes' height; anything usually lower is on a leg
_MOST_LOOKS = 4000


class HeadsetWatch:
    def __init__(self) -> None:
        self._devices: dict[str, Device] = {}
        self._looks: list[dict[str, Floats]] = []
        self._looked_at, self._interval_s = -math.inf, 0.05

    def observe(self, frame: Frame, trusted: Bools) -> None:
        if frame.time - self._looked_at < self._interval_s:
            return
        self._looked_at, poses = frame.time, np.hstack([frame.positions, frame.rotations])
        self._devices |= {device.serial: device for device in frame.devices if device.role != PROP}
        self._looks.append({d.serial: poses[slot] for slot, d in enumerate(frame.devices) if trusted[slot]})
        if len(self._looks) > _MOST_LOOKS:
            self._looks, self._interval_s = self._looks[::2], 2.0 * self._interval_s

    def calibration(self) -> Calibration | None:
        """None unless just a head and up to two hands are worn."""
        tracks = {
            serial: np.array([look[serial] for look in self._looks if serial in look]) for serial in self._devices
        }
        roles = {
            serial: self._devices[serial].role
            for serial, track in tracks.items()
            if len(track) and (self._devices[serial].role or np.ptp(track[:, :3], axis=0).max() > 0.01)
        }
        if not 0 < len(roles) <= 3 or not set(roles.values()) <= {"", *LAYOUTS[3]}:
            return None
        could_be_head = [
            serial
            for serial, role in roles.items()
            if role == "head" or self._looks_like_a_head(serial, tracks[serial])
        ]
        if not could_be_head:
            return None
        head = max(could_be_head, key=lambda serial: (roles[serial], np.median(tracks[serial][:, 1])))
        eye_height_m = np.percentile(tracks[head][:, 1], _UPRIGHT_PERCENTILE)
        if not _EYE_HEIGHTS_M[0] < eye_height_m < _EYE_HEIGHTS_M[1]:
            return None
        roles[head] = "head"
        if any(np.median(tracks[serial][:, 1]) < _LOWEST_HANDS * eye_height_m for serial in roles):
            return None
        rightward = {serial: self._rightward_m(head, serial) for serial, role in roles.items() if not role}
        free = [role for role in ("left_hand", "right_hand") if role not in roles.values()]
        if len(free) > len(rightward) == 1 and max(rightward.values()) > 0.0:
            free.reverse()
        roles |= zip(sorted(rightward, key=rightward.__getitem__), free, strict=False)
        short, tall = (usual_rest_position("head", humanoid(average_rest_positions(size)))[1] for size in (1.0, 2.0))
        body = humanoid(average_rest_positions(float(1.0 + (eye_height_m - short) / (tall - short))))
        return Calibration(body, tuple(usual_mount(*worn, body) for worn in roles.items()), 0.0, _UNCERTAINTY_M)

    def _looks_like_a_head(self, serial: str, track: Floats) -> bool:
        device, level = self._devices[serial], np.median(rotate(track[:, 3:], np.array([0.0, 1.0, 0.0]))[:, 1]) > 0.6
        high = np.percentile(track[:, 1], _UPRIGHT_PERCENTILE) > _HIGHEST_WAIST_M
        return bool(not device.role and device.kind in ("", "headset") and level and high)

    def _rightward_m(self, head: str, hand: str) -> float:
        pairs = np.array([(look[head], look[hand]) for look in self._looks if head in look and hand in look])
        if not len(pairs):
            return 0.0
        return float(np.median(rotate(inverse(pairs[:, 0, 3:]), pairs[:, 1, :3] - pairs[:, 0, :3])[:, 0]))
