from pathlib import Path

import bvhio
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack import LivetrackError
from livetrack.body.humanoid import BONES
from livetrack.formats.bvh.humanoid_clip import read_humanoid_clip
from livetrack.formats.bvh.reader import read_bvh
from livetrack.formats.bvh.writer import BvhWriter
from tests.support import bvh_positions, demo_motion, held_pose

PATH = Path("out.bvh")


def write_demo():
    motion = demo_motion()
    writer = BvhWriter(PATH, motion.skeleton, 90, 0.0)
    for index, poses in enumerate(np.concatenate([motion.translations, motion.local_rotations], axis=-1)):
        writer.add(index / 90, poses)
    writer.close()
    return motion.world_poses()[0]


def rows():
    return np.loadtxt(PATH.read_text().split("Frame Time:")[1].splitlines()[1:], ndmin=2)


def test_other_peoples_readers_and_ours_agree_with_the_motion():
    truth = write_demo()
    assert_allclose(bvh_positions(PATH), truth, atol=2e-5)
    assert_allclose(read_humanoid_clip(PATH).motion().world_poses()[0], truth, atol=2e-5)
    root = bvhio.readAsHierarchy(str(PATH))
    root.loadPose(500)
    theirs = {joint.Name: list(joint.PositionWorld) for joint, *_ in root.layout()}
    assert_allclose(np.array([theirs[bone] for bone in BONES]) / 100, truth[500], atol=1e-4)


def test_angles_do_not_jump_as_the_performer_turns_right_round():
    write_demo()
    assert abs(np.diff(rows()[:, 3:], axis=0)).max() < 15
    assert rows()[-1, 3] == pytest.approx(360, abs=0.1)


@pytest.mark.parametrize("fps", [24, 29.97, 60, 240])
@pytest.mark.parametrize("end", [1.0, 1.007, 1.012])
def test_rows_fall_on_an_exact_grid_whatever_the_polling(fps, end):
    pose = held_pose()
    poses = np.concatenate([pose.translations[0], pose.local_rotations[0]], axis=-1)
    writer = BvhWriter(PATH, pose.skeleton, fps, 5000.0)
    times = np.r_[0, np.sort(np.random.default_rng(0).uniform(0, 0.6, 40)), 0.9, end]
    for index, time in enumerate(times):
        poses = poses.copy()
        poses[0, 0], poses[0, 3:] = time, (-1) ** index * Rotation.from_rotvec([0, time, 0]).as_quat()
        writer.add(5000.0 + time, poses)
    writer.close()
    expected = np.minimum(np.arange(round(end * fps) + 1) / fps, end)
    assert_allclose(rows()[:, 0], 100 * expected, atol=0.003)
    assert_allclose(rows()[:, 3], np.degrees(expected), atol=0.02)
    assert read_bvh(PATH).motion.frame_time_s == pytest.approx(1 / fps, rel=1e-9) and not read_bvh(PATH).warnings


def test_a_file_cut_in_mid_row_is_read_with_a_warning():
    count = len(write_demo())
    PATH.write_bytes(PATH.read_bytes()[:-100])
    bvh = read_bvh(PATH)
    assert len(bvh.motion) == count - 1 and "holds" in bvh.warnings[0]


@pytest.mark.parametrize(
    ("old", "new"),
    [("MOTION", "NOTION"), ("Xposition", "Wposition"), ("OFFSET 0 0 0", "OFFSET a b c"), ("}\nMOTION", "MOTION")],
)
def test_a_broken_file_is_named(old, new):
    write_demo()
    PATH.write_text(PATH.read_text().replace(old, new, 1))
    with pytest.raises(LivetrackError, match=r"out\.bvh"):
        read_bvh(PATH)
