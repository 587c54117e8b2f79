"""Closing a cycle with all that goes with it, and the treadmill."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack.animation.filters.settings import Filters
from livetrack.animation.loops.closing import close_cycle
from livetrack.animation.loops.figure import Figure
from livetrack.animation.loops.seam import closed_numbers, closed_weights
from livetrack.animation.performance import Actor, Marker, Performance
from livetrack.animation.staging import Staging, staged
from livetrack.body.details import DetailMotion
from livetrack.body.hands import FINGER_BONES
from livetrack.body.humanoid import BONE_INDEX
from livetrack.formats.bvh.writer import write_bvh
from livetrack.outputs.vmc.encoder import VmcEncoder
from testkit.loops import play_bvh
from tests import figures
from tests.outputs.test_outputs import bones_in, ticks
from tests.scripted import run_scripted
from tests.support import demo, held_pose, livetrack, walk

HAND = BONE_INDEX["RightHand"]


def greatest(values, order):
    return abs(np.diff(values, order, axis=0)).max()


@pytest.mark.parametrize("rate_hz", [24, 60, 240])
def test_a_closed_curve_is_as_smooth_round_its_seam_as_it_was_elsewhere(rate_hz):
    wave = np.sin(6.1 * np.arange(rate_hz + 1) / rate_hz + 1.2)
    closed = closed_numbers(wave, 1 / rate_hz)
    for order, most in ((1, 1.1), (2, 1.6), (3, 5.0)):
        assert greatest(np.tile(closed, 2), order) < most * greatest(wave, order)
    assert abs(closed - wave[:-1]).max() < abs(wave[-1] - wave[0])


def test_a_curve_that_repeats_already_is_left_alone():
    wave = np.sin(np.linspace(0.0, 2.0 * np.pi, 61) + 1.0)
    assert_allclose(closed_numbers(wave, 1 / 60), wave[:-1], atol=1e-4)


@pytest.mark.parametrize("way", [1, -1])
def test_half_a_blink_at_one_end_does_not_last_the_cycle(way):
    blink = np.exp(-np.arange(181) / 4.0)[::way]
    assert closed_weights(blink, 1 / 60)[20:-20].max() < 0.01


def test_props_fingers_face_and_markers_go_round_with_the_body():
    motion = walk(300, 398)  # two frames short of a stride, so that there is a gap to close
    positions, rotations = motion.world_poses()
    grip = Rotation.from_quat(rotations[:, HAND])
    sword = np.hstack([positions[:, HAND] + grip.apply((0.0, 0.1, 0.4)), grip.as_quat()])
    chair = np.tile([1.0, 0.4, 1.0, 0.0, 0.0, 0.0, 1.0], (98, 1))
    curl = 0.5 + 0.4 * np.sin(np.linspace(0.0, 5.9, 98))
    details = DetailMotion({FINGER_BONES[3]: Rotation.from_euler("z", curl[:, None]).as_quat()}, {"jawOpen": curl})
    cycle = Performance((Actor(motion, details=details),), {"sword": sword, "chair": chair}, [Marker(50 / 90, "hit")])
    loop = close_cycle(cycle, Figure.of(motion, BONE_INDEX), in_place=False)
    made = loop.performance
    positions, rotations = made.motion.world_poses()
    held = Rotation.from_quat(rotations[:, HAND]).inv().apply(made.props["sword"][:, :3] - positions[:, HAND])
    assert_allclose(held, np.tile((0.0, 0.1, 0.4), (97, 1)), atol=1e-6)
    assert not np.ptp(made.props["chair"], axis=0).any()
    closed = made.actor.details
    finger_rad = Rotation.from_quat(closed.rotations[FINGER_BONES[3]]).as_rotvec()[:, 2]
    for curve in (finger_rad, closed.expressions["jawOpen"]):
        assert greatest(np.tile(curve, 2), 1) < 1.3 * greatest(curl, 1)
        assert np.ptp(curve) > 0.6
    assert loop.source_frames[made.frame_at(made.markers[0].time_s)] == 50


def on_a_treadmill(motion):
    return staged(Performance.of(motion), Staging(treadmill=True), Filters()).motion


def test_the_treadmill_takes_out_a_circle_and_keeps_sway_and_bob():
    motion = walk(170, 760)
    times = np.arange(len(motion)) / 90
    sway_m = 0.03 * np.sin(2 * np.pi * times / 1.1)
    translations = motion.translations.copy()
    translations[:, 0] += Rotation.from_quat(motion.local_rotations[:, 0]).apply(np.outer(sway_m, (1.0, 0.0, 0.0)))
    plain, swaying = on_a_treadmill(motion), on_a_treadmill(replace(motion, translations=translations))
    assert abs(swaying.translations[:, 0, [0, 2]]).max() < 0.2
    assert_allclose(swaying.translations[:, 0, 1], translations[:, 0, 1], atol=1e-9)
    steady = slice(300, 500)
    assert np.ptp((swaying.translations - plain.translations)[steady, 0, 0]) == pytest.approx(0.06, rel=0.2)
    assert Rotation.from_quat(swaying.local_rotations[steady, 0]).apply((0.0, 0.0, 1.0))[:, 2].min() > 0.98
    assert_allclose(on_a_treadmill(motion.part(slice(200))).translations, plain.translations[:200], atol=1e-12)


def test_the_treadmill_stands_still_under_feet_that_do():
    motion = held_pose(root=(2.0, 0.0, 1.0), seconds=3.0)
    lean = Rotation.from_euler("z", 0.08 * np.sin(np.arange(len(motion)) / 90)[:, None])
    motion.local_rotations[:, 0] = lean.as_quat()
    feet = [BONE_INDEX["LeftFoot"], BONE_INDEX["RightFoot"]]
    between = motion.paths(feet).mean(axis=1)
    motion.translations[:, 0] -= between - between[0]
    shown = on_a_treadmill(motion)
    assert_allclose(shown.paths(feet).mean(axis=1)[:, [0, 2]], 0.0, atol=1e-3)
    assert np.ptp(shown.translations[:, 0, 0]) > 0.05


def test_retarget_has_the_treadmill_on_an_avatar_too():
    write_bvh(Path("in.bvh"), Performance.of(walk(240, 600)).retimed(1.0, 1 / 30))
    livetrack("retarget", "in.bvh", "--avatar", figures.Figure().bvh(), "--treadmill", "-o", "out.bvh")
    played = play_bvh("out.bvh")
    assert abs(played.positions[:, 0, [0, 2]]).max() < 0.2
    assert played.turns[60:, 0, 2, 2].min() > 0.97
    assert "--treadmill" in livetrack("retarget", "in.bvh", "out.bvh", "--treadmill", "-o", "both.glb", code=2).stderr


def test_a_stream_on_the_treadmill_stays_at_the_origin_and_faces_unitys_forward():
    encoder = VmcEncoder(treadmill=True)
    hips = [bones_in(encoder.encode(tick))["Hips"] for tick in ticks()[300:520]][-1]
    assert 0.0 < np.linalg.norm(hips[[0, 2]]) < 0.15
    assert Rotation.from_quat(hips[3:]).apply((0.0, 0.0, 1.0))[2] > 0.98


@pytest.mark.slow
def test_a_runs_treadmill_is_noted_in_its_take():
    calibration, frames = demo()
    run_scripted(frames[:450], calibration_in_force=calibration, record=Path("take"), treadmill=True)
    assert abs(play_bvh("take.bvh").positions[:, 0, [0, 2]]).max() < 0.2
    livetrack("solve", "take.mcap", "-o", "again.bvh", "--as-live")
    assert Path("again.bvh").read_bytes() == Path("take.bvh").read_bytes()
