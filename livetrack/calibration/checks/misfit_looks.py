"""The latest looks at the worn devices, and what the `judge` makes of them under any calibration."""

import numpy as np

from livetrack.arrays import Floats, Ints, Records
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.checks.judge import judge, load_weights
from livetrack.calibration.checks.relations import RELATION_COUNT, describe_relations
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import inverse, multiply, normalized, quaternion, rotate
from livetrack.geometry.vectors import length, store, subtract, vector
from livetrack.tracking.frame import Frame
from livetrack.tracking.gate import JUMPED, OK
from livetrack.tracking.roles import WORN_ROLES

LOOKS_KEPT = 8
_ROLE_COUNT = len(WORN_ROLES)
_ON_THE_BODY_M = 1.2  # a device that jumped, but is this near to a trusted one, may be worn in another's place


class Looks:
    """A ring of the latest looks. Each is the pose of every mount's device, or NaN where there is none to go by."""

    def __init__(self, calibration: Calibration) -> None:
        self.count = 0
        self._calibration = calibration
        self._poses = np.full((LOOKS_KEPT, len(calibration.mounts), 7), np.nan)
        self._rest_positions = np.array(calibration.body.rest_positions, order="C")
        self._mounts = _mount_table(calibration)
        self._weights = load_weights()

    def take(self, frame: Frame, slots: Ints, health: Ints) -> Floats:
        """Add a look, and return the judge's log-odds for it. `slots` says where the frame has each mount's device."""
        poses = self._poses[self.count % LOOKS_KEPT]
        self.count += 1
        _read_devices(frame.samples, slots, health, self._calibration.floor_y, poses)
        return _judge_look(poses, self._mounts, self._rest_positions, *self._weights)

    def has_seen(self, mount: int) -> bool:
        """Return whether the newest look has this mount's device."""
        return not np.isnan(self._poses[(self.count - 1) % LOOKS_KEPT, mount, 0])

    def latest(self) -> Floats:
        """Return a copy of the looks that are kept."""
        return self._poses[: self.count].copy()

    def judged(self, looks: Floats, calibration: Calibration) -> Floats:
        """Return each statement's mean log-odds over some looks, if the same devices had this calibration's mounts."""
        mounts = _mount_table(calibration)
        return np.mean([_judge_look(poses, mounts, self._rest_positions, *self._weights) for poses in looks], axis=0)


def _mount_table(calibration: Calibration) -> Floats:
    """Return a row for each mount: its position, its rotation, and its role's index in WORN_ROLES."""
    table = np.empty((len(calibration.mounts), 8))
    for row, mount in zip(table, calibration.mounts, strict=True):
        row[:3] = mount.position
        row[3:7] = mount.rotation
        row[7] = WORN_ROLES.index(mount.role)
    return table


@compiled
def _read_devices(samples: Records, slots: Ints, health: Ints, floor_y: float, poses: Floats) -> None:
    for mount in range(len(slots)):
        slot = slots[mount]
        poses[mount, 0] = np.nan
        if slot >= 0 and (health[slot] == OK or (health[slot] == JUMPED and _is_on_body(samples, slots, health, slot))):
            position = subtract(vector(samples[slot].position), (0.0, floor_y, 0.0))
            store(poses[mount], (*position, *quaternion(samples[slot].rotation)))


@compiled
def _is_on_body(samples: Records, slots: Ints, health: Ints, slot: int) -> bool:
    position = vector(samples[slot].position)
    for other in slots:
        if other >= 0 and health[other] == OK:  # noqa: SIM102 (two things)
            if length(subtract(position, vector(samples[other].position))) < _ON_THE_BODY_M:
                return True
    return False


@compiled
def _judge_look(
    poses: Floats, mounts: Floats, rest_positions: Floats, first: Floats, inner: Floats, last: Floats
) -> Floats:
    bone_poses = np.empty((_ROLE_COUNT, 7), np.float64)
    is_worn = np.empty(_ROLE_COUNT, np.bool_)
    for role in range(_ROLE_COUNT):
        is_worn[role] = False
    for mount in range(len(mounts)):
        if np.isnan(poses[mount, 0]):
            continue
        role = int(mounts[mount, 7])
        world_from_bone = normalized(multiply(quaternion(poses[mount, 3:]), inverse(quaternion(mounts[mount, 3:]))))
        joint_m = subtract(vector(poses[mount]), rotate(world_from_bone, vector(mounts[mount])))
        store(bone_poses[role], (*joint_m, *world_from_bone))
        is_worn[role] = True
    relations = np.empty(RELATION_COUNT, np.float32)
    describe_relations(bone_poses, is_worn, rest_positions, relations)
    return judge(relations, first, inner, last)
