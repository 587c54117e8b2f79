"""VRChat's trackers stay in the space in which SteamVR has the headset."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack.animation.filters.settings import Filters
from livetrack.outputs.tick import DeskStatus, PerformerResult, RunStatus, Tick
from livetrack.outputs.vrchat import VrchatEncoder
from livetrack.pipeline.pipeline import PerformerPipeline
from tests.support import copied, decode, demo

TO_UNITY = np.array([1, 1, -1])


def moved(frames, turn, shift):
    frames = copied(frames)
    for frame in frames:
        frame.positions[:] = turn.apply(frame.positions) + shift
        frame.rotations[:] = (turn * Rotation.from_quat(frame.rotations)).as_quat()
    return frames


def last_sent(frames, calibration, filters, encoder):
    """Return the last trackers' positions in our axes, and their rotations in Unity's."""
    *_, step = map(PerformerPipeline(calibration, filters=filters).step, frames)
    status = RunStatus(1.0, desk=DeskStatus(filters, recentrings=1))
    tick = Tick(step.frame, [PerformerResult("1", step)], status)
    values = np.array([each for _, each in decode(encoder.encode(tick))])
    return values[::2] * TO_UNITY, Rotation.from_euler("zxy", values[1::2][:, [2, 0, 1]], degrees=True)


def plainly_sent(frames):
    return last_sent(frames, demo()[0], Filters(), VrchatEncoder(trackers="hip,feet", head=True))


def assert_moved_by(got, plain, turn, shift):
    assert_allclose(got[0], turn.apply(plain[0]) + shift, atol=0.003)
    in_unity = Rotation.from_quat(turn.as_quat() * (-1, -1, 1, 1))
    assert (got[1].inv() * in_unity * plain[1]).magnitude().max() < 0.01


@pytest.mark.parametrize(("floor_y", "filtered_m", "tilt_degrees"), [(0.3, 0.0, 0), (0.0, -0.2, 0), (0.3, 0.1, 5)])
def test_no_floor_tilt_mirror_or_recentring_moves_them(floor_y, filtered_m, tilt_degrees):
    calibration, frames = demo()
    frames = frames[400:500]
    turn = Rotation.from_euler("x", tilt_degrees, degrees=True)
    shift = turn.apply([0, filtered_m, 0]) + np.array([0, floor_y, 0])
    filters = Filters().changed("mirror", True).changed("tilt", True, {"degrees": tilt_degrees, "learn": False})
    filters = filters.changed("floor", bool(filtered_m), {"height_m": floor_y + filtered_m, "learn": False})
    encoder = VrchatEncoder(trackers="hip,feet", head=True, mirror=True, recentre=True, in_place=True)
    got = last_sent(moved(frames, turn, shift), replace(calibration, floor_y=floor_y), filters, encoder)
    assert_moved_by(got, plainly_sent(frames), turn, shift)
    assert [notice.split()[2] for notice in encoder.notices] == ["mirror:", "recentre:", "in_place:"]


@pytest.mark.parametrize("shifted", [slice(None), slice(0, 3)], ids=["every device", "the headset and controllers"])
def test_they_go_with_the_headset_when_its_space_shifts(shifted):
    calibration, frames = demo()
    frames = frames[200:700]
    turn = Rotation.from_euler("y", 35, degrees=True)
    shift = np.array([0.5, 0.0, -0.4])
    changed = copied(frames)
    for frame, away in zip(changed[200:], moved(frames[200:], turn, shift), strict=True):
        frame.samples[shifted] = away.samples[shifted]
    got = last_sent(changed, calibration, Filters(), VrchatEncoder(trackers="hip,feet", head=True))
    assert_moved_by(got, plainly_sent(frames), turn, shift)
