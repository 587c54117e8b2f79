"""Noticing that a strap has slipped since the calibration.

Whenever the performer is upright, each device on the hips and legs should be back at its calibrated height and
facing as the others do. On an arm, a slipped device keeps disagreeing with the elbow's hinge or the solved bone.
"""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from livetrack.arrays import Bools, Floats, Ints
from livetrack.body.humanoid import both_sides
from livetrack.calibration.calibration import Calibration
from livetrack.geometry.rotations import (
    from_rotation_vector,
    inverse,
    multiply,
    rotate,
    to_rotation_vector,
    to_swing_twist,
)
from livetrack.tracking.frame import Frame, Status
from livetrack.tracking.roles import BONE_OF_ROLE, place_of

_LOOK_INTERVAL_S, _LOOKS = 0.2, 25
_AGREEING = 0.85  # the share of looks that must show the slip
_LIMITS = np.array([*[math.radians(22)] * 3, 0.06])  # of a turn about each axis, and of the height in metres
_UPRIGHT_M, _BENT_M = 0.05, 0.07
_TWIST_SHARE = 0.7  # the upper arm's skin lags its bone, so its twist counts for less
_STANDING_PLACES, _ARM_PLACES = ("waist", "chest", "knee", "ankle", "foot"), ("shoulder", "elbow", "wrist")
_UP, _MIRROR = np.array([0.0, 1.0, 0.0]), np.array([1.0, -1.0, -1.0, 1.0])


@dataclass(frozen=True)
class Slip:
    serial: str
    role: str
    noticed_s: float
    turned_rad: float
    slid_m: float

    @property
    def amount(self) -> str:
        return f"about {math.degrees(self.turned_rad):.0f} degrees and {100 * self.slid_m:.0f} cm"

    def describe(self) -> str:
        return f"{self.serial} ({self.role}) seems to have slipped, by {self.amount}. Put it back, or calibrate again."


class SlipWatch:
    def __init__(self, calibration: Calibration) -> None:
        self._calibration, mounts = calibration, calibration.mounts
        roles, rest = [mount.role for mount in mounts], calibration.body.rest_positions
        self._bones = [BONE_OF_ROLE[role] for role in roles]
        self._bone_in_device = inverse(np.array([mount.rotation for mount in mounts]))
        self._heights = rest[self._bones, 1] + [mount.position[1] for mount in mounts] + calibration.floor_y
        self._standing = np.array([place_of(role) in _STANDING_PLACES for role in roles])
        self._on_arm = np.array([place_of(role) in _ARM_PLACES for role in roles])
        self._twins = [
            next((k for k, other in enumerate(roles) if other != role and place_of(other) == place_of(role)), None)
            for role in roles
        ]
        self._facing = self._standing | [role == "head" for role in roles]
        self._head = roles.index("head") if "head" in roles else None
        arms = [(f"{side}_elbow", f"{side}_hand") for side in ("left", "right")]
        self._elbows_and_hands = [
            (roles.index(elbow), roles.index(hand)) for elbow, hand in arms if {elbow, hand} <= {*roles}
        ]
        self._rest = rest
        self._looks: list[deque[Floats]] = [deque(maxlen=_LOOKS) for _ in mounts]
        self._looked_at = -math.inf
        self._reported: set[int] = set()

    def observe(self, frame: Frame, world_poses: Floats, health: Ints) -> list[Slip]:
        """Each device is reported once."""
        if frame.time - self._looked_at < _LOOK_INTERVAL_S or not frame.devices:
            return []
        self._looked_at, slots = frame.time, self._calibration.slots_in(frame.devices)
        trusted = (slots >= 0) & (health[slots] == Status.OK)
        implied = multiply(
            np.where(trusted[:, None], frame.rotations[slots], self._bone_in_device), self._bone_in_device
        )
        off = np.zeros((len(slots), 4))  # a rotation vector, then a height
        off[:, :3] = to_rotation_vector(multiply(inverse(world_poses[self._bones, 3:]), implied))
        looking = trusted & self._on_arm
        for elbow, hand in self._elbows_and_hands:
            # An elbow is a hinge, so a bent arm's wrist lies in the plane that the upper arm's device marks out.
            wrist = frame.positions[slots[hand]] - rotate(implied[hand], self._calibration.mounts[hand].position)
            _, aside, ahead = (
                rotate(inverse(implied[elbow]), wrist - frame.positions[slots[elbow]])
                + self._calibration.mounts[elbow].position
            )
            looking[elbow] &= trusted[hand] and math.hypot(aside, ahead) > _BENT_M
            off[elbow, 0] = _TWIST_SHARE * math.atan2(aside, ahead)
        if (
            self._is_upright(world_poses, self._risen_m(frame, world_poses, slots, trusted))
            and (trusted & self._facing).any()
        ):
            headings = to_swing_twist(implied[trusted & self._facing], _UP)[:, 1]
            apart = (headings[:, None] - headings + math.pi) % math.tau - math.pi
            middle = int(abs(apart).sum(axis=0).argmin())
            ahead = from_rotation_vector((headings[middle] + np.median(apart[:, middle])) * _UP)
            standing = np.column_stack(
                [to_rotation_vector(multiply(inverse(ahead), implied)), frame.positions[slots, 1] - self._heights]
            )
            off[self._standing], looking = standing[self._standing], looking | (trusted & self._standing)
        for mount in np.flatnonzero(looking):
            self._looks[mount].append(off[mount])
        return [slip for mount in np.flatnonzero(looking).tolist() if (slip := self._judge(mount, frame.time))]

    def _risen_m(self, frame: Frame, world_poses: Floats, slots: Ints, trusted: Bools) -> float:
        """The body's height above standing. A headset knows best, since a slipped strap drags the solve."""
        if self._head is not None and trusted[self._head]:
            return float(frame.positions[slots[self._head], 1] - self._heights[self._head])
        return float(world_poses[0, 1] - self._rest[0, 1])

    def _is_upright(self, world_poses: Floats, risen_m: float) -> bool:
        feet = world_poses[both_sides("Foot"), :3]
        lifted_m = (feet[:, 1] - self._rest[both_sides("Foot"), 1]).max()
        # A fighting stance or a stride turns the legs' devices for good reasons.
        across, _, ahead = abs(rotate(inverse(world_poses[0, 3:]), feet[0] - feet[1]))
        return bool(abs(risen_m) < _UPRIGHT_M and lifted_m < 2 * _UPRIGHT_M and across < 0.4 and ahead < 0.3)

    def _judge(self, mount: int, time: float) -> Slip | None:
        if (
            mount in self._reported
            or len(self._looks[mount]) < _LOOKS
            or abs(self._looks[mount][-1] / _LIMITS).max() < 0.5
        ):
            return None
        looks, twin = np.array(self._looks[mount]), self._twins[mount]
        usual = np.median(looks, axis=0) / _LIMITS
        size = float(np.linalg.norm(usual))
        if (
            max(np.linalg.norm(usual[:3]), abs(usual[3])) < 1.0
            or np.mean(looks / _LIMITS @ usual > 0.6 * size**2) < _AGREEING
        ):
            return None
        # What both sides do alike, such as turning the feet out, is a way of standing.
        if twin is not None and self._looks[twin]:
            mirrored = _MIRROR * np.median(self._looks[twin], axis=0) / _LIMITS
            if mirrored @ usual > 0.4 * size**2:
                return None
        self._reported.add(mount)
        worn, usual = self._calibration.mounts[mount], usual * _LIMITS
        return Slip(worn.device, worn.role, time, float(np.linalg.norm(usual[:3])), abs(float(usual[3])))
