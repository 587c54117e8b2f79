"""A calibration in words."""

import numpy as np

from livetrack.body.humanoid import stature_of
from livetrack.body.limbs import LEFT_ARM, RIGHT_ARM
from livetrack.body.skeleton import Skeleton
from livetrack.calibration.calibration import Calibration


def wrist_span_m(body: Skeleton) -> float:
    """Return the distance from wrist to wrist in the rest pose."""
    rest = body.rest_positions
    return float(np.linalg.norm(rest[LEFT_ARM.end] - rest[RIGHT_ARM.end]))


def describe_calibration(calibration: Calibration) -> str:
    """Return what the user is told of a new calibration. The span is given only if a hand's device measured it."""
    body = calibration.body
    size = f"{stature_of(body):.2f} m tall"
    if any(mount.role.endswith("hand") for mount in calibration.mounts):
        size += f", {wrist_span_m(body):.2f} m from wrist to wrist"
    text = f"Calibrated: {size}, {len(calibration.mounts)} devices."
    if calibration.floor_y:
        text += f" The floor was found at y = {calibration.floor_y:.2f} m, and the body is moved to stand on y = 0."
    return text
