"""Fingers, from SteamVR's skeletons or a wand's buttons, against the stand-in runtime."""

import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from livetrack_drivers.steamvr import source as steamvr_source
from livetrack_drivers.steamvr.source import SteamVrSource
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

from livetrack.body.hands import HAND_BONES
from tests.drivers.test_steamvr_input import LEFT, RIGHT, rig
from tests.figures import SIDES
from tests.standin import runtime
from tests.standin.runtime import BUTTONS, HAND_STEP, Hardware, first_calls, hand_steps_of, still_steps
from tests.standin.skeletons import FINGER_ROWS, PARENTS, local_poses, made_hand, valve_hand

KEYS = {"Left": "steamvr left hand", "Right": "steamvr right hand"}
RATE_HZ = 100
INDEX_TIP, MIDDLE_TIP = 5, 8  # among a hand's bones


def bent(*degrees):
    """Return a script's hands, with a step for each bend."""
    return hand_steps_of([[made_hand(side, each) for side in SIDES] for each in degrees])


def captured(count):
    with closing(SteamVrSource(reconnect=False, fingers=True)) as source:
        return [source.poll(step / RATE_HZ) for step in range(count)], source.drain_notices()


def bends_in(frames, side="Left", bone=MIDDLE_TIP):
    return np.degrees(Rotation.from_quat([frame.channels[KEYS[side]].values[bone, 3:] for frame in frames]).magnitude())


def directions_in_steamvr(transforms):
    """Return the way in which each of the humanoid's bones points in the wrist's frame, from SteamVR's joints."""
    offsets, rotations = local_poses(transforms)
    places = {1: np.zeros(3)}
    turns = {1: Rotation.identity()}
    for bone in range(2, 26):
        places[bone] = places[PARENTS[bone]] + turns[PARENTS[bone]].apply(offsets[bone])
        turns[bone] = turns[PARENTS[bone]] * rotations[bone]
    joints = np.array([[places[bone] for bone in range(rows.stop - 4, rows.stop)] for rows in FINGER_ROWS.values()])
    spans = np.diff(joints, axis=1).reshape(-1, 3)
    return spans / np.linalg.norm(spans, axis=1, keepdims=True)


def directions_in_ours(side, channel):
    """Return the same from a channel. In the wrist's frame the fingers lie along +Z, and the thumb is at +Y."""
    directions = []
    for bone, pose in zip(channel.names, channel.values, strict=True):
        if "Proximal" in bone:
            turn = Rotation.identity()
        turn *= Rotation.from_quat(pose[3:])
        x, y, z = turn.apply((SIDES[side], 0, "Thumb" in bone))
        directions.append(np.array([SIDES[side] * y, z, SIDES[side] * x]) / np.linalg.norm([x, y, z]))
    return directions


@pytest.mark.parametrize("pose", ["OpenHand", "Fist", "BindPose", (10, 20, 50, 70, 95)], ids=str)
def test_every_bone_points_as_steamvrs_does(steamvr, pose):
    hands = [valve_hand(side, pose) if isinstance(pose, str) else made_hand(side, pose) for side in SIDES]
    steamvr(rig("knuckles"), still_steps(1, 3), hand_steps=hand_steps_of([hands]))
    (frame,), notices = captured(1)
    for side, transforms in zip(SIDES, hands, strict=True):
        channel = frame.channels[KEYS[side]]
        assert (channel.names, channel.device) == (HAND_BONES[side], side[0])
        assert np.isnan(channel.values[:, :3]).all()
        assert_allclose(directions_in_ours(side, channel), directions_in_steamvr(transforms), atol=1e-3)
    assert not notices


def test_the_stand_ins_left_hand_is_the_one_that_steamvr_was_seen_to_give():
    """These figures of the open hand were read from a running SteamVR, and are in the xrizer project."""
    left = valve_hand("Left", "OpenHand")
    seen = {
        1: (-0.0340, 0.0365, 0.1647, 1, -0.0552, -0.0786, -0.9203, 0.3793),
        2: (-0.0121, 0.0281, 0.0251, 1, 0.4641, 0.5674, 0.2721, 0.6234),
        7: (0.0742, -0.0050, 0.0002, 1, 0.9953, 0.0070, -0.0391, 0.0880),
    }
    for bone, transform in seen.items():
        assert_allclose(left[bone, :4], transform[:4], atol=1e-4)
        assert abs(left[bone, 4:] @ transform[4:]) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(
    "controller_type",
    ["vive_controller", "knuckles", "oculus_touch", "svl_hand_interaction_augmented", "vd_hand_controller"],
)
def test_each_types_skeleton_is_followed_at_once_and_a_still_hand_is_the_same_channel(steamvr, controller_type):
    steamvr(rig(controller_type), still_steps(3, 3), hand_steps=bent(10, 60, 60))
    frames, _ = captured(3)
    for side in SIDES:
        assert_allclose(bends_in(frames, side), [10, 60, 60], atol=0.01)
        assert frames[1].channels[KEYS[side]] is frames[2].channels[KEYS[side]]


def test_without_asking_no_hand_is_read(steamvr):
    steamvr(rig("knuckles"), still_steps(2, 3), hand_steps=bent(30))
    with closing(SteamVrSource(reconnect=False)) as source:
        assert not source.poll(0.0).channels
    assert "UpdateActionState" not in first_calls()[0]


def test_an_overlay_first_makes_sure_in_the_background_that_steamvr_runs(steamvr):
    steamvr(rig("knuckles"), still_steps(2, 3), hand_steps=bent(30))
    with closing(SteamVrSource(reconnect=False, fingers=True, overlay=True)) as source:
        assert_allclose(bends_in([source.poll(0.0)]), 30, atol=0.01)
    assert Path("standin.log").read_text().split("\n")[:3] == ["init 3", "cleanup 0", "init 2"]


