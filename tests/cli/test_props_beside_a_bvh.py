"""The props that were written beside a BVH go with it into every command."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack import Editor
from livetrack.body.humanoid import BONE_INDEX
from livetrack.formats.bvh.props import prop_paths, save_props
from livetrack.formats.bvh.reader import read_bvh
from livetrack.formats.bvh.writer import write_bvh
from livetrack.formats.gltf.glb import read_glb
from livetrack.tracking.frame import Device, Frame
from tests.cli.test_loops import Z_UP, whole_demo
from tests.cli.test_scenes_and_clips import tracks
from tests.figures import Figure
from tests.scripted import run_scripted
from tests.support import demo, livetrack, with_noise


@pytest.fixture(autouse=True)
def _walk_with_a_sword(_in_scratch_folder):
    """Beside it are another performer's file and their prop."""
    walk = whole_demo().trimmed(90, 170)
    positions, rotations = (each[:, BONE_INDEX["RightHand"]] for each in walk.motion.world_poses())
    sword = np.hstack([positions + Rotation.from_quat(rotations).apply((-0.08, 0.0, 0.2)), rotations])
    write_bvh(Path("walk.bvh"), walk)
    save_props(prop_paths(Path("walk.bvh"), ["sword"]), replace(walk, props={"sword": sword}), None)
    shutil.copy("walk.bvh", "walk.1.bvh")
    shutil.copy("walk.sword.bvh", "walk.1.shield.bvh")


def reach(stem):
    """Return how far the sword is from the right wrist in each frame, in the files' unit."""
    assert [each.name for each in Path().glob(f"{stem}.*.bvh")] == [f"{stem}.sword.bvh"]
    body, sword = (read_bvh(Path(name)).motion for name in (f"{stem}.bvh", f"{stem}.sword.bvh"))
    wrist = body.world_poses()[0][:, body.skeleton.index("RightHand")]
    return np.linalg.norm(sword.translations[:, 0] - wrist, axis=1)


def test_retarget_loop_and_the_editor_keep_the_sword_in_the_hand():
    livetrack("retarget", "walk.bvh", "-o", "again.bvh")
    Path("cycle.sword.bvh").write_text("mine")
    assert "cycle.sword.bvh" in livetrack("loop", "walk.bvh", "-o", "cycle.bvh", code=2).stderr
    assert not Path("cycle.bvh").exists()
    livetrack("loop", "walk.bvh", "-o", "cycle.bvh", "--overwrite")
    Editor("walk.bvh").save("edited.bvh")
    for stem in ("again", "cycle", "edited"):
        assert_allclose(reach(stem), 100 * np.hypot(0.08, 0.2), atol=0.05)


def test_a_prop_beside_another_rig_is_in_its_unit_and_axes_and_rises_with_it_to_the_floor():
    livetrack("retarget", "walk.bvh", "--avatar", Figure(axes=Z_UP, unit_m=0.0254).bvh(), "-o", "z.bvh")
    for path in (Path("z.bvh"), Path("z.sword.bvh")):
        head, rows = path.read_text().split("Frame Time: ")
        frame_time, *rows = rows.splitlines()
        np.savetxt(
            path,
            np.loadtxt(rows) + 8 * np.eye(len(rows[0].split()))[2],
            "%.5f",
            header=f"{head}Frame Time: {frame_time}",
            comments="",
        )
    editor = Editor("z.bvh")
    editor.save("edited.bvh")
    assert_allclose(reach("edited"), reach("z"), atol=0.01)
    editor.save("edited.glb")
    livetrack("retarget", "z.bvh", "-o", "ours.bvh")
    assert_allclose(reach("ours"), 2.54 * reach("z"), atol=1.5)
    sword_cm = read_bvh(Path("ours.sword.bvh")).motion.translations[:, 0]
    assert_allclose(100 * tracks("edited.glb")["edited"]["sword", "translation"], sword_cm, atol=0.5)


def test_in_a_scene_a_prop_has_its_own_name_and_is_under_no_performer():
    livetrack("retarget", "walk.bvh", "walk.1.bvh", "--avatar", "unreal", "-o", "s.glb")
    livetrack("retarget", "walk.bvh", "--avatar", "unreal", "-o", "alone.glb")
    document = read_glb(Path("s.glb")).document
    assert {"sword", "shield"} <= {document["nodes"][node]["name"] for node in document["scenes"][0]["nodes"]}
    in_scene, alone = (tracks(f"{stem}.glb")[stem]["sword", "translation"] for stem in ("s", "alone"))
    assert_allclose(in_scene, alone, atol=0.01)


def test_solving_as_live_says_that_it_leaves_props_out():
    devices = (*demo()[1][0].devices, Device("sword", "prop"))
    frames = [
        Frame.from_poses(
            each.time, devices, np.vstack([each.positions, (1, 1, 1)]), np.vstack([each.rotations, (0, 0, 0, 1)])
        )
        for each in demo()[1][:45]
    ]
    run_scripted(with_noise(frames), calibration_in_force=demo()[0], record=Path("take"))
    assert livetrack("solve", "take.mcap", "-o", "live.bvh", "--as-live").stderr.count("without sword") == 1
