"""A hand that goes from one serial number to another."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack import Device, Frame, load_calibration, read_frames, save_calibration
from livetrack.body.humanoid import BONE_INDEX
from livetrack.formats.logs.tracker_csv import write_csv
from livetrack.pipeline.pipeline import PerformerPipeline
from livetrack.simulation.trackers import track
from livetrack.tracking.faults import FaultBegan
from livetrack.tracking.frame import Status
from livetrack.tracking.grips import grip_of
from livetrack.tracking.handover import HandedOver
from livetrack.tracking.mount import Mount
from livetrack.tracking.placement import usual_mount
from livetrack.tracking.roles import parse_roles
from livetrack.tracking.selection import RoleOverride
from tests.standin import runtime
from tests.support import bvh_positions, demo, livetrack, walk

HAND = BONE_INDEX["LeftHand"]
WAND = 1  # its slot
BARE_HAND = Device("VRLINKQ_Hand_Left", "left_hand", "controller", "", "svl_hand_interaction_augmented")
UNKNOWN = Device("GLOVE", "left_hand", "controller")
ODD_MOUNT = Mount("GLOVE", "left_hand", [0.02, 0.05, -0.04], Rotation.from_rotvec([0.9, -0.5, 1.2]).as_quat())
STEPS = slice(240, 640)


def with_second(device, mount, wand_is_off, second_is_on, steps=STEPS):
    """Return the calibration, the true frames, and those with a second device, which is listed once it has been on."""
    calibration, frames = demo()
    seconds = track(walk(steps.start, steps.stop), [mount])
    devices = (*frames[0].devices, device)
    changed = []
    for index, (frame, second) in enumerate(zip(frames[steps], seconds, strict=True)):
        samples = np.concatenate([frame.samples, second.samples])
        samples["time"] = frame.time
        samples["status"][WAND] = Status.DISCONNECTED if index in wand_is_off else Status.OK
        samples["status"][-1] = Status.OK if index in second_is_on else Status.DISCONNECTED
        is_listed = index >= min(second_is_on)
        changed.append(Frame(frame.time, devices, samples) if is_listed else frame.with_samples(samples[:-1]))
    return calibration, frames[steps], changed


def solve(calibration, frames):
    return list(map(PerformerPipeline(calibration).step, frames))


def misses(results, calibration, true):
    """Return how far the hand is in each frame from where the wand alone would have had it, in cm and degrees."""
    got, wanted = (
        np.array([result.solution.world_poses[HAND] for result in each]) for each in (results, solve(calibration, true))
    )
    turns = Rotation.from_quat(got[:, 3:]).inv() * Rotation.from_quat(wanted[:, 3:])
    return 100 * np.linalg.norm(got[:, :3] - wanted[:, :3], axis=1), np.degrees(turns.magnitude())


def events_of(results, kind):
    return [event for result in results for event in result.events if isinstance(event, kind)]


def usual_bare_hand():
    return usual_mount(BARE_HAND.serial, "left_hand", demo()[0].body, grip_of(BARE_HAND))


@pytest.mark.parametrize("second_from", [100, 80])
def test_a_mount_is_measured_where_a_moving_hand_changes_over_and_nothing_is_a_fault(second_from):
    calibration, true, frames = with_second(UNKNOWN, ODD_MOUNT, range(100, 300), range(second_from, 300))
    results = solve(calibration, frames)
    cm, degrees = misses(results, calibration, true)
    assert cm.max() < 0.3 and degrees.max() < 1.0
    assert events_of(results, object) == [
        HandedOver("left_hand", "GLOVE", is_guessed=False),
        HandedOver("left_hand", "SIM-left_hand", is_guessed=False),
    ]


def test_after_a_gap_hand_tracking_has_the_mount_of_its_type():
    calibration, true, frames = with_second(BARE_HAND, usual_bare_hand(), range(100, 400), range(200, 400))
    results = solve(calibration, frames)
    cm, degrees = misses(results, calibration, true)
    assert cm[260:].max() < 0.5 and degrees[260:].max() < 2.0
    (handover,) = events_of(results, HandedOver)
    assert "calibrate with it" in handover.describe()


def test_a_controller_that_is_put_down_and_stays_tracked_gives_way_and_does_not_come_back_by_itself():
    is_on = [*range(130, 340), *range(360, 400)]
    calibration, true, frames = with_second(BARE_HAND, usual_bare_hand(), (), is_on)
    for frame in frames[100:]:
        frame.poses[WAND] = frames[100].poses[WAND]
    results = solve(calibration, frames)
    assert misses(results, calibration, true)[0][260:340].max() < 0.5
    assert [event.serial for event in events_of(results, HandedOver)] == [BARE_HAND.serial]
    assert results[350].health[WAND] == Status.DISCONNECTED


@pytest.mark.parametrize("whose", ["a spare on a table", "a partner's", "a far stranger's"])
def test_another_controller_does_not_take_a_hand_that_is_briefly_lost(whose):
    is_on = range(200, 400) if whose == "a far stranger's" else range(400)
    calibration, _, frames = with_second(UNKNOWN, ODD_MOUNT, range(200, 230), is_on)
    lying = frames[200].poses[-1].copy()
    for frame in frames[is_on.start :]:
        if whose == "a spare on a table":
            frame.poses[-1] = lying
        frame.positions[-1, 1] += 3.0 if whose == "a far stranger's" else 0.6
    results = solve(calibration, frames)
    assert not events_of(results, HandedOver) and results[210].health[WAND] == Status.DISCONNECTED
    assert (UNKNOWN in results[-1].frame.devices) == (whose != "a spare on a table")


def test_in_a_log_a_partners_controller_that_stirs_only_at_a_dropout_is_neither_hidden_nor_used():
    partners = replace(UNKNOWN, kind="")
    calibration, _, frames = with_second(partners, ODD_MOUNT, range(200, 230), range(400))
    waiting = frames[200].poses[-1].copy()
    for index, frame in enumerate(frames):
        if index < 200:
            frame.poses[-1] = waiting
        frame.positions[-1, 1] += 0.6
    results = solve(calibration, frames)
    assert not events_of(results, HandedOver) and results[220].health[WAND] == Status.DISCONNECTED
    assert all(partners in result.frame.devices for result in results)


@pytest.mark.parametrize("is_put_down", [False, True])
def test_in_a_log_a_hand_is_taken_over_after_its_controller_is_gone_or_put_down(is_put_down):
    wand_is_off = () if is_put_down else range(100, 400)
    calibration, _, frames = with_second(replace(UNKNOWN, kind=""), ODD_MOUNT, wand_is_off, range(200, 400))
    for frame in frames[100:]:
        frame.poses[WAND] = frames[100].poses[WAND]
    assert np.linalg.norm(frames[200].positions[-1] - frames[200].positions[WAND]) > 0.35
    assert [event.serial for event in events_of(solve(calibration, frames), HandedOver)] == ["GLOVE"]


def test_a_role_that_comes_a_little_after_its_device_is_waited_for():
    calibration, true, frames = with_second(UNKNOWN, ODD_MOUNT, range(100, 400), range(100, 400))
    without_role = (*frames[0].devices, replace(UNKNOWN, role=""))
    frames[100:105] = [frame.with_samples(frame.samples, without_role) for frame in frames[100:105]]
    results = solve(calibration, frames)
    assert misses(results, calibration, true)[0][160:].max() < 0.3
    assert [fault.device.serial for fault in events_of(results, FaultBegan)] == ["SIM-left_hand"]


def test_a_calibration_may_give_each_serial_its_mount():
    calibration, true, frames = with_second(UNKNOWN, ODD_MOUNT, range(100, 400), range(150, 400))
    save_calibration(replace(calibration, mounts=(*calibration.mounts, ODD_MOUNT)), "both.json")
    results = solve(load_calibration("both.json"), frames)
    cm, degrees = misses(results, calibration, true)
    assert max(cm[:100].max(), cm[220:].max()) < 0.5 and degrees[220:].max() < 2.0
    assert {round(90 * fault.start_s) for fault in events_of(results, FaultBegan)} == {STEPS.start + 100}
    assert not results[-1].misfit


def test_a_log_in_which_one_serials_rows_end_and_anothers_begin_solves_as_if_they_were_one():
    calibration, true, frames = with_second(UNKNOWN, ODD_MOUNT, range(100, 400), range(100, 400))
    kept = [0, 2, 3, 4, 5, 6]
    later = tuple(frames[-1].devices[slot] for slot in kept)
    write_csv(
        Path("two.csv"), [*frames[:100], *(frame.with_samples(frame.samples[kept], later) for frame in frames[100:])]
    )
    write_csv(Path("one.csv"), true)
    save_calibration(calibration, "me.json")
    livetrack("solve", "one.csv", "-o", "one.bvh", "--calibration", "me.json")
    run = livetrack("solve", "two.csv", "-o", "two.bvh", "--calibration", "me.json")
    assert "GLOVE has taken over as left_hand" in run.stdout + run.stderr and "unused" not in run.stdout + run.stderr
    assert_allclose(bvh_positions("two.bvh")[100:], bvh_positions("one.bvh")[100:], atol=0.01)


def test_the_user_may_give_one_hand_two_serials_and_takes_no_role_from_hand_tracking():
    calibration, _, frames = with_second(replace(UNKNOWN, role=""), ODD_MOUNT, range(100, 400), range(100, 400))
    both = RoleOverride(parse_roles([("SIM-left_hand", "left_hand"), ("GLOVE", "left hand")]))
    assert [event.serial for event in events_of(solve(calibration, map(both, frames)), HandedOver)] == ["GLOVE"]
    frame = frames[-1].with_samples(frames[-1].samples, (*frames[0].devices, BARE_HAND))
    assert RoleOverride({"SIM-left_hand": "left_hand"})(frame).devices[-1].role == "left_hand"


@pytest.mark.slow
def test_hand_tracking_takes_over_in_steamvr_live_and_when_the_take_is_solved_again(steamvr):
    _, _, frames = with_second(BARE_HAND, usual_bare_hand(), (), range(600), slice(0, 600))
    hardware, steps = runtime.script_of(frames)
    hardware[-1] = replace(hardware[-1], controller_type=BARE_HAND.controller_type)
    steps["poses"]["connected"][350:, WAND] = steps["poses"]["connected"][:400, -1 + len(hardware)] = 0
    steamvr(hardware, steps)
    run = livetrack("run", *runtime.ONCE, "--record", "take", "--rate", 90, "--no-sounds")
    assert "VRLINKQ_Hand_Left has taken over" in run.stdout and "unused" not in run.stdout
    livetrack("solve", "take.mcap", "-o", "again.bvh")
    livetrack("solve", "take.mcap", "-o", "refined.bvh", "--refine")
    assert BARE_HAND.controller_type in [each.controller_type for each in list(read_frames("take.mcap"))[-1].devices]
    wrist = walk(599, 600).pose(0).world_poses()[0][HAND]
    for path in ("take.bvh", "again.bvh", "refined.bvh"):
        assert np.linalg.norm(bvh_positions(path)[-1, HAND] - wrist) < 0.05
