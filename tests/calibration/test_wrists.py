"""A skeleton's wrist in a calibration, with a pose and without."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from livetrack import load_calibration, read_frames
from livetrack.geometry.rigid import composed
from livetrack.offline.calibrate import calibration_in
from livetrack.simulation.population.holding import T_POSE
from livetrack.tracking.frame import Wrist
from livetrack.tracking.roles import LAYOUTS
from testkit.held_rigs import held_rigs
from testkit.held_wrists import HOLDS, from_the_pose, holding, without_a_pose, without_wrists, wrist_errors
from tests.calibration.test_grips import held
from tests.drivers.test_steamvr_wrists import FURTHER_BACK, with_wrists
from tests.standin import runtime
from tests.support import livetrack

INDEX, _, BARE, UNKNOWN = HOLDS.values()


def people(hold, count):
    rng = np.random.default_rng(3)
    return [holding(rig, hold, rng) for rig in held_rigs(3, count, LAYOUTS[3], T_POSE)]


def changing_wrists(frames, change):
    devices = tuple(replace(each, wrist=each.wrist and change(each.wrist)) for each in frames[0].devices)
    return [replace(frame, devices=devices) for frame in frames]


@pytest.mark.parametrize(
    ("calibrate", "hold"),
    [(from_the_pose, INDEX), (from_the_pose, BARE), (from_the_pose, UNKNOWN), (without_a_pose, UNKNOWN)],
)
def test_the_hands_are_found_better_with_a_wrist(calibrate, hold):
    rigs = people(hold, 8)
    before = np.mean([wrist_errors(calibrate(without_wrists(frames)), truth) for truth, frames in rigs], axis=0)
    after = np.mean([wrist_errors(calibrate(frames), truth) for truth, frames in rigs], axis=0)
    assert after[0] < 0.7 * before[0]
    assert after[1] < before[1]
    assert (after < (3.0, 15.0)).all()


@pytest.mark.parametrize("calibrate", [from_the_pose, without_a_pose])
@pytest.mark.parametrize(
    "change",
    [
        lambda wrist: replace(wrist, role="left_hand" if wrist.role == "right_hand" else "right_hand"),
        lambda wrist: replace(wrist, pose=tuple(composed(np.array(wrist.pose), np.array([0.0, 0, 0, 1, 0, 0, 0])))),
        lambda wrist: Wrist(wrist.role, (0.1, 0.0)),
    ],
    ids=["of the other hand", "upside down", "damaged"],
)
def test_a_wrist_that_cannot_be_this_hands_changes_nothing(calibrate, change):
    ((_, frames),) = people(INDEX, 1)
    plain, found = calibrate(without_wrists(frames)), calibrate(changing_wrists(frames, change))
    for one, other in zip(plain.mounts, found.mounts, strict=True):
        assert_array_equal(one.position, other.position)
        assert_array_equal(one.rotation, other.rotation)


@pytest.mark.slow
def test_a_take_holds_the_wrist_by_which_it_is_calibrated_again(steamvr):
    steamvr(*runtime.script_of(held("vive_controller")), hand_steps=with_wrists(FURTHER_BACK))
    livetrack("run", *runtime.ONCE, "--fingers", "--no-tpose", "--record", "take", "--rate", 90, "--no-sounds")
    again = calibration_in(read_frames("take.mcap"), "take.mcap", print)
    for calibration in (load_calibration("take.mcap"), again):
        reaches_m = [np.linalg.norm(mount.position) for mount in calibration.mounts if mount.role != "head"]
        assert_allclose(reaches_m, [np.linalg.norm(FURTHER_BACK[:3])] * 2, atol=1e-4)
