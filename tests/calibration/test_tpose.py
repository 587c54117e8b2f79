from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from livetrack import Pipeline
from livetrack.body.humanoid import both_sides, stature_of
from livetrack.simulation.trackers import track
from livetrack.tracking.frame import Device, Frame, Status, blank_samples
from livetrack.tracking.roles import LAYOUTS
from testkit.held_rigs import finding_in
from tests.support import (
    REAL_RECORDINGS,
    copied,
    demo,
    demo_motion,
    held_pose,
    positions_of,
    real_recording,
    solve_all,
    wear,
    with_noise,
)

SLOPPY = {"LeftUpperArm": (0, -8, -12), "RightUpperArm": (0, 4, 6), "Head": (4, 3, 0)}
SLOPPY |= {"LeftUpperLeg": (0, 0, 4), "LeftFoot": (0, 0, -4)}
LIMBS = both_sides("UpperArm", "LowerArm", "Hand", "UpperLeg", "LowerLeg", "Foot")
ANKLES = (*LAYOUTS[3], "waist", "left_ankle", "right_ankle")


def strapped(body, roles, seed=0):
    """Trackers turned any way on their straps."""
    calibration = wear(body, roles)
    turns = Rotation.random(len(roles), random_state=seed).as_quat()
    pairs = zip(calibration.mounts, turns, strict=True)
    mounts = [mount if mount.role in LAYOUTS[3] else replace(mount, rotation=turn) for mount, turn in pairs]
    return replace(calibration, mounts=tuple(mounts))


def calibrate(frames):
    pipeline = Pipeline()
    for frame in frames:
        pipeline.step(frame)
    return pipeline.calibration


def roles_of(calibration):
    return {mount.device: mount.role for mount in calibration.mounts}


@pytest.mark.parametrize("roles", [*LAYOUTS.values(), ANKLES, LAYOUTS[6][1:]])
@pytest.mark.parametrize(("stature", "heading"), [(1.2, 0), (1.6, 100), (1.95, 180), (1.75, -65)])
def test_a_brief_sloppy_tpose_gives_the_body_and_mounts(roles, stature, heading):
    motion = held_pose(SLOPPY | {"Hips": (0, heading, 0)}, stature, root=(1.5, 0, -2))
    truth = strapped(motion.skeleton, roles)
    found = calibrate(with_noise(track(motion, truth.mounts)))
    assert roles_of(found) == roles_of(truth) and found.floor_y == 0
    assert abs(found.body.rest_positions - truth.body.rest_positions)[LIMBS].max() < (0.07 if "head" in roles else 0.09)
    true_mounts = {mount.role: mount for mount in truth.mounts}
    for mount in found.mounts:
        true = true_mounts[mount.role]
        assert np.linalg.norm(mount.position - true.position) < 0.08
        assert abs(mount.rotation @ true.rotation) > np.cos(np.radians(12) / 2)


@pytest.mark.parametrize(
    "turns",
    [
        {"LeftUpperArm": (0, 0, 45), "RightUpperArm": (0, 0, -45)},
        {"LeftUpperArm": (0, -50, 0), "RightUpperArm": (0, 50, 0)},
        {"LeftUpperArm": (0, 0, -80)},
        {"LeftLowerArm": (0, -100, 0), "RightLowerArm": (0, 100, 0)},
        {"LeftLowerArm": (0, -80, 0), "RightLowerArm": (0, 80, 0)},
        {"LeftUpperArm": (0, 0, -60), "RightUpperArm": (0, 0, 60)}
        | {"LeftLowerArm": (0, 0, 100), "RightLowerArm": (0, 0, -100)},
        {"Spine": (50, 0, 0)},
        {"LeftUpperLeg": (-70, 0, 0)},
    ],
)
@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("layout", [3, 6, 11])
def test_other_poses_do_not_calibrate_or_not_in_silence(turns, named, layout):
    if layout == 3 and "LeftUpperLeg" in turns:
        layout = 5  # the least that shows the legs
    motion = held_pose(turns, seconds=0.9)
    frames = track(motion, wear(motion.skeleton, LAYOUTS[layout]).mounts)
    finding = finding_in(frames if named else copied(frames, tuple(Device(d.serial) for d in frames[0].devices)))
    assert finding is None or (finding.is_casual and any("unusual" in remark for remark in finding.remarks))


@pytest.mark.parametrize("heights", [(0.02,), (0.75,), (0.02, 0.75)])
@pytest.mark.parametrize("count", [3, 6, 8])
def test_devices_lying_about_do_not_calibrate(heights, count):
    rng, devices = np.random.default_rng(count), tuple(Device(f"LHR-{k}") for k in range(count))
    for _ in range(40):
        samples = blank_samples(count)
        samples["status"], samples["position"] = 0, rng.uniform(-0.9, 0.9, (count, 3))
        samples["position"][:, 1] = rng.choice(heights, count)
        assert calibrate(Frame(time, devices, samples) for time in (0.0, 0.1, 0.2)) is None


