"""One moment of a recording, as the body fit sees it."""

from dataclasses import dataclass

import numpy as np

from livetrack.arrays import Bools, Floats
from livetrack.calibration.calibration import Calibration
from livetrack.geometry.quaternions import IDENTITY
from livetrack.tracking.roles import BONE_OF_ROLE


@dataclass(frozen=True, eq=False)
class Glimpse:
    """The calibration's devices at one moment, and a pose to start solving from."""

    positions: Floats
    rotations: Floats
    tracked: Bools
    local_poses: Floats


def calibration_pose(calibration: Calibration) -> Glimpse:
    """The devices as they were in the rest pose, by the calibration's own account."""
    body, mounts = calibration.body, calibration.mounts
    positions = np.array([body.rest_positions[BONE_OF_ROLE[mount.role]] + mount.position for mount in mounts])
    rotations = np.array([mount.rotation for mount in mounts])
    local_poses = np.hstack([body.offsets, np.tile(IDENTITY, (len(body.offsets), 1))])
    return Glimpse(positions, rotations, np.ones(len(mounts), bool), local_poses)
