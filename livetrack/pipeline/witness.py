"""Where the rest of the body says that a device should be."""

from collections.abc import Collection

import numpy as np

from livetrack.arrays import Floats, Records
from livetrack.calibration.calibration import Calibration
from livetrack.geometry.rigid import composed
from livetrack.pipeline.body_solver import BodySolver
from livetrack.pipeline.presets import UNLOCKED
from livetrack.tracking.frame import Frame
from livetrack.tracking.gate import LOST, copy_of_tracks
from livetrack.tracking.mount import Mount

LOOK_INTERVAL_S = 0.1


class Witness:
    """A second solver, which is not shown some of the devices. The first would bend the body to meet them."""

    def __init__(self, calibration: Calibration) -> None:
        self._solver = BodySolver(calibration, UNLOCKED)
        self._floor_y = calibration.floor_y
        self._world_poses: Floats = np.zeros((0, 7))

    def look(self, frame: Frame, tracks: Records, hidden: Collection[str] = ()) -> float:
        """Solve a frame without the devices of these serial numbers, and return the cost: how unlikely that body is."""
        tracks = copy_of_tracks(tracks)
        tracks["health"][[device.serial in hidden for device in frame.devices]] = LOST
        self._solver.follow(frame.devices)
        self._world_poses = self._solver.step(frame, tracks)[0].world_poses
        return self._solver.cost()

    def pose_of(self, mount: Mount) -> Floats:
        """Return the pose of a mount's device on the body of the last look."""
        pose = composed(self._world_poses[mount.bone], np.concatenate([mount.position, mount.rotation]))
        pose[1] += self._floor_y
        return pose
