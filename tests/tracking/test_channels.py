"""What a frame's channels show."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

from livetrack.body.details import bone_poses_of
from livetrack.body.face import ARKIT_SHAPES, mirrored_name
from livetrack.tracking.channels import details_in
from livetrack.tracking.frame import Channel


def face(**weights):
    return Channel(0.0, tuple(weights), np.array(list(weights.values())))


def eye(yaw_degrees):
    return Channel(0.0, ("LeftEye",), bone_poses_of(Rotation.from_euler("y", [[yaw_degrees]], degrees=True).as_quat()))


def shown(*channels):
    details = details_in({str(number): channel for number, channel in enumerate(channels)})
    return dict(zip(details.expressions, details.weights, strict=True))


def yaw_degrees(channel, bone):
    (rotation,) = details_in({"eyes": channel}).rotations_of((bone,))
    return Rotation.from_quat(rotation).as_rotvec(degrees=True)[1]


def test_a_later_channel_covers_an_earlier_as_far_as_its_strength_goes():
    phone = face(JawOpen=0.25, BrowInnerUp=0.5)
    mouth = face(jawOpen=0.75)
    assert shown(phone, mouth) == {"JawOpen": 0.75, "BrowInnerUp": 0.5}
    assert shown(phone, replace(mouth, strength=0.5)) == {"JawOpen": 0.5, "BrowInnerUp": 0.5}
    assert shown(replace(mouth, strength=0.0)) == {"jawOpen": 0.0}


def test_one_senders_names_that_differ_only_in_case_are_both_kept():
    assert shown(face(Blink=0.25, blink=0.75)) == {"Blink": 0.25, "blink": 0.75}


def test_the_neutral_face_is_rest_and_a_full_expression_is_still_full():
    neutral = np.full(4, 0.2)
    weights = shown(replace(face(a=0.1, b=0.2, c=0.6, d=1.0), neutral=neutral))
    assert_allclose(list(weights.values()), [0.0, 0.0, 0.5, 1.0], atol=1e-6)


def test_an_eye_is_measured_from_its_neutral_mirrored_and_faded():
    assert yaw_degrees(replace(eye(30), neutral=eye(10).values), "LeftEye") == pytest.approx(20, abs=1e-4)
    assert yaw_degrees(replace(eye(30), is_mirrored=True), "RightEye") == pytest.approx(-30, abs=1e-4)
    assert yaw_degrees(replace(eye(30), is_mirrored=True), "LeftEye") == 0
    assert yaw_degrees(replace(eye(30), strength=0.25), "LeftEye") == pytest.approx(7.5, abs=1e-4)


def test_a_pose_that_nothing_acts_on_is_passed_on_exactly():
    given = Channel(0.0, ("LeftIndexDistal",), np.array([[0.02, 0.001, 0.0, 0.1, 0.2, 0.3, 0.9]]))
    assert_array_equal(details_in({"fingers": given}).local_poses, given.values)


def test_mirroring_swaps_sides_and_nothing_else():
    pairs = {"Blink_L": "Blink_R", "lookLeft": "lookRight", "LeftThumbDistal": "RightThumbDistal", "Fright": "Fright"}
    assert {name: mirrored_name(name) for name in pairs} == pairs
    assert sorted(map(mirrored_name, ARKIT_SHAPES)) == sorted(ARKIT_SHAPES)
    assert sum(mirrored_name(name) == name for name in ARKIT_SHAPES) == 12
