"""A body fit in words."""

import numpy as np

from livetrack.body.humanoid import BONE_INDEX
from livetrack.calibration.fit.body_fit import BodyFit
from livetrack.calibration.summary import stature_m

# Each measure runs between two joints.
_MEASURES = {
    "thigh": ("LeftUpperLeg", "LeftLowerLeg"),
    "shin": ("LeftLowerLeg", "LeftFoot"),
    "upper arm": ("LeftUpperArm", "LeftLowerArm"),
    "forearm": ("LeftLowerArm", "LeftHand"),
    "trunk": ("Hips", "Neck"),
    "shoulder width": ("RightUpperArm", "LeftUpperArm"),
    "hip width": ("RightUpperLeg", "LeftUpperLeg"),
}


def measurements(fit: BodyFit) -> dict[str, tuple[float, float]]:
    """Each length and its standard deviation, in metres."""
    body, found = fit.calibrations[0].body, {}
    for name, ends in _MEASURES.items():
        start, end = (body.chain_to(BONE_INDEX[bone]).astype(float) for bone in ends)
        span = (end - start) @ body.offsets
        length = float(np.linalg.norm(span))
        slope = np.outer(end - start, span / max(length, 1e-9)).ravel()
        found[name] = length, float(np.sqrt(slope @ fit.offset_covariance @ slope))
    return found


def describe_fit(fit: BodyFit) -> str:
    lines = [
        f"Fitted the body to {fit.pose_count} poses: {stature_m(fit.calibrations[0].body):.2f} m tall. The devices are "
        f"{1000 * fit.miss_after_m:.1f} mm from it on average, and were {1000 * fit.miss_before_m:.1f} mm."
    ]
    lines += [
        f"  {name:15}{100 * size:5.1f} cm +/- {100 * spread:.1f}" for name, (size, spread) in measurements(fit).items()
    ]
    return "\n".join(lines)
