"""What a glTF keeps beside the motion, and what is said of a scene of several."""

from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from livetrack.body.details import Details, bone_poses_of
from livetrack.body.face import EYE_BONES
from livetrack.formats.gltf.glb import read_glb
from livetrack.outputs.vmc.detail_bones import DetailBones, DetailTarget
from livetrack.tracking.timecode import Timecode, TimecodeRate
from livetrack.tracking.timecode_track import SyncPoint, TimecodeTrack
from tests.figures import person
from tests.formats.test_whole_performances import actor, preset_vrm, save
from tests.support import livetrack


def starting_at(label, rate):
    return TimecodeTrack((SyncPoint(50.0, Timecode.parse(label, TimecodeRate.parse(rate))),), 50.0)


@pytest.mark.parametrize(
    ("name", "label", "rate"), [("a.glb", "10:01:00;02", "29.97df"), ("a.vrma", "23:59:59:23", "23.976")]
)
def test_the_timecode_survives_another_retarget_at_another_frame_rate(name, label, rate):
    save(name, actor(), timecodes=starting_at(label, rate))
    livetrack("retarget", name, "-o", "b.glb", "--fps", "30")
    assert read_glb(Path("b.glb")).document["animations"][0]["extras"] == {"timecode": label, "timecode_rate": rate}


@pytest.mark.parametrize("label", ["noon", "10:00:00:25", 7])
def test_a_timecode_that_was_spoilt_is_refused_with_the_name_of_the_file(label):
    save("a.glb", actor(), timecodes=starting_at("10:00:00:00", "25"))
    glb = read_glb(Path("a.glb"))
    glb.document["animations"][0]["extras"]["timecode"] = label
    glb.save(Path("spoilt.glb"))
    assert (
        "Cannot read the animation in spoilt.glb" in livetrack("retarget", "spoilt.glb", "-o", "b.glb", code=2).stderr
    )


def test_the_mannequins_eyes_are_where_vmc_sends_them():
    own = actor()
    save("a.glb", own)
    nodes = {node["name"]: node for node in read_glb(Path("a.glb")).document["nodes"]}
    eyes = Details(EYE_BONES, bone_poses_of(own.details.rotations_of(EYE_BONES, 10)[0]))
    in_unity = DetailBones(DetailTarget(own.motion.skeleton, None, False), eyes, set()).unity_poses(eyes)[:, :3]
    assert_allclose([nodes[eye]["translation"] for eye in EYE_BONES], in_unity * (-1, 1, 1), atol=1e-6)


def test_what_an_avatar_lacks_is_said_of_each_performer_by_name():
    plain = person().glb("plain.glb")
    lines = save("all.glb", actor(name="Ann"), actor(name="Ben"), avatars=[plain, plain]).splitlines()
    assert [line.partition(" the fingers")[0] for line in lines] == [
        "Performer Ann: all.glb leaves out",
        "Performer Ben: all.glb leaves out",
    ]


def test_a_scene_says_that_it_is_no_vrm_and_one_performer_alone_stays_one():
    vrm = preset_vrm()
    said = save("all.glb", actor(name="Ann"), actor(name="Ben"), avatars=[vrm, vrm])
    assert said.count(f"without the spring bones and other VRM settings of {vrm.name}. --performer") == 1
    assert "extensions" not in read_glb(Path("all.glb")).document
    save("both.glb", actor(name="Ann"), actor(name="Ben"))
    run = livetrack("retarget", "both.glb", "--avatar", vrm, "--performer", "ben", "-o", "ben.glb")
    assert "spring bones" not in run.stderr
    assert read_glb(Path("ben.glb")).document["extensions"] == read_glb(vrm).document["extensions"]
