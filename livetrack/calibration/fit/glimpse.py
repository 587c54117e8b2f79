"""One moment of a recording, as the body fit sees it."""

from dataclasses import dataclass

import numpy as np

from livetrack.arrays import Bools, Floats
from livetrack.body.limbs import HIPS
from livetrack.calibration.calibration import Calibration
from livetrack.geometry.quaternions import IDENTITY
from livetrack.geometry.rotations import inverse, rotate


@dataclass(frozen=True, eq=False)
class Glimpse:
    """The calibration's devices at one moment, and a pose to start solving from."""

    positions: Floats  # (mounts, 3), in the world
    rotations: Floats  # (mounts, 4), world from device
    tracked: Bools  # (mounts,)
    local_poses: Floats  # (joints, 7)


def rest_glimpse(calibration: Calibration) -> Glimpse:
    """Return the devices where a calibration has them in the rest pose."""
    body = calibration.body
    mounts = calibration.mounts
    return Glimpse(
        positions=np.array([body.rest_positions[mount.bone] + mount.position for mount in mounts]),
        rotations=np.array([mount.rotation for mount in mounts]),
        tracked=np.ones(len(mounts), bool),
        local_poses=np.hstack([body.offsets, np.tile(IDENTITY, (len(body.offsets), 1))]),
    )


def figure_m(positions_m: Floats, rotations: Floats) -> Floats:
    """Return where joints are in the hips' frame (..., joints, 3), given their world poses. Poses are compared so."""
    return rotate(inverse(rotations[..., HIPS, None, :]), positions_m - positions_m[..., HIPS, None, :])
