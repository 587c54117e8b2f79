"""The picture of one service that its messages give."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from livetrack.arrays import Floats
from livetrack.monitor.traces import Traces
from livetrack.osc import addresses

SILENCE_S = 1.5  # after this long without a message, a device or the service is taken to be gone
_STALE_S = 0.3
_FARTHEST_M = 1e4


@dataclass(frozen=True)
class SeenDevice:
    role: str
    health: str
    pose: Floats  # in the devices' space
    battery: float
    error_m: float
    heard_at: float
    well_at: float  # when it was last ok


@dataclass(frozen=True)
class SeenStatus:
    calibration: str
    prompt: str
    recording: str
    elapsed_s: float
    rate_hz: float
    step_ms: float
    take: str = ""
    filters: str = ""
    take_s: float = 0.0
    control_port: int = 0
    notice: str = ""
    is_counting_down: bool = False  # to a take


_STATUS_TYPES = (str, str, str, float, float, float, str, str, float, int, str, bool)


def _pose(values: list[Any]) -> Floats:
    """NaN if it cannot be drawn."""
    pose = np.array(values, float).reshape(7)
    return pose if abs(pose).max() < _FARTHEST_M and pose[3:].any() else np.full(7, np.nan)


@dataclass(eq=False)
class Scene:
    host: str
    first_heard_at: float
    heard_at: float
    is_connected: bool = True
    status: SeenStatus | None = None
    bones: tuple[str, ...] = ()
    parents: tuple[int, ...] = ()
    floor_y: float = 0.0
    poses: Floats | None = None  # (bones, 7), in the world
    planted: tuple[bool, bool] = (False, False)  # left, right
    devices: dict[str, SeenDevice] = field(default_factory=dict)
    real_poses: dict[str, Floats] = field(default_factory=dict)  # before the hardware model, if there is one
    chosen_roles: dict[str, str] = field(default_factory=dict)
    traces: Traces = field(default_factory=Traces)

    def hear(self, address: str, values: list[Any], now: float) -> None:
        """Arguments of the wrong kind raise ValueError, TypeError, IndexError or OverflowError, and change nothing."""
        if address == addresses.POSE:
            poses = np.array(values[1:], float).reshape(len(self.bones), 7)
            if len(poses) and abs(poses).max() < _FARTHEST_M and poses[:, 3:].any(axis=1).all():
                self.poses = poses
        elif address == addresses.DEVICE:
            serial, role, health = map(str, values[:3])
            well_at = before.well_at if health != "ok" and (before := self.devices.get(serial)) else now
            numbers = float(values[10]), float(values[11])
            self.devices[serial] = SeenDevice(role, health, _pose(values[3:10]), *numbers, now, well_at)
        elif address == addresses.REAL:
            self.real_poses[str(values[0])] = _pose(values[1:8])
        elif address == addresses.FEET:
            self.planted = bool(values[0]), bool(values[1])
        elif address == addresses.ROLES:
            self.chosen_roles = dict(zip(map(str, values[::2]), map(str, values[1::2]), strict=True))
        elif address == addresses.SKELETON:
            bones, parents = tuple(map(str, values[2::5])), tuple(map(int, values[3::5]))
            if len(bones) == len(parents) and all(-1 <= parent < bone for bone, parent in enumerate(parents)):
                self.floor_y, self.poses = float(values[1]), self.poses if bones == self.bones else None
                self.bones, self.parents = bones, parents
        elif address == addresses.STATUS:
            self.status = SeenStatus(*(kind(value) for kind, value in zip(_STATUS_TYPES, values[1:], strict=False)))
            if self.status.calibration == "waiting":
                self.poses, self.floor_y = None, 0.0
        self.heard_at = now

    def advance(self, now: float) -> None:
        """Forget devices that have gone, and add to the traces."""
        self.is_connected = now - self.heard_at < SILENCE_S
        self.devices = {s: seen for s, seen in self.devices.items() if self.heard_at - seen.heard_at < SILENCE_S}
        self.real_poses = {serial: pose for serial, pose in self.real_poses.items() if serial in self.devices}
        status = self.status if now - self.heard_at < _STALE_S else None
        errors_m = [seen.error_m for seen in self.devices.values() if math.isfinite(seen.error_m)]
        numbers = {
            "rate_hz": status.rate_hz or math.nan,
            "step_ms": status.step_ms or math.nan,
            "error_cm": 100.0 * sum(errors_m) / len(errors_m) if errors_m else math.nan,
            **{f"difference_mm {serial}": 1000.0 * apart_m for serial, apart_m in self.differences_m().items()},
        } if status else {}  # fmt: skip
        self.traces.add(now, numbers, self.poses if status else None)

    def differences_m(self) -> dict[str, float]:
        """How far the hardware model has put each device from where it really is."""
        return {serial: math.dist(pose[:3], self.devices[serial].pose[:3]) for serial, pose in self.real_poses.items()}
