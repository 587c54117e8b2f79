"""How a calibration from a pose errs: the covariance of its errors, over simulated rigs."""

from collections.abc import Sequence

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.shape import SHAPE_NAMES
from livetrack.body.skeleton import Skeleton
from livetrack.calibration.measures import HEIGHT, MEASURES, SPAN, length_slopes
from livetrack.calibration.pose.learned import learned
from livetrack.tracking.roles import GAIT_RIG, LAYOUTS, WITH_ANKLES, WORN_ROLES

MEASURED_RIGS = (LAYOUTS[3], LAYOUTS[6], WITH_ANKLES, LAYOUTS[11], GAIT_RIG)  # those whose errors are stored
_SHAPES = len(SHAPE_NAMES)
_PER_MOUNT = 6
_LEAST_SCALE = 0.9  # of the usual errors: the network is surer than it should be, as simulated people are too alike
_SEATED_HEIGHT_ERROR = 1.9  # times that of someone who stands


def error_covariance(roles: Sequence[str]) -> Floats:
    """Return the covariance of the errors in the shape's numbers, and then in each of these roles' mounts.

    A mount's error is a shift in metres and then a rotation vector, both in its bone's frame. The figures are those of
    the measured rig that is most like this one, standing, with no height or body given.
    """
    nearest = min(range(len(MEASURED_RIGS)), key=lambda rig: len(set(roles) ^ set(MEASURED_RIGS[rig])))
    mounts = (_SHAPES + _PER_MOUNT * WORN_ROLES.index(role) + np.arange(_PER_MOUNT) for role in roles)
    factor = learned()["error_factors"][nearest][np.concatenate([np.arange(_SHAPES), *mounts])].astype(float)
    return factor @ factor.T


def shape_covariance(roles: Sequence[str], body: Skeleton, spreads_m: Floats, is_seated: bool) -> Floats:
    """Return the covariance of a body's shape whose numbers have at least these spreads, and err together as is usual.

    The errors along the spine and the arms mostly cancel, and scaling them unevenly would undo that. So the height and
    the span, whose slopes are S, get their usual covariance U back:

        C ← C + K (U - S C Sᵀ) Kᵀ, with K = C Sᵀ (S C Sᵀ)⁻¹
    """
    usual = error_covariance(roles)[:_SHAPES, :_SHAPES]
    scales = np.maximum(spreads_m / np.sqrt(np.diag(usual)), _LEAST_SCALE)
    scaled = usual * np.outer(scales, scales)
    slopes = length_slopes(body)[[MEASURES.index(HEIGHT), MEASURES.index(SPAN)]]
    widened = slopes * [[_SEATED_HEIGHT_ERROR if is_seated else 1.0], [1.0]]
    of_sizes = slopes @ scaled @ slopes.T
    gain = np.linalg.solve(of_sizes, slopes @ scaled).T
    return scaled + gain @ (widened @ usual @ widened.T - of_sizes) @ gain.T
