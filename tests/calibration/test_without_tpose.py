from pathlib import Path

import numpy as np
import pytest

from livetrack import Pipeline, load_calibration
from livetrack.body.humanoid import both_sides
from livetrack.body.motion import Motion
from livetrack.formats.logs.tracker_csv import write_csv
from livetrack.formats.recordings import Recording
from livetrack.geometry.rotations import from_rotation_vector, multiply, rotate
from livetrack.offline.calibrate import NoCalibration, calibration_in
from livetrack.tracking.frame import Device, Frame, blank_samples
from livetrack.tracking.roles import GAIT_RIG, LAYOUTS
from testkit.legs import knee_flexion_deg
from testkit.worn_rig import calibrate, solve, worn_frames
from tests.support import bvh_positions, copied, demo, demo_motion, livetrack, shared


def unnamed(frames):
    return copied(frames, tuple(Device(device.serial) for device in frames[0].devices))


def roles_of(calibration):
    return {mount.device: mount.role for mount in calibration.mounts}


@pytest.mark.parametrize("treadmill", [False, True])
@pytest.mark.parametrize("roles", [GAIT_RIG, GAIT_RIG[:5], (*GAIT_RIG[:3], *GAIT_RIG[5:]), GAIT_RIG[1:]])
def test_a_gait_rig_finds_its_roles_and_knees_from_standing_and_steps(roles, treadmill):
    walk, facing = demo_motion(), from_rotation_vector(np.array([0.0, 2.0, 0.0]))
    hips, rotations = rotate(facing, walk.translations[:800, 0]), walk.local_rotations[:800].copy()
    rotations[:, 0] = multiply(facing, rotations[:, 0])
    motion = Motion.rigid(walk.skeleton, hips * (0, 1, 0) if treadmill else hips, rotations, 1 / 90)
    frames = worn_frames(motion, roles, seed=1)
    calibration = calibrate(unnamed(frames))
    assert roles_of(calibration) == {device.serial: device.role for device in frames[0].devices}
    solved = np.array([solution.local_poses[:, 3:] for solution in solve(frames, calibration)])
    assert np.sqrt(np.mean((knee_flexion_deg(solved) - knee_flexion_deg(rotations)) ** 2)) < 5


@pytest.mark.parametrize("roles", [LAYOUTS[6], LAYOUTS[6][1:], LAYOUTS[10]])
def test_a_full_rig_that_walks_before_its_tpose_is_no_gait_rig(roles):
    motion = demo_motion()
    order = [*[1070] * 90, *range(200, 800)]  # standing with hanging arms, then walking
    rotations = motion.local_rotations[order].copy()
    rotations[:90, both_sides("UpperArm", "LowerArm")] = motion.local_rotations[780, both_sides("UpperArm", "LowerArm")]
    frames = worn_frames(Motion(motion.skeleton, motion.translations[order], rotations, 1 / 90), roles, 0)
    pipeline = Pipeline()
    for frame in unnamed(frames):
        pipeline.step(frame)
    assert pipeline.calibration is None or {"left_hand", "right_hand"} <= set(pipeline.calibration.roles.values())


@pytest.mark.parametrize("named", [True, False])
def test_a_headset_and_controllers_need_no_tpose(named):
    frames = demo(LAYOUTS[3])[1][200:1250]
    write_csv(Path("in.csv"), frames if named else unnamed(frames))
    assert "head's height" in livetrack("solve", "in.csv", "-o", "out.bvh", "--fps", 90).stderr
    errors = np.linalg.norm(bvh_positions("out.bvh") - demo_motion().world_poses()[0][200:1250], axis=-1)
    assert errors[:, [5, *both_sides("Hand")]].mean() < 0.01 and errors.mean() < 0.1


@pytest.mark.parametrize(
    "roles", [("waist", "left_foot", "right_foot"), ("head", "left_foot", "right_foot"), ("waist",)]
)
def test_other_devices_are_not_taken_for_a_headset_and_controllers(roles):
    with pytest.raises(NoCalibration):
        write_csv(Path("in.csv"), unnamed(demo(roles)[1][250:700]))
        calibration_in(Recording(Path("in.csv")).frames(), "in.csv", print)


def test_a_headset_whose_controllers_are_still_off_is_no_gait_rig():
    assert not any(map(Pipeline().step, demo(("head", "waist", "left_foot", "right_foot"))[1][:800]))


def test_a_crouch_is_not_taken_for_standing():
    motion = demo_motion()
    order = [*[918] * 90, *range(918, 1010), *range(170, 700)]
    assert not any(
        map(
            Pipeline().step,
            worn_frames(
                Motion(motion.skeleton, motion.translations[order], motion.local_rotations[order], 1 / 90), GAIT_RIG, 0
            ),
        )
    )


def test_live_it_is_asked_for():
    write_csv(Path("in.csv"), demo(LAYOUTS[3])[1][200:500])
    replay = "run", "--source", "replay:in.csv", "--speed", 9
    assert "--no-tpose" in livetrack(*replay, code=2).stderr
    livetrack(*replay, "--no-tpose", "--record", "take")
    assert sorted(roles_of(load_calibration("take.mcap")).values()) == sorted(LAYOUTS[3])


@pytest.mark.slow
def test_a_real_game_session_solves_with_its_feet_on_the_floor():
    table = np.loadtxt(shared("data/vive/other-layouts/who_is_alyx_toolbox_sample.csv"), delimiter=",", skiprows=1)
    devices, frames = (Device("A"), Device("B"), Device("C")), []
    for time_ms, poses in zip(table[:, 0], table[:, 1:].reshape(-1, 3, 7), strict=True):
        samples = blank_samples(3)
        samples["time"], samples["status"] = time_ms / 1000, 0
        samples["position"], samples["rotation"] = poses[:, :3] / 100, poses[:, [4, 5, 6, 3]]
        frames.append(Frame(time_ms / 1000, devices, samples))
    write_csv(Path("alyx.csv"), frames)
    livetrack("calibrate", "alyx.csv", "-o", "me.json", "--no-fit")
    assert roles_of(load_calibration("me.json")) == {"A": "head", "B": "left_hand", "C": "right_hand"}
    assert "fault" not in livetrack("solve", "alyx.csv", "-o", "alyx.bvh").stderr
    lowest = bvh_positions("alyx.bvh")[:, both_sides("Toes"), 1].min(axis=1)
    assert lowest.min() > -0.02 and np.percentile(lowest, 95) < 0.06