def test_the_button_for_takes_works_beside_the_fingers_of_the_last_two_of_22_devices(steamvr):
    steps = still_steps(1, 22)
    steps["buttons"][:, 21] = BUTTONS["b"]
    steamvr([Hardware(f"T{number}") for number in range(19)] + rig("knuckles"), steps, hand_steps=bent(30))
    with closing(SteamVrSource(reconnect=False, fingers=True)) as source:
        frame = source.poll(0.0)
        assert len(frame.devices) == 22
        assert [channel.device for channel in frame.channels.values()] == ["L", "R"]
        assert source.is_button_held(["R"])


@pytest.mark.parametrize("controller_type", ["knuckles", "vive_controller"])
@pytest.mark.parametrize("how", [runtime.AS_INACTIVE, runtime.WITH_NO_DATA, "blank", "not a number"])
def test_the_last_pose_holds_while_input_is_withheld_and_then_goes_smoothly_on(steamvr, how, controller_type):
    hands = np.repeat(bent(80, 0, 20), [2, 30, 20])
    if isinstance(how, str):
        hands["hands"]["bones"][2:32] = 0.0 if how == "blank" else np.nan
        hands["hands"]["trigger"] = np.nan
    else:
        hands["withheld"][2:32] = how
    steamvr(rig(controller_type), still_steps(52, 3), hand_steps=hands)
    frames, notices = captured(52)
    assert all(frame.channels == frames[0].channels for frame in frames[:32])
    assert_allclose(bends_in(frames)[[0, -1]], [80, 20], atol=0.01)
    assert abs(np.diff(bends_in(frames))).max() < 5
    assert not notices


def test_the_last_pose_holds_across_a_reconnection(steamvr, monkeypatch):
    monkeypatch.setattr(steamvr_source, "_TIME_TO_QUIT_S", 0.0)
    steamvr(rig("knuckles"), still_steps(1, 3), hand_steps=bent(80))
    with closing(SteamVrSource(fingers=True)) as source:
        frames = [source.poll(0.0)]
        steamvr(rig("knuckles"), still_steps(30, 3), hand_steps=bent(20))
        frames.append(source.poll(0.0))
        deadline = time.monotonic() + 60
        while frames[-1].samples["status"].any() and time.monotonic() < deadline:
            time.sleep(0.01)
            frames.append(source.poll(0.0))
        assert len(frames) > 2
        assert_allclose(bends_in(frames), 80, atol=0.01)
        assert_allclose(bends_in([source.poll(0.075), source.poll(1.0)]), [50, 20], atol=0.01)


def test_a_hand_follows_its_role_to_another_device(steamvr):
    hardware = rig("oculus_touch")
    hardware.append(replace(hardware[LEFT], serial="bare", controller_type="svl_hand_interaction_augmented"))
    steps = still_steps(4, 4)
    steps["poses"]["connected"][:2, 3] = 0
    steps["poses"]["connected"][2:, LEFT] = 0
    steamvr(hardware, steps, hand_steps=bent(30))
    frames, _ = captured(4)
    assert [frame.channels[KEYS["Left"]].device for frame in frames] == ["L", "L", "bare", "bare"]
    assert {frame.channels[KEYS["Right"]].device for frame in frames} == {"R"}


def test_a_wand_without_a_skeleton_opens_points_and_makes_a_fist_without_snapping(steamvr):
    each = 40  # steps: released, the grip, both, and the trigger alone
    steps = still_steps(4 * each, 3)
    hands = np.zeros(4 * each, HAND_STEP)
    steps["buttons"][each : 3 * each, RIGHT] = BUTTONS["grip"]
    hands["hands"]["trigger"][2 * each :, 1] = 1.0
    steamvr(rig("vive_controller"), steps, hand_steps=hands)
    frames, _ = captured(4 * each)
    index, middle = (bends_in(frames, "Right", bone) for bone in (INDEX_TIP, MIDDLE_TIP))
    assert_array_equal(np.digitize(index[each - 1 :: each], [15, 60]), [0, 0, 2, 2])
    assert_array_equal(np.digitize(middle[each - 1 :: each], [15, 60]), [0, 2, 2, 0])
    assert abs(np.diff([index, middle])).max() < 15
    assert frames[-1].channels[KEYS["Right"]].device == "R"
    assert frames[-1].channels[KEYS["Left"]] is frames[0].channels[KEYS["Left"]]


def test_it_is_said_once_that_there_is_no_hand(steamvr):
    steamvr(rig("knuckles"), still_steps(4, 3))
    with closing(SteamVrSource(reconnect=False, fingers=True)) as source:
        said = [source.poll(elapsed_s).channels or source.drain_notices() for elapsed_s in (0.0, 4.0, 5.0, 9.0)]
    assert [len(each) for each in said] == [0, 0, 1, 0]
    assert "no fingers" in said[2][0]


@pytest.mark.parametrize("error", ["IVRInput:1", "GetActionHandle:1", "UpdateActionState:7", "GetSkeletalBoneData:11"])
def test_a_failure_costs_no_pose_and_is_told_once(steamvr, monkeypatch, error):
    monkeypatch.setenv("STANDIN_INPUT_ERROR", error)
    steamvr(rig("knuckles"), still_steps(3, 3), hand_steps=bent(30))
    frames, notices = captured(3)
    assert frames[-1].positions[:, 0].tolist() == [1, 2, 3]
    assert not frames[-1].channels
    assert ["fingers" in notice and "OpenVR" in notice for notice in notices] == [True]
