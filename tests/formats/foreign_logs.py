"""The demo's performer as other programs would log them. SciPy and the engines' definitions make the numbers."""

import re
import shlex
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack import LivetrackError, read_frames
from tests.support import demo, livetrack

PATH = Path("log.csv")
POSE = "x,y,z,qx,qy,qz,qw"
ROLES = ("head", "left_hand", "right_hand", "left_foot", "right_foot", "waist")
NAMES = ("Head", "LeftHand", "RightHand", "LeftFoot", "RightFoot", "Hips")
TIMES = np.arange(60) / 30
THEIRS_FROM_OURS = {
    "openvr": np.eye(3),
    "unity": np.diag([1.0, 1.0, -1.0]),
    "unreal": np.array([[0, 0, -1.0], [1, 0, 0], [0, 1, 0]]),
    "blender": np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "ros": np.array([[0, 0, -1.0], [-1, 0, 0], [0, 1, 0]]),
}


@cache
def walk():
    """Two seconds of walking at 30 Hz: poses (frames, devices, 7)."""
    return np.array([frame.poses for frame in demo()[1][270:450:3]], float)


def in_axes(axes, poses=None):
    poses = walk() if poses is None else poses
    change = THEIRS_FROM_OURS[axes]
    matrices = change @ Rotation.from_quat(poses[..., 3:].reshape(-1, 4)).as_matrix() @ change.T
    rotations = Rotation.from_matrix(matrices).as_quat().reshape(*poses.shape[:-1], 4)
    return np.concatenate([poses[..., :3] @ change.T, rotations], axis=-1)


def euler(order, pose, degrees=True):
    """The angles of a pose, in the order of the turns."""
    return Rotation.from_quat(pose[3:]).as_euler(order.upper(), degrees).tolist()


def write(header, rows, separator=","):
    lines = [header, *(separator.join(map(str, row)) for row in rows)]
    PATH.write_text("".join(f"{line}\n" for line in lines if line), "utf-8")


def write_long(header, row, poses=None, separator=","):
    """Write a row a device, which `row` makes of the time, the device's number and its pose."""
    poses = walk() if poses is None else poses
    rows = (row(k / 30, at, pose) for k, frame in enumerate(poses.tolist()) for at, pose in enumerate(frame))
    write(header, rows, separator)


def write_wide(start, group, first_cells, cells, poses=None):
    """Write a row a frame. `group` is each device's part of the header, with {name} or {number} in it."""
    poses = walk() if poses is None else poses
    groups = [group.format(name=name, number=at + 1) for at, name in enumerate(NAMES[: poses.shape[1]])]
    rows = (
        [*first_cells(k / 30), *(cell for at, pose in enumerate(frame) for cell in cells(k / 30, at, pose))]
        for k, frame in enumerate(poses.tolist())
    )
    write(",".join(filter(None, [start, *groups])), rows)


def mapping(text):
    Path("mapping.toml").write_text(text, "utf-8")
    return "mapping.toml"


def read(**options):
    """The frames, and what was said about them."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return list(read_frames(PATH, **options)), " ".join(str(each.message) for each in caught)


def refusal(**options):
    with pytest.raises(LivetrackError) as caught:
        read(**options)
    return str(caught.value)


def drafted(message):
    """Run the command that a message ends with, and return the draft that it writes."""
    livetrack(*shlex.split(message.partition("run: livetrack ")[2]))
    return Path("mapping.toml").read_text("utf-8")


def with_key(draft, line):
    """Return the path of a draft in which this line replaces a key, or its commented example."""
    edited, count = re.subn(rf"(?m)^(# )?{line.split()[0]} = .*$", line, draft, count=1)
    assert count == 1
    return mapping(edited)


def assert_is_the_walk(frames, devices=6):
    """Each device has the walk's samples, at its times, however they are spread over frames."""
    assert len(frames[-1].devices) == devices
    for slot in range(devices):
        own = {frame.samples["time"][slot]: frame.poses[slot] for frame in frames}
        assert_allclose(np.array(list(own)) - min(own), TIMES, atol=1.1e-3)
        poses = np.array(list(own.values()))
        assert_allclose(poses[:, :3], walk()[:, slot, :3], atol=1e-5)
        assert_allclose(abs((poses[:, 3:] * walk()[:, slot, 3:]).sum(axis=-1)), 1.0, atol=1e-5)
