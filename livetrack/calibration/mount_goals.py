"""A calibration's devices as goals for the solver."""

from livetrack.arrays import Records
from livetrack.calibration.calibration import Calibration
from livetrack.ik.model import make_goals


def mount_goals(calibration: Calibration) -> Records:
    """Return a goal for each mount, at the device's own place on its bone, with no target or weight yet."""
    goals = make_goals(len(calibration.mounts))
    goals["joint"] = [mount.bone for mount in calibration.mounts]
    goals["offset"] = [mount.position for mount in calibration.mounts]
    return goals
