"""What looking for a calibration pose finds: the pose, or the reason that there is none."""

from dataclasses import dataclass
from enum import IntEnum, auto

from livetrack.arrays import Floats


@dataclass(frozen=True, eq=False)
class TPose:
    """Which device is worn where in a stance, and which way the performer faces."""

    worn: dict[str, int]  # role: index in the stance
    arm_place: str  # which devices mark the arms' ends; empty if none do
    world_from_body: Floats  # a first estimate of the facing
    cost: float  # of the ways to read one stance, the cheapest is taken


class Check(IntEnum):
    """The checks of a T-pose, in order. The later the one that fails, the nearer the miss."""

    TRACKED = auto()
    ARMS_WORN = auto()
    ARMS_STEADY = auto()
    ARMS_OUT = auto()
    ARMS_LEVEL = auto()
    SHAPE = auto()
    STILLNESS = auto()


@dataclass(frozen=True)
class NoTPose:
    """Why a stance is no T-pose, in words for the user."""

    failed: Check
    reason: str


NO_ARMS = NoTPose(Check.ARMS_WORN, "a T-pose needs a device on each arm")
ARMS_WRONG = "the arms are not straight out to the sides at shoulder height"
