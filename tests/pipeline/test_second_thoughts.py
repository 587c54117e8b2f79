from pathlib import Path

import numpy as np
import pytest

from livetrack import Pipeline, load_calibration
from livetrack.body.humanoid import both_sides
from livetrack.body.motion import Motion
from livetrack.calibration.pose.watch import PoseWatch
from livetrack.formats.logs.tracker_csv import write_csv
from livetrack.geometry.rotations import from_rotation_vector, multiply
from livetrack.offline.calibrate import calibration_in
from livetrack.pipeline.pipeline import PerformerPipeline
from livetrack.pipeline.result import Calibrated
from livetrack.pipeline.second_thoughts import T_POSE_WELCOME_S
from livetrack.simulation.population.holding import T_POSE
from livetrack.simulation.trackers import track
from livetrack.tracking.frame import Device
from livetrack.tracking.roles import LAYOUTS
from testkit.shifts import displaced
from testkit.worn_rig import HOLD_S, worn_anyhow
from tests.support import bvh_positions, copied, held_pose, livetrack, walk, wear

DOWN = {"LeftUpperArm": (0, 0, -80), "RightUpperArm": (0, 0, 80)}
ONE_ARM_UP = {"LeftUpperArm": (0, 0, 60), "RightUpperArm": (0, 0, 80)}
A_POSE = {"LeftUpperArm": (0, 0, -45), "RightUpperArm": (0, 0, 45)}


def calibrations(frames):
    """Each calibration that a pipeline puts in force, with the time."""
    pipeline = PerformerPipeline(watch=PoseWatch())
    results = list(map(pipeline.step, frames))
    return [(r.frame.time, e) for r in results for e in r.events if isinstance(e, Calibrated)], pipeline


def without_clues(seed):
    """A walk in unnamed trackers alone, whose head's looks like a headset that faces backwards."""
    worn = worn_anyhow(walk(), LAYOUTS[6], seed, T_POSE)
    frames = copied(worn.frames, tuple(Device(device.serial) for device in worn.frames[0].devices))
    head = worn.truth.mounts[0].rotation * (-1, -1, -1, 1)
    spins = from_rotation_vector(np.random.default_rng(seed).normal(size=(2, 3)) * 3)
    for frame in frames:
        frame.samples["rotation"][:3] = multiply(frame.rotations[:3], [head, *spins])
    return worn, frames


@pytest.mark.slow
def test_the_first_movement_settles_the_facing():
    turned_round = 0
    for seed in range(12):
        worn, frames = without_clues(seed)
        found, pipeline = calibrations(frames)
        assert found[0][0] < HOLD_S, "a body is solved while the pose is still held"
        assert not pipeline.is_facing_open
        assert {pipeline.calibration.roles[m.device] for m in worn.truth.mounts[1:2]} == {"left_hand"}, seed
        if len(found) > 1:
            turned_round += 1
            assert "other way" in found[1][1].remarks[0]
    assert turned_round >= 2


def test_a_run_that_is_turned_round_writes_one_take_that_faces_the_right_way():
    worn, frames = next(each for each in map(without_clues, range(12)) if len(calibrations(each[1])[0]) > 1)
    write_csv(Path("in.csv"), frames)
    livetrack("run", "--source", "replay:in.csv", "--speed", 9, "--record", "take", "--fps", 90)
    livetrack("solve", "in.csv", "-o", "solved.bvh", "--fps", 90)
    assert sorted(path.name for path in Path().glob("take*")) == ["take.bvh", "take.mcap"]
    assert load_calibration("take.mcap").roles[worn.truth.mounts[1].device] == "left_hand"
    for name in ("take.bvh", "solved.bvh"):
        errors = bvh_positions(name)[-50:] - worn.motion.world_poses()[0][-50:]
        assert np.linalg.norm(errors[:, both_sides("LowerLeg", "LowerArm")], axis=-1).mean() < 0.1


