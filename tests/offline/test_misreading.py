"""A solve that goes badly names the flags that may have misread its log."""

from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from tests.formats import foreign_logs as logs
from tests.support import demo, livetrack


@cache
def whole_demo():
    return np.array([frame.poses for frame in demo()[1][::3]], float)


def solved(*flags):
    return livetrack("solve", logs.PATH, "-o", "out.bvh", "--overwrite", *flags).stderr


def test_a_misfit_is_blamed_on_the_doubt_that_the_log_has_raised():
    logs.write_long(f"t,name,{logs.POSE}", lambda t, at, p: [t, logs.NAMES[at], *p[:6], -p[6]], whole_demo())
    said = solved()
    assert "inverse = true" in said.partition("MISFIT")[2]
    said = solved("--input-columns", logs.mapping("inverse = true"))
    assert "MISFIT" not in said
    assert "misread" not in said


def with_angles(t, at, pose):
    y, x, z = logs.euler("yxz", pose)
    return [t, logs.NAMES[at], *pose[:3], x, y, z]


def test_a_jump_casts_doubt_on_a_chosen_order_of_turns_and_not_on_an_engines():
    poses = whole_demo()[:145].copy()
    poses[120:123, 5, 3:] = (Rotation.from_quat(poses[120:123, 5, 3:]) * Rotation.from_rotvec([0, 1, 0])).as_quat()
    logs.write_long("t,name,x,y,z,rx,ry,rz", with_angles, logs.in_axes("unity", poses))
    assert "try another order as --input-euler" in solved("--input-axes", "unity", "--input-euler", "yxz")
    said = solved("--input-axes", "unity")
    assert "Tracking faults" in said
    assert "--input-euler" not in said


def test_a_misfit_in_a_wrong_order_of_turns_names_its_flag():
    poses = whole_demo()[:145].copy()  # too short to show whether devices turn with the body
    foot = Rotation.from_quat(poses[:, 3, 3:])
    strap = foot[0].inv() * Rotation.from_euler("YX", [20, 88], degrees=True)  # so that it points up
    poses[:, 3, 3:] = (foot * strap).as_quat()
    logs.write_long("t,name,x,y,z,rx,ry,rz", with_angles, poses)
    assert "Try another --input-axes or --input-euler" in solved("--input-euler", "xyz")
    assert "--input-euler" not in solved("--input-euler", "yxz")


def test_a_misfit_in_another_tools_log_names_the_flags_and_in_our_own_does_not():
    poses = whole_demo().copy()
    poses[150:, [3, 4]] = poses[150:, [4, 3]]  # the feet's trackers change places
    logs.write_long(f"t,name,{logs.POSE}", lambda t, at, pose: [t, logs.NAMES[at], *pose], poses)
    assert "Try another --input-axes or --input-quaternions" in solved()
    logs.write_long(f"time,device,role,{logs.POSE}", lambda t, at, pose: [t, at, logs.ROLES[at], *pose], poses)
    said = solved()
    assert "MISFIT" in said
    assert "--input" not in said
