"""The body fit's equations, against finite differences of the cost that they are said to model."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from livetrack.body.humanoid import average_rest_positions, humanoid
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.fit.equations import NormalEquations, bounded_step
from livetrack.calibration.fit.glimpse import Glimpse
from livetrack.calibration.fit.moment import Estimate, Moment
from livetrack.calibration.fit.unknowns import POSTURE, SHAPE, Unknowns
from livetrack.geometry.rotations import multiply, rotate
from livetrack.ik.model import apply_angles
from livetrack.prior.anatomy import human_joints
from livetrack.tracking.placement import usual_mount
from livetrack.tracking.roles import LAYOUTS


def relaxed_glimpse(calibration, noise_m):
    """Return the devices on a body in its relaxed pose, where the cost is 0 but for the noise."""
    joints = human_joints(calibration.body)
    joints["angles"] = joints["preferred"]
    apply_angles(joints)
    bones = joints[[mount.bone for mount in calibration.mounts]]
    positions = bones["position"] + rotate(bones["rotation"], [mount.position for mount in calibration.mounts])
    return Glimpse(
        positions=positions + np.random.default_rng(0).normal(0, noise_m, positions.shape),
        rotations=multiply(bones["rotation"], [mount.rotation for mount in calibration.mounts]),
        tracked=np.ones(len(bones), bool),
        local_poses=np.hstack([joints["translation"], joints["local_rotation"]]),
    )


def half_costs_along(part, noise_m, nudge):
    """Return a moment's equations, a direction in one part of the unknowns, and half the cost at -1, 0 and 1 nudges."""
    body = humanoid(average_rest_positions(1.7))
    start = Calibration(body, tuple(usual_mount(role, role, body) for role in LAYOUTS[10]))
    moment = Moment(relaxed_glimpse(start, noise_m), start, is_calibration_pose=False)
    unknowns = Unknowns([start])
    direction = np.zeros(len(unknowns.values))
    direction[part] = np.random.default_rng(1).normal(size=len(direction[part]))
    half_costs = {}
    for nudges in (-1, 1, 0):
        unknowns.values = nudges * nudge * direction
        estimate = Estimate.of(unknowns.calibration(0), unknowns.posture_angles())
        half_costs[nudges] = 0.5 * min(moment.settle(estimate) for _ in range(300))  # far beyond the fit's tolerance
    return moment.normal_equations(), direction, half_costs


PARTS = pytest.mark.parametrize("part", [SHAPE, POSTURE, slice(POSTURE.stop, None)], ids=["shape", "posture", "mounts"])


@PARTS
def test_the_gradient_is_the_slope_of_the_settled_cost(part):
    equations, direction, half_costs = half_costs_along(part, noise_m=0.005, nudge=1e-4)
    assert equations.gradient @ direction == pytest.approx((half_costs[1] - half_costs[-1]) / 2e-4, rel=1e-3)


@PARTS
def test_the_schur_complement_is_the_curvature_of_the_settled_cost(part):
    equations, direction, half_costs = half_costs_along(part, noise_m=0.0, nudge=1e-4)
    curvature = (half_costs[1] - 2 * half_costs[0] + half_costs[-1]) / 1e-4**2
    assert direction @ equations.hessian @ direction == pytest.approx(curvature, rel=1e-3)


def test_a_free_unknown_makes_up_for_one_that_is_pinned_at_its_bound():
    equations = NormalEquations(hessian=np.array([[2.0, 1.0], [1.0, 2.0]]), gradient=np.array([-6.0, -3.0]))
    assert_allclose(bounded_step(equations, np.zeros(2), np.full(2, 5.0)), [3.0, 0.0], atol=1e-12)
    assert_allclose(bounded_step(equations, np.array([4.0, 0.0]), np.full(2, 5.0)), [1.0, 1.0])
