"""What looking for a calibration pose finds: the pose, or the reason that there is none."""

import math
from dataclasses import dataclass
from enum import IntEnum, auto

from livetrack.arrays import Floats
from livetrack.tracking.roles import place_of

_T_POSE_DROOP_RAD = math.radians(27)  # at most
_A_POSE_DROOP_RAD = math.radians(66)


class Arms(IntEnum):
    """How the arms are held. The higher they are, the less likely it is that the performer only happens to rest so."""

    T_POSE = auto()
    A_POSE = auto()
    DOWN = auto()

    @classmethod
    def drooping(cls, droop_rad: float) -> "Arms":
        """Return the name for arms that are this far below the horizontal."""
        if droop_rad < _T_POSE_DROOP_RAD:
            return cls.T_POSE
        return cls.A_POSE if droop_rad < _A_POSE_DROOP_RAD else cls.DOWN


@dataclass(frozen=True, eq=False)
class HeldPose:
    """Which device is worn where in a stance, and how the performer stands in it."""

    worn: dict[str, int]  # role: index in the stance
    world_from_body: Floats  # about which way they face
    floor_y: float
    arms: Arms = Arms.DOWN
    is_seated: bool = False
    oriented: frozenset[str] = frozenset()  # the roles that have a headset or a controller, and no tracker
    facing_odds: float = math.inf  # the logarithm of the odds that they face this way, and not the other
    is_doubtful: bool = False  # it may be some other pose, such as one with bent arms

    @property
    def shows_legs(self) -> bool:
        return any(place_of(role) in ("knee", "ankle", "foot") for role in self.worn)

    @property
    def is_casual(self) -> bool:
        """Whether the performer may not have meant to calibrate."""
        return self.is_doubtful or self.arms == Arms.DOWN


class Check(IntEnum):
    """The checks of a pose, in order. The later the one that fails, the nearer the miss."""

    TRACKED = auto()
    ARMS_WORN = auto()
    ALL_THERE = auto()
    ARMS_ALIKE = auto()
    SHAPE = auto()
    NO_STRAYS = auto()
    STILLNESS = auto()


@dataclass(frozen=True)
class NoPose:
    """Why a stance is no calibration pose, in words for the user."""

    failed: Check
    reason: str


NO_ARMS = NoPose(Check.ARMS_WORN, "a pose needs a device on each arm")
