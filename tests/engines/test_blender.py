"""Opt-in: BPY_PYTHON=/path/to/python pytest -m blender"""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from livetrack.formats.bvh.reader import read_bvh
from livetrack.geometry.axes import z_up_points
from tests.support import livetrack, need, shared, walk, write_motion

pytestmark = pytest.mark.blender
FRAMES = (0, 100, 239)


@pytest.mark.parametrize("avatar", [None, "avatars/cryptovoxels.vrm", "bvh-dialects/lafan1_local_axes.bvh"])
def test_blender_imports_each_format_upright_at_the_right_size_and_speed(avatar):
    need(python := os.environ.get("BPY_PYTHON"), "BPY_PYTHON")
    # The bpy module is Blender without its command line: the script is the sixth argument.
    Path("blender").write_text(f'#!/bin/sh\nshift 5\nexec "{python}" "$@"\n')
    Path("blender").chmod(0o755)
    write_motion(Path("walk.bvh"), walk())
    for suffix in ("bvh", "glb", "fbx"):
        arguments = ["--avatar", shared(f"data/{avatar}")] if avatar else []
        livetrack("retarget", "walk.bvh", "-o", "out", "--format", suffix, "--blender", "./blender", *arguments)
    ours = read_bvh(Path("out/walk.bvh")).motion
    expected = z_up_points(ours.world_poses()[0][list(FRAMES)]) / 100
    assert 1.2 < np.ptp(expected[0, :, 2]) < 1.9
    for suffix in ("bvh", "glb", "fbx"):
        script = Path(__file__).with_name("in_blender.py")
        said = subprocess.run([python, script, f"out/walk.{suffix}", *map(str, FRAMES)], capture_output=True, text=True)
        result = json.loads(said.stdout.partition("RESULT")[2].splitlines()[0])
        poses = [{name.replace(" ", "_"): at for name, at in pose.items()} for pose in result["poses"]]
        assert result["seconds"] == pytest.approx(walk().duration_s, abs=0.002), suffix
        bones = [name for name in ours.skeleton.names if name in poses[0]]  # an end that carries no mesh is no bone
        joints = [ours.skeleton.names.index(name) for name in bones]
        assert len(bones) >= 22
        assert_allclose(
            [[pose[name] for name in bones] for pose in poses], expected[:, joints], atol=0.001, err_msg=suffix
        )
