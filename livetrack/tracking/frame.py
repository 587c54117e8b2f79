"""What a source reports at one tick."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from livetrack.arrays import Floats, Records
from livetrack.geometry.quaternions import IDENTITY


class Status(IntEnum):
    """How far a sample can be trusted. The numbers are stored in takes and sent over OSC."""

    OK = 0
    # A source says:
    LOST = 1
    OUT_OF_RANGE = 2
    ROTATION_ONLY = 3
    DISCONNECTED = 4
    # The gate finds, in samples that the source called OK:
    INVALID = 5
    FROZEN = 6
    JUMPED = 7

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")


# Single precision is what OpenVR gives. Takes store these bytes, so a replay sees exactly what the live solve saw.
SAMPLE = np.dtype(
    [("time", "<f8"), ("position", "<f4", 3), ("rotation", "<f4", 4), ("battery", "<f4"), ("status", "<u4")]
)
_POSE_IN_SAMPLE = np.dtype({"names": ["pose"], "formats": [("<f4", 7)], "offsets": [8], "itemsize": SAMPLE.itemsize})
LOW_BATTERY = 0.15


@dataclass(frozen=True)
class Device:
    serial: str
    role: str = ""  # empty where nobody has said
    kind: str = ""  # "headset", "controller" or "tracker", where the source knows
    model: str = ""

    @property
    def label(self) -> str:
        return f"{self.serial} ({self.role})" if self.role else self.serial


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """Each device's latest sample at one tick.

    `samples` has one record a device: its own `time` (s), `position` (m), `rotation` (xyzw), `battery` (0 to 1, or
    NaN) and `status`. A source reuses one `devices` tuple until something in it changes.
    """

    time: float
    devices: tuple[Device, ...]
    samples: Records

    @classmethod
    def from_poses(cls, time: float, devices: tuple[Device, ...], positions: ArrayLike, rotations: ArrayLike) -> Self:
        """Devices that were all sampled at this time. One whose position is NaN is lost."""
        samples = blank_samples(len(devices))
        samples["time"], samples["position"], samples["rotation"] = time, positions, rotations
        samples["status"] = np.where(np.isnan(samples["position"]).any(axis=1), Status.LOST, Status.OK)
        return cls(time, devices, samples)

    @property
    def poses(self) -> Floats:
        """Positions and rotations side by side, without a copy."""
        return self.samples.view(_POSE_IN_SAMPLE)["pose"]

    @property
    def positions(self) -> Floats:
        return self.samples["position"]

    @property
    def rotations(self) -> Floats:
        return self.samples["rotation"]


def copy_of(samples: Records) -> Records:
    """NumPy's own copy goes field by field, which a live tick feels."""
    return np.frombuffer(bytearray(samples.tobytes()), SAMPLE)


def blank_samples(count: int) -> Records:
    """Samples of devices that have not reported."""
    samples: Records = np.zeros(count, SAMPLE)
    samples["rotation"], samples["battery"], samples["status"] = IDENTITY, np.nan, Status.DISCONNECTED
    return samples


class DeviceChoice:
    """Keeps only the devices with these serial numbers, if any are given."""

    def __init__(self, serials: Collection[str]) -> None:
        self._serials = serials
        self._given: tuple[Device, ...] | None = None
        self._kept: tuple[Device, ...] = ()
        self._slots: list[int] = []

    def __call__(self, frame: Frame) -> Frame:
        if not self._serials:
            return frame
        if frame.devices is not self._given:
            self._slots = [slot for slot, device in enumerate(frame.devices) if device.serial in self._serials]
            self._given, self._kept = frame.devices, tuple(frame.devices[slot] for slot in self._slots)
        return Frame(frame.time, self._kept, frame.samples[self._slots])


class RoleOverride:
    """Gives devices the roles that the user chose, by serial number, taking those roles from any other device."""

    def __init__(self, roles: Mapping[str, str]) -> None:
        self.roles = roles
        self._given: tuple[Device, ...] | None = None
        self._changed: tuple[Device, ...] = ()

    def choose(self, serial: str, role: str) -> None:
        """No role leaves the device to its source again."""
        kept = {s: own for s, own in self.roles.items() if s != serial and (own != role or role == "prop")}
        self.roles, self._given = kept | ({serial: role} if role else {}), None

    def __call__(self, frame: Frame) -> Frame:
        if not self.roles:
            return frame
        if frame.devices is not self._given:
            self._given, self._changed = frame.devices, tuple(map(self._assign, frame.devices))
        return Frame(frame.time, self._changed, frame.samples)

    def _assign(self, device: Device) -> Device:
        taken = device.role != "prop" and device.role in self.roles.values()
        return replace(device, role=self.roles.get(device.serial, "" if taken else device.role))
