"""What a source reports at one tick."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from livetrack.arrays import Floats, Records
from livetrack.geometry.quaternions import IDENTITY

MOST_CHANNELS = 64
MOST_CHANNEL_NAMES = 1024
LONGEST_CHANNEL_NAME_BYTES = 256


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
class Wrist:
    """Where a hand's skeleton says the hand is, seen from the device that it holds."""

    role: str  # the hand that the skeleton is of
    pose: tuple[float, ...]  # of the humanoid's hand, in the device's frame


@dataclass(frozen=True)
class Device:
    serial: str
    role: str = ""  # empty where nobody has said
    kind: str = ""  # "headset", "controller" or "tracker", where the source knows
    model: str = ""
    controller_type: str = ""  # as SteamVR names it, such as "knuckles"; it tells how a controller lies in the hand
    correction: tuple[float, ...] = ()  # if the source has turned its poses: each is the measured one · this pose
    wrist: Wrist | None = None

    @property
    def label(self) -> str:
        return f"{self.serial} ({self.role})" if self.role else self.serial


@lru_cache(maxsize=4 * MOST_CHANNELS)
def _check_names(names: tuple[str, ...]) -> None:
    if len(names) > MOST_CHANNEL_NAMES or any(len(name.encode()) > LONGEST_CHANNEL_NAME_BYTES for name in names):
        raise ValueError(f"a channel may have {MOST_CHANNEL_NAMES} names of {LONGEST_CHANNEL_NAME_BYTES} bytes")
    if len(set(names)) < len(names):
        raise ValueError("a channel's names must differ")


@dataclass(frozen=True, slots=True, eq=False)
class Channel:
    """The latest fingers, eyes or expressions from one source, as it gave them, and how they are to be shown.

    `values` has a weight for each name of an expression, or a local pose (7) for each name of a finger's or an eye's
    bone, in the humanoid's axes. Its position may be NaN. A source gives the same object again until something in it
    changes, and never changes one that it has given.
    """

    time: float  # from which these values are in force, on the frame's clock
    names: tuple[str, ...]
    values: Floats
    device: str = ""  # the serial number of a device whose wearer it belongs to
    performer: str = ""  # or else whom it belongs to; with neither, the first performer
    is_mirrored: bool = False  # it is shown with left and right swapped
    neutral: Floats | None = None  # the values that are shown as rest
    strength: float = 1.0  # the share of it that is shown, which falls to 0 while its source is silent

    def __post_init__(self) -> None:
        values = np.asarray(self.values, np.float32)  # as a take stores them, so that it shows what was seen live
        object.__setattr__(self, "values", values)
        _check_names(self.names)
        if values.shape not in ((len(self.names),), (len(self.names), 7)):
            raise ValueError("a channel needs one weight, or one pose, for each name")
        if self.neutral is not None and self.neutral.shape != values.shape:
            raise ValueError("a channel's neutral values need the shape of its values")
        if not (math.isfinite(self.time) and 0.0 <= self.strength <= 1.0):
            raise ValueError("a channel needs a time, and a strength from 0 to 1")
        numbers = (values[:, 3:] if self.holds_bones else values).ravel().tolist()
        if not math.isfinite(sum(numbers)):  # for so few, NumPy's own test takes several times as long
            raise ValueError("a channel's weights and rotations must be numbers")

    @property
    def holds_bones(self) -> bool:
        """Whether it holds bones' poses, rather than expressions' weights."""
        return self.values.ndim == 2


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """Each device's latest sample at one tick.

    `samples` has one record a device: its own `time` (s), `position` (m), `rotation` (xyzw), `battery` (0 to 1, or
    NaN) and `status`. A source reuses one `devices` tuple until something in it changes.
    """

    time: float
    devices: tuple[Device, ...]
    samples: Records
    channels: Mapping[str, Channel] = field(default_factory=dict)  # by name; every stage passes them on as they are

    @classmethod
    def from_poses(cls, time: float, devices: tuple[Device, ...], positions: ArrayLike, rotations: ArrayLike) -> Self:
        """Devices that were all sampled at this time. One whose position is NaN is lost."""
        samples = blank_samples(len(devices))
        samples["time"] = time
        samples["position"] = positions
        samples["rotation"] = rotations
        samples["status"] = np.where(np.isnan(samples["position"]).any(axis=1), Status.LOST, Status.OK)
        return cls(time, devices, samples)

    def with_samples(self, samples: Records, devices: tuple[Device, ...] | None = None) -> "Frame":
        """Return this frame with other samples, of the same devices unless others are given."""
        return Frame(self.time, self.devices if devices is None else devices, samples, self.channels)

    def shifted(self, seconds: float) -> "Frame":
        """Return this frame, with everything in it this much later."""
        samples = copy_of(self.samples)
        samples["time"] += seconds
        channels = {name: replace(channel, time=channel.time + seconds) for name, channel in self.channels.items()}
        return Frame(self.time + seconds, self.devices, samples, channels)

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
    """Return a copy of the samples. NumPy's own goes field by field, which a live tick feels."""
    return np.frombuffer(bytearray(samples.tobytes()), SAMPLE)


def blank_samples(count: int) -> Records:
    """Samples of devices that have not reported."""
    samples: Records = np.zeros(count, SAMPLE)
    samples["rotation"] = IDENTITY
    samples["battery"] = np.nan
    samples["status"] = Status.DISCONNECTED
    return samples
