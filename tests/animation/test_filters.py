from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

from livetrack import LivetrackError
from livetrack.animation.filters.settings import FILTERS, Filters
from livetrack.animation.staging import Stager, Staging
from livetrack.body.humanoid import BONE_INDEX, OPPOSITE, both_sides
from livetrack.pipeline.pipeline import PerformerPipeline
from livetrack.pipeline.solution import Solution
from livetrack.simulation.models import Model, Stage
from livetrack.simulation.stream import VirtualStream
from livetrack.simulation.trackers import track
from livetrack.tracking.roles import LAYOUTS
from testkit.jitter import jitter_and_lag
from tests.support import copied, demo, demo_motion, held_pose, positions_of, solve_all, wear, with_noise

TRUTH = demo_motion().world_poses()[0]


def only(name, **values):
    return Filters().changed(name, True, values)


def solved(frames, filters, calibration=None):
    return [step.solution for step in map(PerformerPipeline(calibration or demo()[0], filters=filters).step, frames)]


def held(turns, roles=LAYOUTS[6]):
    motion = held_pose(turns, seconds=0.5)
    calibration = wear(motion.skeleton, roles)
    return motion, calibration, track(motion, calibration.mounts)


def test_by_default_and_once_switched_off_again_nothing_changes():
    calibration, frames = demo()
    pipeline = PerformerPipeline(calibration, filters=Filters(frozenset(FILTERS)))
    pipeline.use_filters(Filters())
    assert_array_equal(
        positions_of(pipeline.step(frame).solution for frame in frames[:400]),
        positions_of(solve_all(frames[:400], calibration)),
    )


def test_a_limb_with_a_faulty_device_is_smoothed_and_the_others_are_not():
    frames = copied(demo()[1][:600])
    for index in range(300, 420):
        frames[index].samples["status"][1] = index % 20 < 10
        frames[index].positions[1] += 0.005 * (-1) ** index  # more would tug at the trunk, which is not smoothed
    plain, weak = (positions_of(solved(frames, filters)) for filters in (Filters(), only("weak_limbs")))
    shake = [
        np.linalg.norm(np.diff(each[310:420, BONE_INDEX["LeftHand"]], 2, axis=0), axis=1).mean()
        for each in (plain, weak)
    ]
    assert shake[1] < 0.65 * shake[0]
    assert_allclose(weak[:, both_sides("Foot")], plain[:, both_sides("Foot")], atol=1e-9)
    assert_allclose(weak[[*range(300), *range(580, 600)]], plain[[*range(300), *range(580, 600)]], atol=1e-6)


def test_a_firm_torso_keeps_a_hand_out():
    motion, calibration, frames = held({"LeftUpperArm": (0, -40, -60), "LeftLowerArm": (0, -100, 0)})
    hand, chest = motion.world_poses()[0][0, [BONE_INDEX["LeftHand"], BONE_INDEX["Chest"]]]
    for frame in frames:
        frame.positions[1] += chest + np.array([0, 0, 0.04]) - hand
    distances = []
    for filters in (Filters().changed("torso", False), only("torso", firm=True), only("torso", firm=True, size=1.5)):
        at = solved(frames, filters, calibration)[-1].positions
        spine = np.linspace(at[0], at[BONE_INDEX["Neck"]], 200)
        distances.append(np.linalg.norm(spine - at[BONE_INDEX["LeftHand"]], axis=1).min())
    assert distances[0] < 0.05 and distances[1:] == pytest.approx([0.1, 0.15], abs=0.015)


def through(frames, *stages):
    return list(VirtualStream(Model("", (stages,)), 0).frames(frames))


def test_a_known_tilt_is_undone_and_an_unknown_one_is_learned():
    frames = through(demo()[1], Stage("tilt", {"degrees": 2, "towards_degrees": 10}))
    plain = positions_of(solved(demo()[1], Filters()))[-200:]
    tilted, told, learned = (
        np.linalg.norm(positions_of(solved(frames, filters))[-200:] - plain, axis=-1).mean()
        for filters in (Filters(), only("tilt", degrees=2, towards_degrees=10, learn=False), only("tilt"))
    )
    assert tilted > 0.03 and told < 0.002 and learned < 0.25 * tilted


