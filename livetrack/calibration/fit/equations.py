"""The body fit's linear algebra, which knows nothing of bodies."""

from typing import NamedTuple

import numpy as np

from livetrack.arrays import Floats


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
