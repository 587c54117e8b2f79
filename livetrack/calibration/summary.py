"""A calibration in words."""

import numpy as np

from livetrack.body.humanoid import BONE_INDEX, tip_offsets
from livetrack.body.skeleton import Skeleton
from livetrack.calibration.calibration import Calibration


def stature_m(body: Skeleton) -> float:
    head = BONE_INDEX["Head"]
    return float(body.rest_positions[head, 1] + tip_offsets(body)[head][1])


def wrist_span_m(body: Skeleton) -> float:
    rest = body.rest_positions
    return float(np.linalg.norm(rest[BONE_INDEX["LeftHand"]] - rest[BONE_INDEX["RightHand"]]))


def describe_calibration(calibration: Calibration) -> str:
    body = calibration.body
    size = f"{stature_m(body):.2f} m tall"
    if any(mount.role.endswith("hand") for mount in calibration.mounts):
        size += f", {wrist_span_m(body):.2f} m from wrist to wrist"
    text = f"Calibrated: {size}, {len(calibration.mounts)} devices."
    if calibration.floor_y:
        text += f" The floor was found at y = {calibration.floor_y:.2f} m, and the body is moved to stand on y = 0."
    return text
