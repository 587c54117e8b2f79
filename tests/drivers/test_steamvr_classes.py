"""Devices that SteamVR never tracks, and trackers that it turns into controllers."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from livetrack_drivers.steamvr.source import SteamVrSource
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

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


def test_a_class_that_changes_without_a_turn_changes_no_pose(steamvr):
    true, hardware, steps = walking_with_a_foot_as_a_controller([(40, 200)], turn=np.eye(4))
    steamvr(hardware, steps)
    assert_allclose(misses(poll(len(true))[0], true), 0.0, atol=1e-3)
