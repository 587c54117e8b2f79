"""livetrack.ik, against NumPy, SciPy and each other."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.spatial.transform import Rotation

from livetrack import LivetrackError, ik
from livetrack.body.skeleton import Skeleton
from livetrack.evaluation.scores import Choice
from livetrack.evaluation.virtual_rig import VirtualRig
from livetrack.simulation.layouts import PRESETS
from livetrack.simulation.models import Model
from tests.support import walk

METHODS = [ik.PseudoInverse(), ik.DampedLeastSquares()]
FIXED = ik.Control(travel=0.0)


def arm(*bends):
    """Links of 0.3 m along X, bent about Z."""
    count = len(bends) + 1
    offsets = np.array([(0.0, 0.0, 0.0), *[(0.3, 0.0, 0.0)] * len(bends)])
    skeleton = Skeleton(tuple("abcdef"[:count]), tuple(range(-1, count - 1)), offsets)
    return ik.Pose(skeleton, offsets, Rotation.from_rotvec(np.outer([*bends, 0.0], (0, 0, 1))).as_quat())


def turns(before, after):
    return (Rotation.from_quat(after.local_rotations) * Rotation.from_quat(before.local_rotations).inv()).magnitude()


def test_the_steps_are_the_textbook_ones():
    rng = np.random.default_rng(0)
    jacobian, error = rng.normal(size=(6, 15)), rng.normal(size=6)
    jacobian[5] = jacobian[4]
    assert_allclose(ik.PseudoInverse().step(jacobian, error), np.linalg.pinv(jacobian) @ error)
    damped = jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + 0.09 * np.eye(6), error)
    assert_allclose(ik.DampedLeastSquares(damping=0.3).step(jacobian, error), damped)


def test_near_a_singularity_only_the_damped_step_stays_bounded():
    def steps(bend):
        sine, cosine = np.sin(bend), np.cos(bend)
        jacobian, outwards = 0.3 * np.array([[-sine, -sine], [1 + cosine, cosine]]), np.array([0.01, 0.0])
        return [np.linalg.norm(method.step(jacobian, outwards)) for method in METHODS]

    plain, damped = np.transpose([steps(bend) for bend in (1.5, 1e-1, 1e-2, 1e-4)])
    assert damped[0] == pytest.approx(plain[0], rel=0.08)
    assert plain[3] == pytest.approx(100 * plain[2], rel=0.01) and plain[3] > 500
    assert damped.max() <= 0.01 / (2 * 0.05)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("bend", [0.5, 1e-3])
def test_both_reach_what_can_be_reached(method, bend):
    near = ik.solve(arm(0.0, bend), [ik.Goal("c", (0.4, 0.1, 0.1))], method, FIXED)
    assert_allclose(near.world_poses()[0][2], (0.4, 0.1, 0.1), atol=1e-4)


@pytest.mark.parametrize("bend", [0.5, 1e-3])
def test_only_damping_points_a_straight_arm_at_what_is_out_of_reach(bend):
    plain, damped = (ik.solve(arm(0.0, bend), [ik.Goal("c", (0, 3, 4))], m, FIXED).world_poses()[0][2] for m in METHODS)
    assert_allclose(damped, (0.0, 0.36, 0.48), atol=0.01)
    assert 0.1 < np.linalg.norm(plain - damped) < np.linalg.norm((0.6, 0, 0) - damped)


@pytest.mark.parametrize("method", METHODS)
def test_several_goals_of_each_kind_are_met_at_once(method):
    start, other = walk().pose(0), walk().pose(70)
    (positions, rotations), index = other.world_poses(), start.skeleton.index
    wanted = {"LeftHand": (True, False), "RightFoot": (True, True), "Head": (False, True), "Neck": (True, False)}
    goals = [
        ik.Goal(n, positions[index(n)] if p else None, rotations[index(n)] if r else None)
        for n, (p, r) in wanted.items()
    ]
    got_positions, got_rotations = ik.solve(start, goals, method).world_poses()
    for name, (by_position, by_rotation) in wanted.items():
        assert not by_position or np.linalg.norm(got_positions[index(name)] - positions[index(name)]) < 1e-3
        assert not by_rotation or abs(got_rotations[index(name)] @ rotations[index(name)]) > 1 - 1e-6


@pytest.mark.parametrize("method", METHODS)
def test_weights_share_out_the_work_and_a_lock_refuses_it(method):
    start = arm(0.3, 0.5, 0.5, 0.5)
    goals = [ik.Goal("e", start.world_poses()[0][4] + (-0.03, 0.02, 0.0))]
    even, light, locked = (
        turns(start, ik.solve(start, goals, method, ik.Control(travel=0.0, **more)))
        for more in ({}, {"weights": {"b": 0.1}}, {"locked": ["b"]})
    )
    assert 0 < light[1] < 0.3 * even[1] and locked[1] < 1e-12 and locked[0] > 0


@pytest.mark.parametrize("method", METHODS)
def test_the_preferred_pose_is_pursued_as_far_as_the_goal_allows(method):
    start, liked, place = arm(0.0, 0.9, 0.2, 0.7), np.array([0.0, 0.2, 1.0, 0.1]), (0.6, 0.7, 0.0)
    solved = ik.solve(start, [ik.Goal("e", place)], method, ik.Control(travel=0.0, preferred=arm(*liked)))
    best = minimize(
        lambda bends: ((bends - liked)[1:] ** 2).sum(),
        [0.0, 0.9, 0.2, 0.7],
        constraints={"type": "eq", "fun": lambda bends: (arm(*bends).world_poses()[0][4] - place)[:2]},
    )
    assert_allclose(solved.world_poses()[0][4], place, atol=2e-4)
    assert_allclose(Rotation.from_quat(solved.local_rotations).as_rotvec()[:4, 2], best.x, atol=0.01)


@pytest.mark.parametrize(
    ("attempt", "complaint"),
    [
        (lambda: ik.solve(arm(0.0), [ik.Goal("z", (0, 0, 0))]), "Unknown joint"),
        (lambda: ik.solve(arm(0.0), [ik.Goal("b", (0, np.nan, 0))]), "Give x, y, z"),
        (lambda: ik.solve(arm(0.0), [], control=ik.Control(preferred=arm(0.0, 0.0))), "other joints"),
        (lambda: ik.Control({"a": -1.0}), "negative"),
        (lambda: ik.DampedLeastSquares(damping=0.0), "positive"),
    ],
)
def test_mistakes_are_named(attempt, complaint):
    with pytest.raises(LivetrackError, match=complaint):
        attempt()


@pytest.mark.parametrize(
    ("solver", "values", "calibration", "most_m"),
    [
        ("pseudo_inverse", {}, "true", 0.02),
        ("damped", {"damping": 0.02, "weights": "Spine=0.3", "locked": "LeftToes, RightToes"}, "true", 0.02),
        ("live", {}, "tpose", 0.05),
        ("live", {}, "fit", 0.05),
    ],
)
@pytest.mark.slow
def test_a_study_can_choose_them_and_its_calibration(solver, values, calibration, most_m):
    clip, choice = walk(240, 300), Choice("solver", solver, solver, values)
    solved = VirtualRig(PRESETS["11"], Model("ideal"), choice, 0, calibration).capture(clip, print)
    assert np.linalg.norm(solved.world_poses()[0] - clip.world_poses()[0], axis=-1).mean() < most_m
