"""Devices that SteamVR never tracks, and trackers that it turns into controllers."""

from contextlib import closing
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from livetrack_drivers.steamvr.source import SteamVrSource
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack import read_frames
from livetrack.formats.take.writer import TakeWriter
from livetrack.tracking.frame import Status
from tests.standin.runtime import CONTROLLER, Hardware, script_of, still_steps
from tests.support import demo

FOOT = 3
# Between a tracker's two classes, as users have measured it.
HELD_IN_HAND = np.eye(4)
HELD_IN_HAND[:3, :3] = Rotation.from_euler("ZX", [180, 90], degrees=True).as_matrix()
HELD_IN_HAND[2, 3] = 0.01


def poll(count):
    with closing(SteamVrSource(reconnect=False)) as source:
        return [source.poll(step / 90) for step in range(count)], source


def test_a_device_that_is_never_tracked_is_left_out(steamvr):
    gamepad = Hardware("PAD", CONTROLLER, "gamepad", hand=1, never_tracked=1)
    steamvr([Hardware("SILENT"), gamepad, Hardware("SAYS-NO", never_tracked=0)], still_steps(1, 3))
    (frame,), source = poll(1)
    assert [device.serial for device in frame.devices] == ["SILENT", "SAYS-NO"]
    assert [(device.serial, device.kind) for device in source.ignored] == [("PAD", "never tracked")]


def walking_with_a_foot_as_a_controller(spells, late_frames=0, turn=HELD_IN_HAND):
    """Return the true frames and their script. The poses change `late_frames` after the class, and no event tells."""
    frames = demo()[1][300:560]
    hardware, steps = script_of(frames)
    hardware.append(replace(hardware[FOOT], device_class=CONTROLLER, controller_type="vive_tracker_handed", hand=1))
    matrices = steps["poses"]["matrix"][:, FOOT]
    for start, stop in spells:
        steps["device_at"][start:stop, FOOT] = len(hardware) - 1
        matrices[start + late_frames : stop + late_frames] @= turn
    return frames, hardware, steps


def misses(frames, true):
    """Return the foot's error in each frame, in metres and in degrees."""
    poses, wanted = (np.array([frame.poses[FOOT] for frame in each], float) for each in (frames, true))
    turns = Rotation.from_quat(poses[:, 3:]).inv() * Rotation.from_quat(wanted[:, 3:])
    return np.linalg.norm(poses[:, :3] - wanted[:, :3], axis=1), np.degrees(turns.magnitude())


@pytest.mark.parametrize("late_frames", [0, 3, -3])
def test_the_turn_that_comes_with_another_class_is_undone_and_told_once(steamvr, late_frames):
    true, hardware, steps = walking_with_a_foot_as_a_controller([(40, 90), (100, 110), (170, 230)], late_frames)
    steamvr(hardware, steps)
    frames, source = poll(len(true))
    metres, degrees = misses(frames, true)
    is_turned = degrees > 2.0
    assert is_turned.sum() == 6 * max(-late_frames, 0)  # until the class follows, a leap is the gate's to judge
    assert metres[~is_turned].max() < 0.005
    assert [frames[step].devices[FOOT].kind for step in (39, 40, 90)] == ["tracker", "controller", "tracker"]
    assert {frame.devices[FOOT].role for frame in frames} == {"left_foot"}
    (notice,) = source.drain_notices()
    assert "SIM-left_foot changed from a tracker to a controller" in notice and "calibrate again" in notice


def test_a_class_that_changes_unseen_gets_the_turn_that_it_had_before(steamvr):
    true, hardware, steps = walking_with_a_foot_as_a_controller([(40, 90), (170, 230)])
    steps["poses"]["valid"][150:175, FOOT] = steps["poses"]["valid"][215:245, FOOT] = 0
    steamvr(hardware, steps)
    frames, _ = poll(len(true))
    is_tracked = [frame.samples["status"][FOOT] == Status.OK for frame in frames]
    assert misses(frames, true)[1][is_tracked].max() < 2.0


def turn_of(degrees, metres=0.0):
    turn = np.eye(4)
    turn[:3, :3] = Rotation.from_euler("X", degrees, degrees=True).as_matrix()
    turn[0, 3] = metres
    return turn


def test_a_quarter_turn_is_undone_and_a_take_that_begins_later_can_be_turned_back(steamvr):
    true, hardware, steps = walking_with_a_foot_as_a_controller([(40, 200)], turn=turn_of(90))
    steamvr(hardware, steps)
    frames, _ = poll(len(true))
    assert misses(frames, true)[1].max() < 2.0
    with closing(TakeWriter(Path("late.mcap"), "steamvr", datetime.now().astimezone())) as writer:
        for frame in frames[100:]:
            writer.add_frame(frame)
    for frame, given in zip(read_frames("late.mcap"), steps["poses"]["matrix"][100:, FOOT], strict=True):
        correction = frame.devices[FOOT].correction or (0, 0, 0, 0, 0, 0, 1)
        rotation = Rotation.from_quat(frame.rotations[FOOT]) * Rotation.from_quat(correction[3:]).inv()
        assert_allclose(rotation.as_matrix(), given[:, :3], atol=1e-5)
        assert_allclose(frame.positions[FOOT] - rotation.apply(correction[:3]), given[:, 3], atol=1e-5)


@pytest.mark.parametrize(("degrees", "metres"), [(55, 0.0), (135, 0.0), (90, 0.4)])
def test_a_leap_that_is_no_change_of_mount_is_told_of_and_left(steamvr, degrees, metres):
    true, hardware, steps = walking_with_a_foot_as_a_controller([(40, 120), (170, 230)], turn=turn_of(degrees, metres))
    steamvr(hardware, steps)
    frames, source = poll(len(true))
    assert_allclose(misses(frames, true)[1][40:120], degrees, atol=0.01)
    assert not any(frame.devices[FOOT].correction for frame in frames)
    _, doubt = source.drain_notices()
    assert f"and {100 * metres:.0f} cm" in doubt and "not undone" in doubt


def test_a_glitch_just_before_the_change_is_not_taken_for_its_turn(steamvr):
    true, hardware, steps = walking_with_a_foot_as_a_controller([(40, 200)])
    steps["poses"]["matrix"][30:34, FOOT] @= turn_of(55)
    steamvr(hardware, steps)
    assert misses(poll(len(true))[0], true)[1][40:].max() < 2.0


def test_a_class_that_changes_without_a_turn_changes_no_pose(steamvr):
    true, hardware, steps = walking_with_a_foot_as_a_controller([(40, 200)], turn=np.eye(4))
    steamvr(hardware, steps)
    assert_allclose(misses(poll(len(true))[0], true), 0.0, atol=1e-3)
