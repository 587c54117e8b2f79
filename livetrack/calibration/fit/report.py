"""A body fit in words."""

import numpy as np

from livetrack.body.limbs import HIPS, LEFT_ARM, LEFT_LEG, NECK, RIGHT_ARM, RIGHT_LEG
from livetrack.body.shape import SHAPE_BASIS
from livetrack.calibration.fit.body_fit import BodyFit
from livetrack.calibration.summary import stature_m

# Each measure runs between two joints.
_MEASURES = {
    "thigh": (LEFT_LEG.upper, LEFT_LEG.lower),
    "shin": (LEFT_LEG.lower, LEFT_LEG.end),
    "upper arm": (LEFT_ARM.upper, LEFT_ARM.lower),
    "forearm": (LEFT_ARM.lower, LEFT_ARM.end),
    "trunk": (HIPS, NECK),
    "shoulder width": (RIGHT_ARM.upper, LEFT_ARM.upper),
    "hip width": (RIGHT_LEG.upper, LEFT_LEG.upper),
}
_NO_LENGTH_M = 1e-9


def measurements(fit: BodyFit) -> dict[str, tuple[float, float]]:
    """Return the fitted body's main lengths by name, each with its standard deviation, in metres."""
    return {name: _distance_m(fit, start, end) for name, (start, end) in _MEASURES.items()}


def _distance_m(fit: BodyFit, start: int, end: int) -> tuple[float, float]:
    """Return the distance between two joints in the rest pose, and its standard deviation.

    The variance is sᵀ C s, where C is the shape's covariance and s the distance's derivative by it (delta method).
    """
    body = fit.calibrations[0].body
    signs = body.chain_to(end).astype(float) - body.chain_to(start)  # of each offset, on the way from start to end
    span = signs @ body.offsets
    distance_m = float(np.linalg.norm(span))
    direction = span / max(distance_m, _NO_LENGTH_M)
    slope = np.tensordot(np.outer(signs, direction), SHAPE_BASIS, axes=2)
    return distance_m, float(np.sqrt(slope @ fit.shape_covariance @ slope))


def describe_fit(fit: BodyFit) -> str:
    """Return what the user is told of a fit: how much it helped, then a line for each length."""
    lines = [
        f"Fitted the body to {fit.pose_count} poses: {stature_m(fit.calibrations[0].body):.2f} m tall. The devices are "
        f"{1000 * fit.miss_after_m:.1f} mm from it on average, and were {1000 * fit.miss_before_m:.1f} mm."
    ]
    for name, (length_m, spread_m) in measurements(fit).items():
        lines.append(f"  {name:15}{100 * length_m:5.1f} cm +/- {100 * spread_m:.1f}")
    return "\n".join(lines)
