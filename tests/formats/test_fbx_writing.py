"""What our FBX holds, record by record. tests/engines/fbx plays it in other programs."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from livetrack.animation.performance import Marker, Performance
from livetrack.formats.performances import WRITERS
from livetrack.formats.saving import Saving
from livetrack.tracking.timecode import Timecode, TimecodeRate
from livetrack.tracking.timecode_track import SyncPoint, TimecodeTrack
from tests.engines.fbx.characters import COUNT, SWORD, TIMES, dancer, save_both
from tests.engines.fbx.likeness import assert_sound
from tests.engines.fbx.readers import assert_shows, in_three, in_ufbx, job
from tests.engines.fbx.tree import read_tree
from tests.engines.three import Gltf
from tests.figures import Figure
from tests.support import livetrack, write_motion

TICKS_A_SECOND = 46_186_158_000


def written(performance, name="out.fbx"):
    WRITERS[".fbx"](Path(name), performance, Saving())
    return read_tree(name)


def objects(tree, kind):
    return {node.values[1].partition("\x00\x01")[0]: node for node in tree.one("Objects").all(kind)}


def test_retarget_needs_no_other_program(monkeypatch):
    write_motion(Path("walk.bvh"), dancer().motion)
    monkeypatch.setenv("PATH", "")
    assert "Wrote walk.fbx" in livetrack("retarget", "walk.bvh", "-o", "walk.fbx").stdout
    tree = read_tree("walk.fbx")
    assert_sound(tree)
    settings = {name: each[-1] for name, each in tree.one("GlobalSettings").properties.items()}
    assert (settings["UpAxis"], settings["UnitScaleFactor"]) == (1, 1.0)
    models = objects(tree, "Model")
    assert [models[name].values[2] for name in ("Armature", "Hips", "Body")] == ["Null", "LimbNode", "Mesh"]
    assert 70.0 < models["Hips"].properties["Lcl Translation"][-2] < 110.0
    assert not any("Lcl Scaling" in model.properties for model in models.values())


@pytest.mark.parametrize(
    ("frame_time_s", "mode", "rate_hz"),
    [
        (1 / 60, 3, 60),
        (0.008333, 1, 120),
        (0.04, 10, 25),
        (1 / 29.97, 9, 30_000 / 1001),
        (0.011111, 14, 90),
        (0.08, 14, 12.5),
    ],
)
def test_any_frame_rate_is_stated_and_has_a_key_on_each_frame(frame_time_s, mode, rate_hz):
    tree = written(Performance.of(replace(dancer().motion, frame_time_s=frame_time_s)))
    settings = tree.one("GlobalSettings").properties
    assert (settings["TimeMode"][-1], settings["CustomFrameRate"][-1]) == (mode, rate_hz)
    for curve in tree.one("Objects").all("AnimationCurve"):
        assert_allclose(curve.one("KeyTime").values[0], np.arange(COUNT) * TICKS_A_SECOND / rate_hz, rtol=0, atol=1)


def test_angles_go_on_past_a_turn():
    tree = written(Performance((dancer(),)))
    curves = [curve.one("KeyValueFloat").values[0] for curve in tree.one("Objects").all("AnimationCurve")]
    assert max(np.ptp(values) for values in curves) > 450.0
    assert max(abs(np.diff(values)).max() for values in curves) < 120.0


def test_one_frame_is_a_pose():
    assert_sound(written(Performance((dancer(),)).trimmed(3, 3)))


def test_the_timecode_and_markers_are_on_the_stack_and_the_first_joint():
    start = Timecode.parse("10:20:30;15", TimecodeRate.parse("29.97df"))
    text = 'a "good" one,\nçok iyi\x00\x01'
    timecodes = TimecodeTrack((SyncPoint(0.0, start),), 0.0)
    tree = written(Performance((dancer(),), markers=[Marker(0.25, text)], timecodes=timecodes))
    for owner in (objects(tree, "AnimationStack")["out"], objects(tree, "Model")["Hips"]):
        notes = {name: each[-1] for name, each in owner.properties.items() if "U" in each[2]}
        assert (notes["Timecode"], notes["TimecodeRate"]) == ("10:20:30;15", "29.97df")
        assert json.loads(notes["Markers"]) == [{"time_s": 0.25, "text": text}]


def test_names_stay_names():
    names = {"épée 剣": "épée 剣", "a\x00\x01Deformer": r"a\x00\x01Deformer", "b::c": "b__c", "\udcff": r"\udcff"}
    written(Performance((dancer(),), dict.fromkeys(names, SWORD)), "a; b.fbx")
    (result,) = in_ufbx(job("a; b.fbx", TIMES))
    assert set(names.values()) <= result["clips"]["a; b"]["places"].keys()


def test_a_picture_is_embedded_under_a_name_that_leads_nowhere_else():
    avatar = Gltf(Figure()).with_mesh("Face", ["JawOpen"]).with_picture(7)
    avatar.document["images"][0]["name"] = "..\\../../skin.png"
    _, path = save_both("out", [avatar.save("avatar.glb")])
    (video,) = read_tree(path).one("Objects").all("Video")
    assert Path(video.one("RelativeFilename").values[0]).match("skin_????????.png")
    assert not set("/\\") & set(video.one("Filename").values[0])
    assert video.one("Content").values[0] in avatar.binary


def test_a_surface_keeps_its_outside_and_its_place_in_the_picture():
    avatar = Gltf(Figure()).with_mesh("Face", ["JawOpen"]).with_picture(7)
    attributes = avatar.document["meshes"][0]["primitives"][0]["attributes"]
    attributes["TEXCOORD_0"] = avatar.floats(np.array([(0, 0), (1, 0.25), (0.5, 1)]))
    attributes["NORMAL"] = avatar.floats(np.full((3, 3), 3**-0.5))
    _, path = save_both("out", [avatar.save("avatar.glb")])
    face = objects(read_tree(path), "Geometry")["Face"]
    assert face.one("PolygonVertexIndex").values[0].tolist() == [0, 1, -3]
    assert_allclose(face.one("Vertices").values[0], 10 * np.eye(3).ravel(), atol=1e-5)
    assert_allclose(face.one("LayerElementNormal").one("Normals").values[0], 3**-0.5, atol=1e-6)
    assert face.one("LayerElementUV").one("UV").values[0].tolist() == [0, 1, 1, 0.75, 0.5, 0]


def test_matrices_mirrors_and_a_mesh_on_a_joint_stay_in_place():
    avatar = Gltf(Figure()).with_mesh("Face", ["JawOpen", "Smile"], weights=[0.0, 0.5]).with_mesh("Hat", ["Tilt"])
    nodes = avatar.document["nodes"]
    nodes[avatar.nodes["Hat"]]["matrix"] = [0, 2, 0, 0, 1, 0, 0, 0, 0, 0, 3, 0, 0.1, 0.2, 0.3, 1]
    nodes[avatar.nodes["Chest"]]["mesh"] = nodes[avatar.nodes["Hat"]]["mesh"]
    gltf, fbx = save_both("out", [avatar.save("avatar.glb")])
    assert_shows(*in_ufbx(job(fbx, TIMES)), *in_three(job(gltf, TIMES)))
    models = objects(read_tree(fbx), "Model")
    kinds = [models[name].values[2] for name in ("Chest", "Chest_mesh", "LeftToes", "sword")]
    assert kinds == ["LimbNode", "Mesh", "LimbNode", "Null"]


def test_a_broken_mesh_is_named_and_leaves_no_file():
    avatar = Gltf(Figure()).with_mesh("Face", ["JawOpen"])
    avatar.document["meshes"][0]["primitives"][0]["material"] = 5
    write_motion(Path("walk.bvh"), dancer().motion)
    said = livetrack("retarget", "walk.bvh", "--avatar", avatar.save("a.glb"), "-o", "out.fbx", code=2).stderr
    assert "out.fbx" in said and "its materials have no number 5" in said
    assert not Path("out.fbx").exists()


def test_clips_are_refused_through_blender_and_written_without_it():
    for name in ("a.bvh", "b.bvh"):
        write_motion(Path(name), dancer().motion)
    command = ["retarget", "a.bvh", "b.bvh", "--clips", "-o", "out.fbx"]
    assert "Leave out --blender" in livetrack(*command, "--blender", sys.executable, code=2).stderr
    livetrack(*command)
    assert list(objects(read_tree("out.fbx"), "AnimationStack")) == ["a", "b"]
