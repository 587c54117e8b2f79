"""The body fit's linear algebra, which knows nothing of bodies."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from livetrack.arrays import Floats

_LASTING_SHARE = 0.6  # of the variance that one take leaves, that no number of such takes removes


class NormalEquations(NamedTuple):
    """A quadratic model of half a cost, ½ ΔxᵀH Δx + gᵀΔx, which is least where H Δx = -g."""

    hessian: Floats
    gradient: Floats


def schur_complement(kept: Floats, coupling: Floats, eliminated: Floats) -> Floats:
    """Return Hxx - Hqxᵀ Hqq⁻¹ Hqx: the Hessian in the kept variables x, when the eliminated q follow at their best."""
    return kept - coupling.T @ np.linalg.solve(eliminated, coupling)


def bounded_step(equations: NormalEquations, values: Floats, bounds: Floats) -> Floats:
    """Return a step that solves the equations as far as it can while |values + step| stays within the bounds.

    This is an active-set method that only ever adds to the set. Variables that overshoot are pinned (p) at their
    bounds, and the free ones (f) are solved for again, Hff Δf = -(gf + Hfp Δp), until none overshoots.
    """
    hessian, gradient = equations
    step = np.zeros(len(values))
    free = np.ones(len(values), bool)
    while True:
        pinned = ~free
        pull = gradient[free] + hessian[np.ix_(free, pinned)] @ step[pinned]
        step[free] = -np.linalg.solve(hessian[np.ix_(free, free)], pull)
        overshoots = free & (abs(values + step) > bounds)
        if not overshoots.any():
            return step
        step_to_bounds = np.clip(values + step, -bounds, bounds) - values
        step[overshoots] = step_to_bounds[overshoots]
        free[overshoots] = False


def with_lasting_error(known: Floats, alone: Floats) -> Floats:
    """Return the covariance of what was known, once a take that would leave the covariance `alone` has been added.

    In the axes where both are diagonal and the take's variances are 1, a known variance k becomes k / (k + 1), but no
    less than the share that lasts, and no more than it was.
    """
    variances, axes = eigh(known, alone)
    combined = np.minimum(np.maximum(variances / (variances + 1.0), _LASTING_SHARE), variances)
    from_axes = alone @ axes
    return (from_axes * combined) @ from_axes.T