def test_a_headset_left_on_the_desk_is_left_out():
    frames = copied(demo()[1][:40])
    for frame in frames:
        frame.samples["position"][0] = (1.5, 0.8, 1.0)
    assert sorted(roles_of(calibrate(frames)).values()) == sorted(LAYOUTS[6][1:])


def test_it_waits_for_a_hidden_foot():
    frames = copied(demo()[1][:90], tuple(Device(device.serial) for device in demo()[1][0].devices))
    for frame in frames[:45]:
        frame.samples["status"][3] = Status.OUT_OF_RANGE
    assert len(calibrate(frames).mounts) == 6


def test_arms_passing_through_a_tpose_do_not_calibrate():
    frames = []
    for index, angle in enumerate(np.linspace(-60, 60, 180)):
        motion = held_pose({"LeftUpperArm": (0, 0, angle), "RightUpperArm": (0, 0, -angle)}, seconds=0.01)
        frames.append(track(motion, wear(motion.skeleton, LAYOUTS[6]).mounts)[0])
        frames[-1].samples["time"] = index / 90
    assert calibrate(Frame(index / 90, frames[0].devices, frame.samples) for index, frame in enumerate(frames)) is None


@pytest.mark.parametrize("floor_y", [-2.3, -0.4, 1.0])
@pytest.mark.parametrize("roles", [LAYOUTS[6], LAYOUTS[6][1:], ANKLES])
def test_the_floor_is_found_without_a_room_set_up(floor_y, roles):
    frames = copied(demo(roles)[1][:300])
    for frame in frames:
        frame.samples["position"][:, 1] += floor_y
    calibration = calibrate(frames)
    slack_m = 0.08 if roles == ANKLES else 0.03  # a strap may be anywhere on a shin
    assert calibration.floor_y == pytest.approx(floor_y, abs=slack_m)
    errors = positions_of(solve_all(frames, calibration)) - demo_motion().world_poses()[0][:300]
    assert np.linalg.norm(errors, axis=-1).mean() < slack_m + 0.02


def test_a_later_tpose_changes_nothing():
    short, tall = (held_pose(stature_m=stature, seconds=2) for stature in (1.5, 1.9))
    frames = (
        track(short, wear(short.skeleton, LAYOUTS[6]).mounts)[:60]
        + track(tall, wear(tall.skeleton, LAYOUTS[6]).mounts)[60:]
    )
    pipeline = Pipeline()
    assert pipeline.step(frames[0]) is None
    for frame in frames[1:]:
        pipeline.step(frame)
    assert stature_of(pipeline.calibration.body) == pytest.approx(1.5, abs=0.02)


def test_swapped_controllers_are_put_right():
    truth, frames = demo()
    swap = {"left_hand": "right_hand", "right_hand": "left_hand"}
    devices = tuple(replace(device, role=swap.get(device.role, device.role)) for device in frames[0].devices)
    assert roles_of(calibrate(copied(frames[:40], devices))) == roles_of(truth)


@pytest.mark.parametrize("roles", [*LAYOUTS.values(), ANKLES, (*LAYOUTS[6], "left_wrist", "right_wrist")])
@pytest.mark.parametrize("heading", [0, 130, -100])
def test_roles_are_worked_out_among_spare_devices(roles, heading):
    motion = held_pose(SLOPPY | {"Hips": (0, heading, 0)})
    truth = strapped(motion.skeleton, roles, seed=heading % 7)
    spares = [(2.0, 2.2, 2.0), (-2.0, 2.2, -2.0), (1.5, 0.75, 0.2), (1.5, 0.75, -1.2), (-0.7, 0.02, 0.6)]
    devices = tuple(Device(serial) for serial in [*(f"spare-{k}" for k in range(5)), *roles_of(truth)])
    frames = []
    for frame in track(motion, truth.mounts):
        lying = frame.samples[[0] * 5]
        lying["position"] = spares
        frames.append(Frame(frame.time, devices, np.concatenate([lying, frame.samples])))
    assert roles_of(calibrate(frames)) == roles_of(truth)


@pytest.mark.parametrize("name", REAL_RECORDINGS)
def test_real_tposes_give_the_roles_and_one_stature(name):
    frames = real_recording(name)[:100]
    found = calibrate(copied(frames, tuple(Device(device.serial) for device in frames[0].devices)))
    assert roles_of(found) == {device.serial: device.role for device in frames[0].devices}
    assert 1.72 < stature_of(found.body) < 1.80 and found.floor_y == 0
