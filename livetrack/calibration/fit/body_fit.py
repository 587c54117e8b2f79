"""The body fit: the bone lengths and mounts that best explain many poses at once (a bundle adjustment).

The unknowns x are changes to the starting calibrations: the body's shape, the performer's habitual posture, and each
take's mounts. `unknowns` lists them, with the spread σᵢ of each one's Gaussian prior. Every moment k of a take also has
a pose qₖ that is not known, and a cost cₖ(x, qₖ), which `moment` defines. The fit minimises

    E(x) = Σₖ wₖ min cₖ(x, qₖ) + Σᵢ (xᵢ / σᵢ)²        with every |xᵢ| at most a few σᵢ
                  qₖ

by a fixed number of Gauss-Newton iterations. Each of them:

1. solves every pose for the present x, by inverse kinematics (`Moment.settle`);
2. finds the weights wₖ from the costs, so that outliers count for little (`_robust_weights`);
3. eliminates each pose from its moment's normal equations, which leaves Hₖ and gₖ in x alone
   (`Moment.normal_equations`);
4. adds the moments to the prior, and steps by the solution of H Δx = -g within the bounds (`Unknowns.improve`), where

    H = Σₖ wₖ Hₖ + diag(1 / σ²)        g = Σₖ wₖ gₖ + x / σ²

Gradients and Hessians are those of half the cost throughout, so H⁻¹ is the covariance of x (Laplace's approximation).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.limbs import LIMBS
from livetrack.body.shape import SHAPE_BASIS
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.fit.equations import NormalEquations
from livetrack.calibration.fit.glimpse import Glimpse, calibration_pose
from livetrack.calibration.fit.moment import Estimate, Moment
from livetrack.calibration.fit.unknowns import Unknowns
from livetrack.calibration.person import KnownBody

_FULL_STEPS = 4
_SHORT_STEPS = 4  # angles at their limits make full steps ring
_SHORT_STEP_SHARE = 0.6

_GLIMPSE_WEIGHT = 0.3  # neighbouring poses share their errors, so each counts as less than one
_OUTLYING_MEDIANS = 3.0  # a cost of this many times the median has half the weight
_LEAST_OUTLYING_COST = 1.0  # where the fit is all but exact, nothing is an outlier

_LEAST_UNCERTAINTY_M = 0.008  # straps wobble
_MOST_UNCERTAINTY_M = 0.02  # a fit is no worse than a T-pose
# The joints whose offsets are the upper arms, forearms, thighs and shins.
_ENDS_OF_LONG_BONES = [joint for limb in LIMBS for joint in (limb.lower, limb.end)]


@dataclass(frozen=True, eq=False)
class BodyFit:
    """What a body fit found, and how well it knows it."""

    calibrations: list[Calibration]  # one a take, all with the same body
    shape_covariance: Floats
    pose_count: int
    miss_before_m: float  # how far the devices were from the body, on average, in the first iteration
    miss_after_m: float  # the same in the last iteration, before its step


def fit_body(
    takes: Sequence[tuple[Calibration, Sequence[Glimpse]]], known: KnownBody | None = None, keep_body: bool = False
) -> BodyFit:
    """Fit one body to all the takes, and mounts to each, starting from their calibrations."""
    unknowns = Unknowns([start for start, _ in takes], known, keep_body)
    moments_by_take = [_moments_of(start, glimpses) for start, glimpses in takes]

    misses_m = []
    for share in [1.0] * _FULL_STEPS + [_SHORT_STEP_SHARE] * _SHORT_STEPS:
        evidence = _evidence(unknowns, moments_by_take)
        misses_m.append(float(np.mean([moment.miss_m() for moments in moments_by_take for moment in moments])))
        unknowns.improve(unknowns.with_prior(evidence), share)

    covariance = unknowns.shape_covariance(evidence)
    uncertainty_m = _uncertainty_m(covariance)
    calibrations = [replace(unknowns.calibration(take), uncertainty_m=uncertainty_m) for take in range(len(takes))]
    if not keep_body:
        calibrations = [replace(calibration, shape_covariance=covariance) for calibration in calibrations]
    return BodyFit(
        calibrations=calibrations,
        shape_covariance=covariance,
        pose_count=sum(len(glimpses) for _, glimpses in takes),
        miss_before_m=misses_m[0],
        miss_after_m=misses_m[-1],
    )


def _moments_of(start: Calibration, glimpses: Sequence[Glimpse]) -> list[Moment]:
    """Return a take's moments: the pose that it was calibrated in, then each glimpse."""
    held = Moment(calibration_pose(start), start, is_calibration_pose=True)
    return [held, *(Moment(glimpse, start, is_calibration_pose=False) for glimpse in glimpses)]


def _evidence(unknowns: Unknowns, moments_by_take: list[list[Moment]]) -> NormalEquations:
    """Solve every pose for the unknowns as they stand, and return Σₖ wₖ Hₖ and Σₖ wₖ gₖ over all the takes."""
    count = len(unknowns.values)
    hessian = np.zeros((count, count))
    gradient = np.zeros(count)
    for take, moments in enumerate(moments_by_take):
        estimate = Estimate.of(unknowns.calibration(take), unknowns.posture_angles())
        of_take = _evidence_of_take(moments, estimate)
        seen = unknowns.seen_by(take)
        hessian[np.ix_(seen, seen)] += of_take.hessian
        gradient[seen] += of_take.gradient
    return NormalEquations(hessian, gradient)


def _evidence_of_take(moments: list[Moment], estimate: Estimate) -> NormalEquations:
    """Solve one take's poses, and return the weighted sum of their equations, in the unknowns that the take sees."""
    costs = np.array([moment.settle(estimate) for moment in moments])
    weights = _robust_weights(costs)
    weights[[moment.is_calibration_pose for moment in moments]] = 1.0
    hessians, gradients = zip(*(moment.normal_equations() for moment in moments), strict=True)
    hessian = sum(map(np.multiply, weights, hessians))  # stacking them would hold up a live loop for milliseconds
    return NormalEquations(hessian=np.asarray(hessian), gradient=weights @ gradients)


def _robust_weights(costs: Floats) -> Floats:
    """Return weights for one take's moments, such that a glitch or a slipped strap counts for little.

    A cost c has a weight in proportion to 1 / (1 + (c / c₀)²), where c₀ is a few times the median cost. This is
    iteratively reweighted least squares for the arctangent loss, c₀ arctan(c / c₀).
    """
    outlying_cost = _OUTLYING_MEDIANS * np.median(costs) + _LEAST_OUTLYING_COST
    return _GLIMPSE_WEIGHT / (1.0 + (costs / outlying_cost) ** 2)


def _uncertainty_m(shape_covariance: Floats) -> float:
    """Return how far a fitted calibration is to be trusted: the RMS standard deviation of the limbs' long bones."""
    variances = ((SHAPE_BASIS @ shape_covariance) * SHAPE_BASIS).sum(axis=(1, 2))
    spread_m = np.sqrt(variances[_ENDS_OF_LONG_BONES].mean())
    return round(float(np.clip(spread_m, _LEAST_UNCERTAINTY_M, _MOST_UNCERTAINTY_M)), 4)
