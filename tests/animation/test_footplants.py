import json
from pathlib import Path

import numpy as np
import pybvh
import pytest
from numpy.testing import assert_allclose

from livetrack import Editor, LivetrackError
from livetrack.animation.contacts import planted_spans
from livetrack.body.humanoid import BONE_INDEX, both_sides
from livetrack.formats.bvh.reader import read_bvh
from livetrack.formats.bvh.writer import BvhWriter
from livetrack.formats.documents.footplants_json import load_plants, save_plants
from livetrack.simulation.demo import perform
from tests.support import bvh_positions, demo_motion, livetrack, shared


@pytest.mark.parametrize("rate", [24, 60, 250])
def test_plants_are_at_the_same_times_at_any_frame_rate_and_through_jitter(rate):
    heel = perform(rate).world_poses()[0][:, BONE_INDEX["LeftFoot"]]
    heel += np.random.default_rng(0).normal(0, 0.0005, heel.shape)
    spans = np.array(planted_spans(heel, 1 / rate)) / rate
    swings = 1.9 + 1.1 * np.arange(6)  # each lasts 0.55 s
    assert_allclose(spans[:-1, 1], swings + 0.04, atol=0.06)
    assert_allclose(spans[1:, 0], swings + 0.51, atol=0.06)


def test_a_foot_held_still_in_the_air_is_not_planted():
    heights = np.interp(np.arange(180), [0, 60, 70, 179], [0.07, 0.07, 0.4, 0.4])
    ((first, last),) = planted_spans(np.outer(heights, [0, 1, 0]), 1 / 60)
    assert first == 0 and 57 <= last <= 60


def write_skating_walk():
    motion = demo_motion()
    writer = BvhWriter(Path("walk.bvh"), motion.skeleton, 90, 0.0)
    for index, poses in enumerate(np.concatenate([motion.translations, motion.local_rotations], axis=-1)[:800]):
        poses[0, [0, 2]] += 0.015 * np.sin(index / np.array([11, 17]))
        writer.add(index / 90, poses)
    writer.close()


def slide(positions, names, plants):
    spans = [positions[p["first_frame"] : p["last_frame"] + 1, names.index(p["joint"])] for p in plants]
    return np.concatenate([np.linalg.norm(np.diff(span, axis=0), axis=1) for span in spans]).mean()


def test_find_edit_and_apply():
    write_skating_walk()
    livetrack("footplants", "walk.bvh", "-o", "plants.json")
    document = json.loads(Path("plants.json").read_text())
    assert {plant["joint"] for plant in document["plants"]} == {"LeftFoot", "RightFoot", "LeftToes", "RightToes"}
    dropped = [plant for plant in document["plants"] if plant["first_frame"] == 0 and "Left" in plant["joint"]]
    document["plants"] = [plant for plant in document["plants"] if plant not in dropped]
    Path("plants.json").write_text(json.dumps(document))
    livetrack("footplants", "walk.bvh", "--apply", "plants.json", "-o", "clean.bvh")
    before, after, names = bvh_positions("walk.bvh"), bvh_positions("clean.bvh"), list(BONE_INDEX)
    assert slide(after, names, document["plants"]) < 0.05 * slide(before, names, document["plants"])
    assert slide(after, names, dropped) > 0.3 * slide(before, names, dropped)
    assert abs(after - before)[:, both_sides("Hand")].max() < 0.04
    assert abs(np.diff(after - before, axis=0)).max() < 0.02
    assert "RightHand" in livetrack("footplants", "walk.bvh", "--joint", "RightHand", "--height", 2).stdout


@pytest.mark.parametrize(
    ("name", "unit", "up"),
    [
        ("cmu_raw_amc2bvh", 0.056, "y"),
        ("mocapbank_armsdown", 0.01, "y"),
        ("metres_15joints", 1.0, "y"),
        ("truebones_poser", 0.0254, "y"),
        ("mixamo_namespace", 0.01, "y"),
        ("zup_motion_yup_rest", 0.0254, "z"),
        ("sony_mocopi", 0.01, "y"),
    ],
)
def test_other_peoples_rigs_keep_their_hierarchy_and_stop_skating(name, unit, up):
    path = shared(f"data/bvh-dialects/{name}.bvh")
    editor = Editor(path)
    clip, names = editor.state.clip, editor.motion.skeleton.names
    assert (clip.metres_per_unit, clip.up_axis) == (pytest.approx(unit, rel=0.2), up)
    editor.detect_plants()
    editor.save_plants("plants.json")
    editor.apply_plants()
    editor.save("clean.bvh")
    clean, plants = read_bvh(Path("clean.bvh")), json.loads(Path("plants.json").read_text())["plants"]
    assert clean.hierarchy.split() == clip.bvh.hierarchy.split()
    before, after = clip.bvh.motion.world_poses()[0], clean.motion.world_poses()[0]
    assert slide(after, names, plants) < 0.25 * slide(before, names, plants)
    assert np.linalg.norm(after - before, axis=-1).mean() * unit < 0.03


@pytest.mark.parametrize("name", ["A11_CrawlForward", "A09_LieT2", "A01_Stand", "D6_CartWheel"])
def test_up_is_found_when_the_performer_is_not_upright(name):
    assert Editor(shared(f"data/motion/training/accad/Female1_{name}.bvh")).state.clip.up_axis == "y"


def test_applying_no_plants_keeps_the_motion():
    write_skating_walk()
    save_plants(Path("plants.json"), [], 800)
    livetrack("footplants", "walk.bvh", "--apply", "plants.json", "-o", "same.bvh")
    assert_allclose(*(pybvh.read_bvh_file(name).joint_positions() for name in ("walk.bvh", "same.bvh")), atol=1e-4)


@pytest.mark.parametrize(
    ("plant", "frames", "complaint"),
    [
        ({"joint": "LeftFot", "first_frame": 1, "last_frame": 2}, 800, "Did you mean 'LeftFoot'"),
        ({"joint": "LeftFoot", "first_frame": 3, "last_frame": 2}, 800, "first before the last"),
        ({"joint": "LeftFoot", "first_frame": 3, "last_frame": 800}, 800, "0 to 799"),
        ({"joint": "LeftFoot", "first_frame": "3"}, 800, "whole"),
        ({"joint": "LeftFoot", "first_frame": 1, "last_frame": 2}, 70, "is for 70 frames"),
    ],
)
def test_mistakes_in_the_file_are_named(plant, frames, complaint):
    write_skating_walk()
    Path("p.json").write_text(
        json.dumps({"format": "livetrack-footplants", "version": 1, "frames": frames, "plants": [plant]})
    )
    with pytest.raises(LivetrackError, match=complaint):
        Editor("walk.bvh").load_plants("p.json")


def test_overlapping_plants_become_one():
    plants = [{"joint": "A", "first_frame": a, "last_frame": b} for a, b in ((8, 12), (0, 9), (20, 21))]
    Path("p.json").write_text(
        json.dumps({"format": "livetrack-footplants", "version": 1, "frames": 30, "plants": plants})
    )
    assert [(plant.first_frame, plant.last_frame) for plant in load_plants(Path("p.json"))[0]] == [(0, 12), (20, 21)]