@pytest.mark.parametrize("height_m", [-1.4, 0.06])
def test_the_floor_is_found_and_a_jump_does_not_move_it(height_m):
    frames, jump = copied(demo()[1][:900]), np.zeros(900)
    jump[700:745] = 0.3 * np.sin(np.linspace(0, np.pi, 45))
    for frame, above in zip(frames, jump, strict=True):
        frame.positions[:, 1] += height_m + above
    for filters in (only("floor"), only("floor", height_m=height_m, learn=False)):
        heights = positions_of(solved(frames, filters))[:, 0, 1] - TRUTH[:900, 0, 1]
        assert_allclose(heights[330:], jump[330:], atol=0.012)


def test_a_known_floor_is_not_taken_off_twice():
    frames = copied(demo()[1][:300])
    for frame in frames:
        frame.positions[:, 1] += 0.5
    solutions = solved(frames, only("floor", height_m=0.5, learn=False), replace(demo()[0], floor_y=0.54))
    assert solutions[-1].positions[0, 1] == pytest.approx(TRUTH[299, 0, 1], abs=0.005)


def test_mirroring_swaps_the_sides():
    stager, solution = Stager(Staging()), solve_all(demo()[1][:1250], demo()[0])[-1]
    stager.follow(only("mirror"))
    mirrored = Solution.from_local(0, stager.show(0, solution.local_poses)[0]).positions
    assert_allclose(mirrored, solution.positions[list(OPPOSITE)] * (-1, 1, 1), atol=1e-9)
    assert abs(mirrored - solution.positions).max() > 0.3


def test_cones_limit_only_what_is_outside_them():
    _, calibration, frames = held(
        {"LeftHand": (0, 0, -60), "RightHand": (0, 0, 20)}, (*LAYOUTS[10], "left_wrist", "right_wrist")
    )
    plain, limited = (
        solved(frames, filters, calibration)[-1].local_poses[both_sides("Hand"), 3:]
        for filters in (Filters(), only("cones", wrist=30))
    )
    bends = [np.degrees(np.arccos(abs(Rotation.from_quat(each).apply([1, 0, 0])[:, 0]))) for each in (plain, limited)]
    assert bends[0][0] > 50 and bends[1] == pytest.approx([30, bends[0][1]], abs=1e-6)


@pytest.mark.slow
def test_heavier_smoothing_has_less_jitter_and_more_lag_at_any_rate():
    results = np.array(
        [[jitter_and_lag(Filters().smoothed(name), hz) for name in ("off", "light", "heavy")] for hz in (90, 250)]
    )
    assert (np.diff(results[..., 0], axis=1) < 0).all() and (np.diff(results[..., 1], axis=1) > 0).all()
    assert results[0, 2, 1] == pytest.approx(results[1, 2, 1], rel=0.25)


@pytest.mark.parametrize("name", ["positions", "rotations"])
def test_each_smoother_works_alone_and_prediction_takes_lag_away(name):
    plain, smoothed, predicted = (
        jitter_and_lag(filters, 90) for filters in (Filters(), only(name), only(name, prediction_ms=15))
    )
    assert smoothed[0] < plain[0] and predicted[1] < smoothed[1] - 2
    still, kept = with_noise(demo()[1][:110], metres=0.001), slice(0, 3) if name == "positions" else slice(3, 6)
    rough, smooth = (
        np.diff([s.local_poses[:, kept] for s in solved(still, f)][20:], axis=0).std() for f in (Filters(), only(name))
    )
    assert smooth < 0.5 * rough


def test_smoothing_hides_no_fault_from_the_gate():
    frames = with_noise(demo()[1][:400])
    for frame in frames[300:330]:
        frame.positions[1], frame.rotations[1], frame.positions[2] = (
            frames[299].positions[1],
            frames[299].rotations[1],
            0,
        )
    pipeline = PerformerPipeline(
        demo()[0], filters=Filters().smoothed("heavy").changed("floor", True, {"height_m": 0.01})
    )
    health = [pipeline.step(frame).health for frame in frames]
    assert health[320].tolist() == [0, 6, 5, 0, 0, 0] and not health[399].any()


def test_bad_parameters_are_explained():
    with pytest.raises(LivetrackError, match="Did you mean 'mirror'"):
        only("miror")
    with pytest.raises(LivetrackError, match="from 0 to 2000"):
        only("positions", smoothing_ms=-1)
