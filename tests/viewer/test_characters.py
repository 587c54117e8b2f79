"""The editor's motion on avatars: what is shown of it against three.js, and what is saved against `retarget`."""

import json
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pybvh
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import KDTree

from livetrack import Editor
from livetrack.drawing.skin import PosedSkin, Skin
from livetrack.errors import LivetrackError
from livetrack.formats.logs.tracker_csv import write_csv
from livetrack.geometry.rotations import rotate
from livetrack.tracking.frame import Device
from livetrack.viewer.character import Character
from livetrack.viewer.showing import Showing
from testkit.characters import character
from tests.engines.three import played
from tests.support import ROOT, bvh_positions, demo, livetrack, shared, walk, write_motion
from tests.viewer.takes import write_duet


@pytest.fixture(autouse=True)
def _character():
    character().save(Path("me.glb"))


def finished(editor):
    showing = Showing(editor.parts)
    showing.start()
    showing._whole.result(timeout=120)
    return showing


def points_shown(editor, showing, frame, at=0):
    figure = Character.of(editor.parts[at].avatar.file)
    moment = showing.at(frame, [None] * len(editor.parts))
    skin = Skin(figure.glb, figure.meshes, {})
    return PosedSkin(skin, figure.skinning(moment.poses[at]), figure.morph_weights(moment.faces[at])).points()


def points_in_three(file, times):
    played([])  # which skips the test if three.js is missing
    script = ROOT / "tests/engines/points_in_three.cjs"
    run = subprocess.run(["node", script, file, json.dumps(times)], capture_output=True, check=True)
    return np.array(json.loads(run.stdout))


def farthest_apart_m(ours, theirs):
    return max(KDTree(ours).query(theirs)[0].max(), KDTree(theirs).query(ours)[0].max())


@pytest.mark.slow
def test_what_is_shown_of_a_duet_is_what_three_plays_of_the_saved_file():
    editor = Editor(write_duet(), performer="Ben")
    editor.use_avatar("me.glb")
    editor.performer = "Anna"
    editor.use_avatar("unreal")
    editor.trim(120, 180)
    editor.save("both.glb", everyone=True)
    assert not editor.unsaved
    showing = finished(editor)
    for frame, theirs in zip((0, 59), points_in_three("both.glb", [0.0, 59 / 60]), strict=True):
        ours = np.vstack([points_shown(editor, showing, frame, at) for at in (0, 1)])
        assert farthest_apart_m(ours, theirs) < 1e-4
    (jaw,) = Character.of(editor.parts[1].avatar.file).morph_weights(showing.at(0, [None, None]).faces[1]).values()
    assert jaw == pytest.approx((0.5,), abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "avatars/cryptovoxels.vrm",
        "avatars/vrm1_rig.vrm",
        "performance/avatars/human_male.glb",
        "performance/avatars/kenney_character.fbx",
        "motion/validation/02_01.bvh",
    ],
)
def test_real_characters_are_skinned_as_in_three(name):
    write_motion(Path("walk.bvh"), walk(300, 330))
    editor = Editor("walk.bvh")
    editor.use_avatar(shared(f"data/{name}"))
    editor.save("on.glb")
    (theirs,) = points_in_three("on.glb", [20 / 90])
    file = editor.parts[0].avatar.file
    if file.gltf:
        theirs = file.avatar.metres_per_unit * rotate(file.avatar.upright, theirs)
    assert farthest_apart_m(points_shown(editor, finished(editor), 20), theirs) < 1e-3


def test_a_frame_by_itself_stands_in_until_the_whole_is_ready_and_during_a_drag():
    write_motion(Path("walk.bvh"), walk())
    editor = Editor("walk.bvh")
    editor.use_avatar("me.glb")
    whole = finished(editor)
    before = points_shown(editor, whole, 100)
    assert_allclose(points_shown(editor, Showing(editor.parts), 100), before, atol=0.02)
    goal = editor.motion.pose(100).world_poses()[0][0] + (0.3, 0.6, 0.3)
    preview = whole.at(100, [editor.preview_drag(100, "LeftHand", goal)]).poses[0]
    editor.drag(100, "LeftHand", goal)
    assert not whole.is_of(editor.parts)
    for pose in (preview, finished(editor).at(100, [None]).poses[0]):
        assert_allclose(pose.world_poses()[0][pose.skeleton.index("LeftHand")], goal, atol=0.03)
    editor.undo()
    assert_allclose(points_shown(editor, finished(editor), 100), before)


@pytest.mark.parametrize("suffix", [".bvh", ".glb", ".vrma", pytest.param(".fbx", marks=pytest.mark.slow)])
def test_each_format_is_saved_on_the_avatar_as_retarget_saves_it(suffix):
    write_motion(Path("walk.bvh"), walk(300, 320))
    Path("theirs").mkdir()
    livetrack("retarget", "walk.bvh", "--avatar", "me.glb", "-o", f"theirs/out{suffix}")
    editor = Editor("walk.bvh")
    editor.use_avatar("me.glb")
    editor.save(f"out{suffix}")
    if suffix == ".bvh":
        assert_allclose(bvh_positions("out.bvh"), bvh_positions("theirs/out.bvh"), atol=1e-5)
    else:
        ours, theirs = (Editor(f"{folder}/out{suffix}").motion.world_poses()[0] for folder in (".", "theirs"))
        assert_allclose(ours, theirs, atol=1e-4)


def test_a_table_of_the_face_is_no_save_of_the_motion_and_no_input_is_replaced():
    editor = Editor(write_duet(), performer="Ben")
    editor.trim(120, 180)
    editor.use_avatar("me.glb")
    assert "the body" in editor.save("face.csv")[0]
    table = np.genfromtxt("face.csv", delimiter=",", names=True)
    assert table["JawOpen"][[0, -1]] == pytest.approx([0.5, 0.75], abs=1e-3)
    assert editor.roster.unsaved(1) == ["motion"]
    before = Path("me.glb").read_bytes()
    with pytest.raises(LivetrackError, match="input as well as the output"):
        editor.save("me.glb", overwrite=True)
    assert Path("me.glb").read_bytes() == before
    editor.use_avatar(None)
    editor.save("all.bvh", everyone=True)
    assert sorted(path.name for path in Path().glob("all*")) == ["all.Anna.bvh", "all.Ben.bvh"]


def test_a_trimmed_take_keeps_its_sword_beside_its_bvh():
    frames = []
    for frame in demo()[1][:270]:
        samples = np.append(frame.samples, frame.samples[-1:])
        frames.append(replace(frame, devices=(*frame.devices, Device("sword", role="prop")), samples=samples))
    write_csv(Path("take.csv"), frames)
    editor = Editor("take.csv")
    wanted = [editor.props(frame)["sword"][:3] for frame in range(150, 171)]
    editor.trim(150, 170)
    Path("cut.sword.bvh").write_text("mine")
    with pytest.raises(LivetrackError, match=r"cut\.sword\.bvh already exists"):
        editor.save("cut.bvh")
    assert not Path("cut.bvh").exists()
    assert editor.save("cut.bvh", overwrite=True) == []
    assert_allclose(pybvh.read_bvh_file("cut.sword.bvh").joint_positions()[:, 0] / 100, wanted, atol=1e-4)
    with pytest.raises(LivetrackError, match="input as well as the output"):
        editor.save("take.csv", overwrite=True)


def test_a_creature_gets_no_avatar():
    editor = Editor(shared("data/bvh-dialects/blender_nonhuman.bvh"))
    with pytest.raises(LivetrackError, match="Cannot use the rig"):
        editor.use_avatar("me.glb")
    assert editor.save("same.bvh") == []
