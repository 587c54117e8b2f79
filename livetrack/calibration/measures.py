"""The lengths that a user is told of a body, and how well each is known."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.humanoid import stature_of
from livetrack.body.limbs import HIPS, LEFT_ARM, LEFT_LEG, NECK, RIGHT_ARM, RIGHT_LEG
from livetrack.body.shape import SHAPE_NAMES, offsets_of
from livetrack.body.skeleton import Skeleton
from livetrack.calibration.person import KnownBody

HEIGHT = "height"
SPAN = "wrist to wrist"
# Each length but the height runs between two joints.
_ENDS = {
    SPAN: (RIGHT_ARM.end, LEFT_ARM.end),
    "thigh": (LEFT_LEG.upper, LEFT_LEG.lower),
    "shin": (LEFT_LEG.lower, LEFT_LEG.end),
    "upper arm": (LEFT_ARM.upper, LEFT_ARM.lower),
    "forearm": (LEFT_ARM.lower, LEFT_ARM.end),
    "trunk": (HIPS, NECK),
    "shoulder width": (RIGHT_ARM.upper, LEFT_ARM.upper),
    "hip width": (RIGHT_LEG.upper, LEFT_LEG.upper),
}
MEASURES = (HEIGHT, *_ENDS)
SPREADS_IN_90_PERCENT = 1.645  # on each side of a Gaussian's mean
_NUDGE_M = 1e-6


class Measure(NamedTuple):
    length_m: float
    spread_m: float  # the standard deviation


def lengths_m(body: Skeleton) -> Floats:
    """Return a body's lengths in the rest pose, in the order of MEASURES."""
    starts, ends = np.transpose(list(_ENDS.values()))
    rest = body.rest_positions
    return np.array([stature_of(body), *np.linalg.norm(rest[ends] - rest[starts], axis=1)])


def length_slopes(body: Skeleton) -> Floats:
    """Return each length's derivative by each number of the shape, (measures, numbers), by finite differences."""
    count = len(SHAPE_NAMES)
    nudges = offsets_of(_NUDGE_M * np.eye(count)) - offsets_of(np.zeros(count))
    nudged_m = np.array([lengths_m(replace(body, offsets=body.offsets + nudge)) for nudge in nudges])
    return (nudged_m - lengths_m(body)).T / _NUDGE_M


def measures(known: KnownBody) -> dict[str, Measure]:
    """Return a body's lengths by name.

    A length's variance is sᵀ C s, where C is the shape's covariance and s the length's slopes (delta method).
    """
    slopes = length_slopes(known.body)
    spreads_m = np.sqrt(((slopes @ known.shape_covariance) * slopes).sum(axis=1))
    return dict(zip(MEASURES, map(Measure, lengths_m(known.body).tolist(), spreads_m.tolist()), strict=True))
