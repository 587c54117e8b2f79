"""The body fit's equations, against finite differences and against the probability that they are said to model."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from livetrack.body.shape import SHAPE_NAMES
from livetrack.calibration.fit.combining import combined
from livetrack.calibration.fit.equations import NormalEquations, bounded_step
from livetrack.calibration.fit.mixture import mirror_matrix
from livetrack.calibration.fit.posed import PER_MOUNT, POSE_SIZE, Posed
from livetrack.calibration.fit.skin import Skin
from livetrack.calibration.fit.straps import Pair, unmoved
from livetrack.calibration.fit.unknowns import SHAPE, Unknowns
from livetrack.calibration.fit.weighing import novelty_weights
from livetrack.calibration.same_person import known_body_of
from livetrack.pipeline.glimpses import collect_glimpses
from livetrack.tracking.roles import LAYOUTS
from tests.support import demo

NUDGE = 1e-7
NO_SKIN = np.zeros((10, PER_MOUNT))


@pytest.fixture
def start():
    return demo(LAYOUTS[10])[0]


@pytest.fixture
def posed(start):
    """Some glimpses of the demo, in poses that miss their devices."""
    posed = Posed(collect_glimpses(demo(LAYOUTS[10])[1][:450], start)[::4], start)
    posed.move(np.random.default_rng(0).normal(0, 0.03, (len(posed.angles), POSE_SIZE)))
    return posed


def test_the_derivative_by_the_pose(posed):
    residuals, by_pose = posed.linearize()
    direction = np.random.default_rng(1).normal(size=(len(residuals), POSE_SIZE))
    slopes = (posed.nudged(NUDGE * direction).linearize().residuals - residuals) / NUDGE
    assert_allclose((by_pose @ direction[..., None])[..., 0], slopes, atol=0.02)


def test_the_derivative_by_the_shape(start, posed):
    residuals, _ = posed.linearize()
    direction = np.random.default_rng(1).normal(size=len(SHAPE_NAMES))
    expected = posed.by_shape() @ direction
    unknowns = Unknowns([start], known_body_of(start), keep_body=False)
    unknowns.values[SHAPE] = NUDGE * direction
    posed.wear(unknowns.calibration(0), NO_SKIN)
    assert_allclose(expected, (posed.linearize().residuals - residuals) / NUDGE, atol=0.02)


def test_the_derivative_by_the_mounts(start, posed):
    residuals, _ = posed.linearize()
    direction = np.random.default_rng(1).normal(size=NO_SKIN.shape)
    expected = (posed.by_own_mount() @ direction[..., None]).reshape(len(residuals), -1)
    posed.wear(start, NUDGE * direction)
    assert_allclose(expected, (posed.linearize().residuals - residuals)[:, posed.device_rows] / NUDGE, atol=0.02)


@pytest.mark.parametrize("place", ["knee", "ankle"])
def test_mirrored_poses_move_the_skin_in_mirrored_ways(place):
    roles = [f"left_{place}", f"right_{place}"]
    skin = Skin(roles)
    rng = np.random.default_rng(0)
    angles = rng.normal(size=(22, 3))
    mirrored = np.vstack([np.zeros(3), (mirror_matrix()[:63, :63] @ angles[1:].ravel()).reshape(-1, 3)])
    moved = skin.movements(roles, np.array([angles, mirrored])) @ np.append(
        np.tile(rng.normal(size=skin.size // 2 - 1), 2), [1.0, 1.0]
    )
    assert_allclose(moved[0, 0], moved[1, 1] * (-1, 1, 1, 1, -1, -1))


def test_a_pose_counts_once_however_often_it_comes():
    figures_m = np.random.default_rng(0).normal(0, 0.3, (2, 22, 3))
    once, *often = novelty_weights(figures_m[[0, *[1] * 9]])
    assert sum(often) == pytest.approx(once)


def test_only_the_strap_that_disagrees_is_taken_to_have_moved():
    pairs = [Pair(0, 3), Pair(1, 4), Pair(2, 5)]
    differences = np.random.default_rng(0).normal(0, 0.01, 18)
    assert unmoved(pairs, differences, 0.01**2 * np.eye(18)) == pairs
    differences[7] += 0.06
    assert unmoved(pairs, differences, 0.01**2 * np.eye(18)) == pairs[::2]


def test_chained_estimates_with_a_lasting_error_are_averaged_and_stay_honest():
    rng = np.random.default_rng(0)
    covariance = np.array([[1.0, 0.6], [0.6, 2.0]])
    errors = []
    for _ in range(150):
        lasting = rng.multivariate_normal([0, 0], 0.7 * covariance)
        takes = lasting + rng.multivariate_normal([0, 0], 0.3 * covariance, 8)
        known = takes[0], covariance
        for take in takes[1:]:
            known = combined(*known, take, covariance)
        assert_allclose(known[0], takes.mean(axis=0))
        errors.append(known[0])
    assert_allclose(np.cov(np.transpose(errors)), known[1], atol=0.25)


def test_poor_takes_do_not_wear_away_a_body_that_is_well_known():
    known = np.zeros(2), np.diag([0.1, 4.0])
    for _ in range(50):
        known = combined(*known, np.ones(2), np.eye(2))
    assert_allclose(known[0], [0.0, 1.0], atol=0.01)
    assert known[1][0, 0] == pytest.approx(0.1)


def test_a_free_unknown_makes_up_for_one_that_is_pinned_at_its_bound():
    equations = NormalEquations(hessian=np.array([[2.0, 1.0], [1.0, 2.0]]), gradient=np.array([-6.0, -3.0]))
    assert_allclose(bounded_step(equations, np.full(2, -5.0), np.full(2, 5.0)), [3.0, 0.0], atol=1e-12)
    assert_allclose(bounded_step(equations, np.array([-9.0, -5.0]), np.array([1.0, 5.0])), [1.0, 1.0])
