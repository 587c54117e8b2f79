import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

from livetrack import Pipeline
from livetrack.body.humanoid import BONE_INDEX, BONES, PARENTS, both_sides
from livetrack.body.motion import Motion
from livetrack.simulation.trackers import track
from livetrack.tracking.frame import Frame
from livetrack.tracking.roles import BONE_OF_ROLE, LAYOUTS
from tests.support import copied, demo, demo_motion, held_pose, positions_of, solve_all, wear


def mean_error(solutions, motion):
    return np.linalg.norm(positions_of(solutions) - motion.world_poses()[0], axis=-1).mean()


@pytest.mark.parametrize(("layout", "most_m"), [(3, 0.12), (5, 0.04), (6, 0.02), (10, 0.007), (11, 0.005)])
def test_it_recovers_the_demo(layout, most_m):
    calibration, frames = demo(LAYOUTS[layout])
    assert mean_error(solve_all(frames, calibration), demo_motion()) < most_m


def test_solutions_are_repeatable_rigid_and_stay_valid():
    calibration, frames = demo()
    pipeline = Pipeline(calibration)
    first = pipeline.step(frames[0])
    kept = first.positions.copy()
    solutions = [first, *map(pipeline.step, frames[1:300])]
    assert_array_equal(first.positions, kept)
    assert_array_equal(positions_of(solutions), positions_of(solve_all(frames[:300], calibration)))
    last, parents = solutions[-1], list(PARENTS[1:])
    bones = Rotation.from_quat(last.rotations[parents]).apply(calibration.body.offsets[1:].copy())
    assert_allclose(last.positions[1:], last.positions[parents] + bones, atol=1e-9)
    assert last.bones == BONES and last.rotations.shape == (22, 4)


def test_facing_and_place_make_no_difference():
    calibration, frames = demo()
    turn, shift = Rotation.from_rotvec([0, 2.9, 0]), np.array([3.0, 0.0, -2.0])
    turned = copied(frames[:400])
    for frame in turned:
        frame.samples["position"] = turn.apply(frame.positions) + shift
        frame.samples["rotation"] = (turn * Rotation.from_quat(frame.rotations)).as_quat()
    expected = positions_of(solve_all(frames[:400], calibration)) @ turn.as_matrix().T + shift
    assert_allclose(positions_of(solve_all(turned, calibration)), expected, atol=2e-3)


@pytest.mark.parametrize("axis", [(1, 0, 0), (0, 0, 1)])
@pytest.mark.parametrize("start", [0.0, np.pi])
def test_somersaults_and_cartwheels_are_followed(axis, start):
    still = held_pose({"LeftLowerLeg": (30, 0, 0)}, root=(0, 1, 0), seconds=3)
    rotations = still.local_rotations.copy()
    rotations[:, 0] = Rotation.from_rotvec(np.outer(start + np.linspace(0, 4 * np.pi, len(still)), axis)).as_quat()
    motion = Motion(still.skeleton, still.translations, rotations, still.frame_time_s)
    calibration = wear(motion.skeleton, LAYOUTS[6])
    assert mean_error(solve_all(track(motion, calibration.mounts), calibration), motion) < 0.025


@pytest.mark.parametrize("out_of_reach_m", [0.0, 0.1, 0.4])
def test_straight_and_overstretched_limbs_hold_still(out_of_reach_m):
    motion = held_pose(seconds=3, root=(0, 0.5, 0))
    calibration = wear(motion.skeleton, LAYOUTS[6])
    frames = track(motion, calibration.mounts)
    for frame in frames:
        frame.samples["position"][1:5] += out_of_reach_m * np.array([[1, 0, 0], [-1, 0, 0], [0, -1, 0], [0, -1, 0]])
    assert abs(np.diff(positions_of(solve_all(frames, calibration))[135:], axis=0)).max() < 2e-4


def hinge_bends(solution):
    """Of the knees and elbows, positive the right way."""
    vectors = Rotation.from_quat(solution.local_poses[:, 3:]).apply
    knees = -vectors([0, -1, 0])[both_sides("LowerLeg"), 2]
    return [
        *knees,
        vectors([1, 0, 0])[BONE_INDEX["LeftLowerArm"], 2],
        vectors([-1, 0, 0])[BONE_INDEX["RightLowerArm"], 2],
    ]


def test_knees_and_elbows_do_not_bend_backwards_even_when_the_trackers_do():
    backwards = {"LeftLowerLeg": (-40, 0, 0), "RightLowerLeg": (-40, 0, 0)}
    motion = held_pose(backwards | {"LeftLowerArm": (0, 40, 0), "RightLowerArm": (0, -40, 0)})
    calibration = wear(motion.skeleton, LAYOUTS[10])
    assert min(hinge_bends(solve_all(track(motion, calibration.mounts), calibration)[-1])) >= 0


@given(st.sets(st.sampled_from(sorted(BONE_OF_ROLE)), min_size=1))
def test_any_subset_of_roles_is_followed(roles):
    motion = demo_motion()
    part = Motion(motion.skeleton, motion.translations[200:290], motion.local_rotations[200:290], motion.frame_time_s)
    calibration, bones = wear(part.skeleton, sorted(roles)), [BONE_OF_ROLE[role] for role in roles]
    errors = positions_of(solve_all(track(part, calibration.mounts), calibration)) - part.world_poses()[0]
    assert np.linalg.norm(errors[:, bones], axis=-1).max() < 0.05
    assert np.linalg.norm(errors, axis=-1).mean() < 0.3


@pytest.mark.slow
@given(st.integers(0, 10**6))
def test_garbage_never_breaks_the_body(seed):
    rng, (calibration, frames) = np.random.default_rng(seed), demo()
    frames = copied(frames[200:260])
    for frame in frames[:40]:
        for field in ("position", "rotation"):
            junk = rng.choice([np.nan, np.inf, 0, 1e30, -1, 0.5, 300], frame.samples[field].shape)
            frame.samples[field] = np.where(rng.random((6, 1)) < 0.3, junk, frame.samples[field])
    for solution in solve_all(frames, calibration):
        assert np.isfinite(solution.positions).all() and min(hinge_bends(solution)) >= 0


def test_devices_are_known_by_serial_number_not_by_order():
    calibration, frames = demo()
    backwards = frames[0].devices[::-1]
    mixed = frames[:250] + [Frame(frame.time, backwards, frame.samples[::-1].copy()) for frame in frames[250:300]]
    assert_array_equal(positions_of(solve_all(mixed, calibration)), positions_of(solve_all(frames[:300], calibration)))
