"""A reader that takes the root's rotation order for every joint gets the true motion, if one order was asked for."""

import re
from pathlib import Path

import numpy as np
import pybvh
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack.service.settings_toml import load_settings
from tests.figures import person
from tests.support import livetrack, walk, write_motion


def simply_read(path):
    """Return the joints' positions by forward kinematics that heeds only the first CHANNELS line."""
    hierarchy, _, motion = Path(path).read_text().partition("MOTION")
    order = "".join(re.findall(r"([XYZ])rotation", hierarchy)[:3])
    rows = np.loadtxt(motion.splitlines()[3:], ndmin=2)
    angles = iter(rows[:, 3:].reshape(len(rows), -1, 3).transpose(1, 0, 2))
    positions, open_joints = [], []
    for keyword, offset in re.findall(r"(ROOT|JOINT|End Site).*\s*{\s*OFFSET (.*)|}", hierarchy):
        if not keyword:
            open_joints.pop()
        elif keyword == "End Site":
            open_joints.append(None)
        else:
            position, rotation = rows[:, :3], Rotation.from_euler(order, next(angles), degrees=True)
            if open_joints:
                parent_position, parent_rotation = open_joints[-1]
                position = parent_position + parent_rotation.apply(np.array(offset.split(), float))
                rotation = parent_rotation * rotation
            positions.append(position)
            open_joints.append((position, rotation))
    return np.stack(positions, axis=1)


def check(*command, order="zyx"):
    """The command's usual BVH misleads the simple reader, and with the flag it gives the same motion to both."""
    livetrack(*command, "usual.bvh")
    livetrack(*command, "simple.bvh", "--rotation-order", order, "--overwrite")
    truth = pybvh.read_bvh_file("usual.bvh").joint_positions()
    assert abs(simply_read("usual.bvh") - truth).max() > 1.0
    assert_allclose(simply_read("simple.bvh"), truth, atol=0.01)
    orders = re.findall(r"(.)rotation (.)rotation (.)rotation", Path("simple.bvh").read_text())
    assert set(orders) == {tuple(order.upper())}


@pytest.fixture
def clip():
    write_motion(Path("walk.bvh"), walk(300, 340))
    return "walk.bvh"


@pytest.mark.parametrize("order", ["ZYX", "ZXY", "YZX", "YXZ", "XZY", "XYZ"])
def test_every_order_gives_the_same_motion(clip, order):
    check("rig", clip, "-o", order=order)


def test_solve(demo_csv):
    check("solve", demo_csv, "-o")


def test_simulate(clip):
    check("simulate", clip, "-o", "out.csv", "--truth")


def test_retarget_on_the_performers_own_body(clip):
    check("retarget", clip, "-o")


def test_retarget_on_a_gltf(clip):
    check("retarget", clip, "--avatar", person().glb(), "-o")


def test_retarget_on_a_bvh_whose_joints_differ(clip):
    Path("avatar.bvh").write_text(Path(clip).read_text().replace("UpperLeg", "Thigh"))
    check("retarget", clip, "--avatar", "avatar.bvh", "-o")


def test_run_takes_it_from_the_settings(clip):
    Path("studio.toml").write_text('rotation_order = "zxy"')
    assert load_settings(Path("studio.toml")).rotation_order == "ZXY"
    livetrack("run", "--settings", "studio.toml", "--source", f"sim:{clip}", "--speed", 50, "--record", "take")
    assert_allclose(simply_read("take.bvh"), pybvh.read_bvh_file("take.bvh").joint_positions(), atol=0.01)
    assert Path("take.bvh").read_text().count("Zrotation Xrotation Yrotation") == 22


def test_a_wrong_order_or_one_for_no_bvh_is_refused(clip):
    assert "ZYX, ZXY" in livetrack("rig", clip, "-o", "a.bvh", "--rotation-order", "ZXZ", code=2).stderr
    assert "no BVH is written" in livetrack("retarget", clip, "-o", "a.glb", "--rotation-order", "ZYX", code=2).stderr
