"""Calibrating without a pose, from controllers that lie in the hand as SteamVR says they do."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack import Device, load_calibration, read_frames
from livetrack.body.humanoid import BONE_INDEX
from livetrack.calibration.pose.watch import PoseWatch
from livetrack.offline.calibrate import calibration_in
from livetrack.pipeline.pipeline import PerformerPipeline
from livetrack.simulation.trackers import track
from livetrack.tracking.grips import grip_of
from livetrack.tracking.placement import usual_mount
from livetrack.tracking.roles import LAYOUTS
from tests.standin import runtime
from tests.support import copied, demo, livetrack, shared, walk

BODY = demo()[0].body
# In the left controller's frame, from SteamVR's render models and hand skeleton.
INDEX_GRIP = (0.0, -0.015, 0.13), (15.392, -2.071, 0.303)
TOUCH_GRIP = (0.007, -0.00183, 0.10195), (20.6, 0.0, 0.0)
TOUCH_WRIST = (-0.03404, 0.0365, 0.16472), Rotation.from_quat([-0.07861, -0.92028, 0.3793, -0.05515])


def mount_of(role="left_hand", **said):
    mount = usual_mount("A", role, BODY, grip_of(Device("A", role, "controller", **said)))
    return mount.position, Rotation.from_quat(mount.rotation)


@pytest.mark.parametrize(("role", "side"), [("left_hand", 1), ("right_hand", -1)])
def test_a_touch_controller_has_the_hand_where_steamvrs_skeleton_has_it(role, side):
    position, turn = mount_of(role, controller_type="oculus_touch")
    mirror = np.array([side, 1, 1])
    wrist, wrist_turn = TOUCH_WRIST
    assert_allclose(position + turn.apply(mirror * wrist), 0.0, atol=1e-3)
    fingers, thumb = mirror * wrist_turn.apply([[0, 0, 1], [0, 1, 0]])
    assert_allclose(turn.apply([fingers, thumb]), [[side, 0, 0], [0, 0, 1]], atol=1e-3)


@pytest.mark.parametrize(("role", "tag"), [("left_hand", "l"), ("right_hand", "r")])
def test_a_wand_has_the_wrist_where_a_real_hand_turned_about_its_forearm(role, tag):
    """The wrist is the point a of the wand and b of the forearm's tracker with R a - R' b = p' - p in every frame."""
    centres_m = []
    for name in ("elbow_flexion", "kicking", "shoulder_abduction", "sitting", "squats"):
        rows = [line.split() for line in shared(f"data/vive/fullbody/{name}.csv").read_text().splitlines()]
        wand, arm = (np.array([r[1:8] for r in rows if r[0] == tag + part], float) for part in ("Hand", "ForeArm"))
        turns = np.dstack([Rotation.from_quat(wand[:, 3:]).as_matrix(), -Rotation.from_quat(arm[:, 3:]).as_matrix()])
        centres_m.append(np.linalg.lstsq(turns.reshape(-1, 6), (arm - wand)[:, :3].ravel(), rcond=None)[0][:3])
    position, turn = mount_of(role, controller_type="vive_controller")
    assert np.linalg.norm(turn.inv().apply(-position) - np.median(centres_m, axis=0)) < 0.04


def test_index_and_touch_have_their_grips_at_one_place_in_the_fist():
    in_hand = []
    for controller_type, (grip, degrees) in (("knuckles", INDEX_GRIP), ("oculus_touch", TOUCH_GRIP)):
        position, turn = mount_of(controller_type=controller_type)
        axes = (turn * Rotation.from_euler("XYZ", degrees, degrees=True)).as_matrix()
        in_hand.append([position + turn.apply(grip), *axes])
    assert_allclose(*in_hand, atol=1e-3)
    assert_allclose(in_hand[0][0], (0.075, -0.03, 0.015), atol=0.015)  # under an adult's knuckles


@pytest.mark.parametrize(
    ("model", "controller_type"),
    [
        ("Knuckles EV3.0 Left", "knuckles"),
        ("Oculus Quest2 (Left Controller)", "oculus_touch"),
        ("VRLink Hand Tracker (Left Hand)", "oculus_touch"),
        ("Vive. Controller MV", "vive_controller"),
        ("something new", "another_new_thing"),
    ],
)
def test_a_take_without_controller_types_goes_by_the_model(model, controller_type):
    assert_allclose(mount_of(model=model)[0], mount_of(controller_type=controller_type)[0])


def held(controller_type):
    """Return a headset's and two controllers' frames."""
    devices = [Device(role, role, "controller", "", controller_type) for role in LAYOUTS[3][1:]]
    mounts = [usual_mount("head", "head", BODY)]
    mounts += [usual_mount(each.serial, each.role, BODY, grip_of(each)) for each in devices]
    return copied(track(walk(240, 480), mounts), (Device("head", "head", "headset"), *devices))


@pytest.mark.parametrize("controller_type", ["vive_controller", "knuckles", "oculus_touch"])
def test_without_a_pose_the_wrists_are_found_whichever_controllers_are_held(controller_type):
    *_, last = map(PerformerPipeline(watch=PoseWatch(without_tpose=True)).step, held(controller_type))
    hands = [BONE_INDEX["LeftHand"], BONE_INDEX["RightHand"]]
    true = walk(479, 480).pose(0).world_poses()[0]
    assert np.linalg.norm(last.solution.positions[hands] - true[hands], axis=1).max() < 0.02


def test_without_a_pose_each_of_a_hands_serials_gets_its_own_mount():
    touch, index = held("oculus_touch"), held("knuckles")
    renamed = tuple(replace(each, serial=f"{each.serial} 2") for each in index[0].devices[1:])
    watch = PoseWatch()
    for frame in [*touch[:120], *copied(index[120:], (index[0].devices[0], *renamed))]:
        watch.headset.observe(frame, np.ones(3, bool))
    mounts = {mount.device: mount.position for mount in watch.headset.calibration().mounts}
    assert_allclose(mounts["left_hand"], mount_of(controller_type="oculus_touch")[0])
    assert_allclose(mounts["left_hand 2"], mount_of(controller_type="knuckles")[0])


@pytest.mark.slow
def test_a_take_holds_the_type_by_which_it_is_calibrated_again(steamvr):
    hardware, steps = runtime.script_of(held("knuckles"))
    steamvr([hardware[0], *(replace(each, controller_type="knuckles") for each in hardware[1:])], steps)
    livetrack("run", *runtime.ONCE, "--no-tpose", "--record", "take", "--rate", 90, "--no-sounds")
    again = calibration_in(read_frames("take.mcap"), "take.mcap", print)
    for calibration in (load_calibration("take.mcap"), again):
        (left,) = (mount for mount in calibration.mounts if mount.role == "left_hand")
        assert_allclose(left.position, mount_of(controller_type="knuckles")[0], atol=1e-6)