def one_after_another(*poses):
    motions = [held_pose(turns, seconds=seconds) for turns, seconds in poses]
    rotations = np.concatenate([motion.local_rotations for motion in motions])
    body = motions[0].skeleton
    # A second's blur makes the changes gradual.
    rotations = np.array([rotations[max(at - 45, 0) : at + 45].mean(axis=0) for at in range(len(rotations))])
    rotations /= np.linalg.norm(rotations, axis=-1, keepdims=True)
    motion = Motion.rigid(body, np.tile(body.offsets[0], (len(rotations), 1)), rotations, 1 / 90)
    return track(motion, wear(body, LAYOUTS[6]).mounts)


@pytest.mark.parametrize(
    ("before", "count"),
    [
        ([(DOWN, 2)], 2),
        ([(DOWN, T_POSE_WELCOME_S + 3)], 2),
        ([(DOWN, 2), (ONE_ARM_UP, T_POSE_WELCOME_S + 3)], 1),
        ([(A_POSE, 2)], 1),
        ([({}, 2)], 1),
    ],
)
def test_only_a_casual_pose_gives_way_to_a_tpose_and_only_soon_after_it_is_left(before, count):
    found, pipeline = calibrations(one_after_another(*before, ({}, 2), (DOWN, 2), ({}, 2)))
    assert len(found) == count and found[0][0] < 1 and pipeline.is_settled
    assert found[0][1].is_casual == (before[0][0] is DOWN)


def test_a_recording_is_calibrated_from_its_tpose_however_late():
    late = one_after_another((DOWN, 2), (ONE_ARM_UP, T_POSE_WELCOME_S + 3), ({}, 2))
    casual = calibrations(late)[0][0][1].calibration
    proper = calibrations(one_after_another(({}, 2)))[0][0][1].calibration
    found = calibration_in(late, "the take", print)
    assert (
        abs(found.body.offsets - proper.body.offsets).max() < 0.5 * abs(casual.body.offsets - proper.body.offsets).max()
    )


def test_a_recording_is_solved_in_the_space_of_its_late_tpose():
    late = one_after_another((DOWN, 2), (ONE_ARM_UP, T_POSE_WELCOME_S + 3), ({}, 2))[::3]
    write_csv(Path("in.csv"), displaced(late, range(6), 0.0, (0.8, 0.0, 0.0), end_s=5.0))
    livetrack("solve", "in.csv", "-o", "out.bvh")
    np.testing.assert_allclose(bvh_positions("out.bvh")[[0, -1], 0, 0], 0.0, atol=0.05)


@pytest.mark.parametrize("then", [({}, 2), (ONE_ARM_UP, 2)])
def test_a_run_that_begins_with_a_wait_is_one_take_with_the_calibration_that_it_ends_with(then):
    frames = one_after_another((DOWN, 2), then)
    write_csv(Path("in.csv"), frames)
    run = livetrack(
        "run", "--source", "replay:in.csv", "--speed", 9, "--record", "take", "--save-calibration", "a.json"
    )
    assert "takes its place" in run.stdout + run.stderr
    assert sorted(path.name for path in Path().glob("take*")) == ["take.bvh", "take.mcap"]
    last = calibrations(frames)[0][-1][1].calibration
    for name in ("a.json", "take.mcap"):
        np.testing.assert_allclose(load_calibration(name).body.offsets, last.body.offsets, atol=0.002)
    if then[0]:
        assert len(bvh_positions("take.bvh")) > 3 * 60, "what was solved while a T-pose was welcome is kept"


def test_a_program_can_tell_when_the_calibration_will_stay():
    pipeline = Pipeline()
    states = [
        (pipeline.step(frame) is not None, pipeline.is_settled) for frame in one_after_another((DOWN, 2), ({}, 2))
    ]
    assert list(dict.fromkeys(states)) == [(False, False), (True, False), (True, True)]


def test_a_profile_begins_with_the_tpose_that_follows_a_wait():
    write_csv(Path("in.csv"), one_after_another((DOWN, 2), ({}, 2)))
    replay = "run", "--source", "replay:in.csv", "--speed", 9
    first = livetrack(*replay, "--profile", "Ana", "--save-calibration", "a.json")
    assert "not that of" not in first.stderr + first.stdout
    livetrack("calibrate", "in.csv", "--no-fit", "--profile", "Ana", "-o", "b.json")
    in_run, next_day = (load_calibration(name).body.offsets for name in ("a.json", "b.json"))
    np.testing.assert_allclose(next_day, in_run, atol=1e-6)
