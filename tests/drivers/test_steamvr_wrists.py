"""The wrist that SteamVR's skeleton gives, which a device carries into the take."""

from contextlib import closing

import numpy as np
import pytest
from livetrack_drivers.steamvr.source import SteamVrSource
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack.formats.take.messages import decode_devices, encode_devices
from livetrack.tracking.frame import Device
from tests.drivers.test_steamvr_fingers import captured
from tests.drivers.test_steamvr_input import LEFT, RIGHT, rig
from tests.figures import SIDES
from tests.standin.runtime import hand_steps_of, still_steps
from tests.standin.skeletons import LEFT_WRIST, made_hand

USUAL = np.array(LEFT_WRIST)
FURTHER_BACK = np.add(USUAL, (0, 0, 0.03, 0, 0, 0, 0))


def with_wrists(*left_wrists):
    return hand_steps_of([[made_hand(side, 20, wrist) for side in SIDES] for wrist in left_wrists])


def test_a_device_has_the_humanoids_hand_where_the_skeleton_has_its_wrist(steamvr):
    steamvr(rig("knuckles"), still_steps(1, 3), hand_steps=with_wrists(USUAL))
    (frame,), _ = captured(1)
    assert frame.devices[0].wrist is None
    for slot, side in ((LEFT, "Left"), (RIGHT, "Right")):
        wrist = frame.devices[slot].wrist
        mirror = np.array([SIDES[side], 1, 1])
        fingers_and_thumb = mirror * Rotation.from_quat(USUAL[3:]).apply([(0, 0, 1), (0, 1, 0)])
        assert wrist.role == f"{side.lower()}_hand"
        assert_allclose(wrist.pose[:3], mirror * USUAL[:3], atol=1e-4)
        ours = Rotation.from_quat(wrist.pose[3:]).apply([(SIDES[side], 0, 0), (0, 0, 1)])
        assert_allclose(ours, fingers_and_thumb, atol=1e-3)
    assert decode_devices(encode_devices(frame.devices)) == frame.devices
    assert b"wrist" not in encode_devices((Device("A"),))


def test_a_wrist_changes_only_when_another_has_held_for_a_second(steamvr):
    trembling = [np.add(USUAL, (0.001 * (step % 5), 0, 0, 0, 0, 0, 0)) for step in range(10)]
    wrists = [*trembling, *[FURTHER_BACK] * 3, *trembling, *[FURTHER_BACK] * 10]
    steamvr(rig("knuckles"), still_steps(len(wrists), 3), hand_steps=with_wrists(*wrists))
    with closing(SteamVrSource(reconnect=False, fingers=True)) as source:
        lists = [source.poll(step / 4).devices for step in range(len(wrists))]
    assert [step for step in range(1, len(lists)) if lists[step] is not lists[step - 1]] == [23 + 4]
    assert_allclose(lists[-1][LEFT].wrist.pose[:3], FURTHER_BACK[:3], atol=1e-4)


@pytest.mark.parametrize(
    ("controller_type", "wrist"),
    [
        ("vd_hand_controller", (0, 0, 0, 0, 0, 0, 1)),
        ("vd_hand_controller", (*100 * USUAL[:3], *USUAL[3:])),
        ("vd_hand_controller", (np.nan, 0, 0, *USUAL[3:])),
        ("knuckles", (*USUAL[:3], 0, 0, 0, 1)),
        ("knuckles", (*-USUAL[:3], *USUAL[3:])),
    ],
)
def test_a_wrist_that_no_hand_has_is_left_out_and_the_fingers_are_kept(steamvr, controller_type, wrist):
    steamvr(rig(controller_type), still_steps(1, 3), hand_steps=with_wrists(wrist))
    (frame,), _ = captured(1)
    assert [device.wrist for device in frame.devices] == [None] * 3
    assert len(frame.channels) == 2
