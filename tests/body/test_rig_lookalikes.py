"""Joints whose names or places only look like a bone's, numbers in the wrong unit, and names in other code pages."""

import unicodedata
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from livetrack import LivetrackError
from livetrack.body.rigs.rig import Hints
from livetrack.formats.avatars import load_avatar
from livetrack.formats.bvh.humanoid_clip import read_humanoid_clip
from livetrack.formats.documents.mapping_toml import load_mapping
from tests.body.test_odd_rigs import (
    BLENDER,
    HOCKS,
    Z_UP,
    bones_of_avatar,
    bones_of_clip,
    check_motion,
    true_bones,
    under_a_root,
)
from tests.figures import FRAMES, PHASE, person
from tests.support import livetrack

ROOTED = under_a_root(person(), (0, 0, 1))


def with_first(joints, names):
    """Return a figure with more joints, which the file has before the body's own."""
    return replace(ROOTED, joints=joints | ROOTED.joints).named(names)


def with_prefix(prefix):
    return person().named({key: prefix + person().name(key) for key in person().tree})


LOOKALIKES = {
    "metatarsals": person().having({"*Meta": ("*Foot", (0.09, 0.06, 0.02)), "*Toes": ("*Meta", (0.09, 0.025, 0.13))}),
    "a weapon at the wrist": with_first({"*Held": ("*Hand", (0.72, 1.43, 0))}, {"*Held": "weapon_{l}"}),
    "a root like a head": ROOTED.named({"Root": "Pumpkinhead"}),
    "a root called head": ROOTED.named({"Root": "head", "Head": "Skull"}),
    "a camera": with_first({"Eye": ("Root", (0, 1.7, 0))}, {"Eye": "CameraHead"}),
    "a tail with a head": with_first({"Tail": ("Hips", (0, 0.9, -0.6))}, {"Tail": "snake_head"}),
    "a holster": with_first({"*Belt": ("Hips", (0.2, 1, 0))}, {"*Belt": "attach_hand_{l}"}),
    "a mechanism": with_first({"*Works": ("Root", (0.09, 0.08, 0))}, {"*Works": "MCH-foot.{s}"}),
    "an animal's legs as well": with_first(
        {"*Stifle": ("*UpperLeg", (0.09, 0.62, 0.12)), "*Hock": ("*Stifle", (0.09, 0.33, -0.12))},
        {"*Stifle": "DigiShin.{s}", "*Hock": "DigiAnkle.{s}"},
    ),
    "a hock below a shin, and a paw": person()
    .having(HOCKS)
    .named(BLENDER | {"*Hock": "tarsus.{s}", "*Foot": "paw.{s}"}),
    "an ankle, a foot and no toes": person().having(HOCKS, without=["*Toes"]).named(BLENDER | {"*Hock": "ankle.{s}"}),
    "an ankle and a ball": person().having(HOCKS).named(BLENDER | {"*Hock": "ankle.{s}", "*Foot": "ball.{s}"}),
    "two feet a leg": person().having(HOCKS).named(BLENDER | {"*Hock": "foot1.{s}", "*Foot": "foot2.{s}"}),
    "Acclaim's wrists, two thirds down a long forearm": person()
    .having({"*Twist": ("*LowerArm", (0.69, 1.43, 0)), "*Hand": ("*Twist", (0.8, 1.43, 0))})
    .having({"*Finger": ("*Hand", (0.86, 1.42, 0))})
    .named({"*Twist": "{S}Hand", "*Hand": "{S}FingerBase"}),
    "a troll": with_prefix("Troll_"),
    "a dummy": with_prefix("Crash Dummy "),
    "a target": with_prefix("Target."),
}


@pytest.mark.parametrize("name", LOOKALIKES)
def test_the_true_bones_are_found_without_a_warning(name):
    figure = LOOKALIKES[name]
    clip = read_humanoid_clip(figure.bvh())
    assert bones_of_clip(clip) == true_bones(figure) and clip.warnings == []
    check_motion(clip, figure)
    file = load_avatar(figure.glb())
    assert bones_of_avatar(file) == true_bones(figure) and file.warnings == []


@pytest.mark.parametrize(
    ("bone", "place", "words"),
    [
        ("Head", ("Head", (0, 2.6, 0)), "its head, Extra, is 2.0 legs"),
        ("LeftHand", ("LeftHand", (0.85, 1.43, 0)), "152%"),
    ],
)
def test_a_joint_that_makes_no_person_is_told(bone, place, words):
    path = person().having({"Extra": place}).bvh()
    assert words in read_humanoid_clip(path, Hints(0.01, joints={bone: "Extra"})).warnings[-1]
    assert read_humanoid_clip(path, Hints(joints={bone: bone})).warnings == []


def bobbing_walk(root_factor=1.0, angle_factor=1.0):
    """Write a walk whose root's positions, or whose angles, are multiplied."""
    walk = person().shifts["Hips"] + np.outer(0.02 * np.cos(2 * PHASE) - 0.04, (0, 1, 0))
    head, _, rows = replace(person(), shifts={"Hips": walk}).bvh_text().partition("Frame Time: 0.04\n")
    values = np.loadtxt(rows.splitlines())
    values[:, :3] *= root_factor
    values[:, 3:] *= angle_factor
    np.savetxt("walk.bvh", values, header=f"{head}Frame Time: 0.04", comments="")
    return Path("walk.bvh")


@pytest.mark.parametrize(
    ("factors", "words"),
    [
        ({"root_factor": 0.01}, "positions were 100 times"),
        ({"root_factor": 0.001}, "positions were 1000 times"),
        ({"root_factor": 100}, "positions were 0.01 times"),
        ({"angle_factor": np.pi / 180}, "in radians"),
    ],
)
def test_numbers_in_a_wrong_unit_are_told(factors, words):
    (warning,) = read_humanoid_clip(bobbing_walk(**factors)).warnings
    assert words in warning and "mapping" not in warning
    assert read_humanoid_clip(bobbing_walk()).warnings == []


def test_a_statue_on_wheels_and_someone_who_stands_still_are_not_taken_for_radians():
    swaying = {key: turns / 30 for key, turns in person().turns.items()}
    assert read_humanoid_clip(replace(person(), turns={}).bvh()).warnings == []
    still = replace(person(), turns=swaying, shifts={"Hips": np.zeros((FRAMES, 3))})
    assert read_humanoid_clip(still.bvh()).warnings == []


NAMES = {  # the first in GBK is also UTF-8, by chance
    "gbk": ("头", "左手", "右手"),
    "big5": ("頭", "左手", "右手"),
    "euc-kr": ("머리", "왼손", "오른손"),
    "shift-jis": ("頭", "左手首", "右手首"),
    "latin-1": ("Schädel", "Mão_L", "Mão_R"),
}


@pytest.mark.parametrize("code_page", NAMES)
def test_a_rig_and_its_mapping_may_each_be_in_a_code_page(code_page):
    names = dict(zip(("Head", "LeftHand", "RightHand"), NAMES[code_page], strict=True))
    figure = person().named(names)
    lines = "[bones]\n" + "".join(f'{bone} = "{name}"\n' for bone, name in names.items())
    for of_rig, of_mapping in ((code_page, code_page), ("utf-8", code_page), (code_page, "utf-8")):
        Path("mapping.toml").write_text(lines, of_mapping)
        hints = load_mapping(Path("mapping.toml"))
        assert bones_of_clip(read_humanoid_clip(figure.bvh(encoding=of_rig), hints)) == true_bones(figure)
        assert bones_of_avatar(load_avatar(figure.glb(), hints)) == true_bones(figure)


def test_a_mapping_finds_a_name_whose_accents_are_decomposed():
    figure = person().named({"Head": unicodedata.normalize("NFD", "Tête")})
    Path("mapping.toml").write_text('[bones]\nHead = "Tête"', "utf-8")
    assert bones_of_clip(read_humanoid_clip(figure.bvh(), load_mapping(Path("mapping.toml")))) == true_bones(figure)


def test_a_mapping_may_have_a_character_that_ends_in_the_byte_of_a_backslash():
    Path("mapping.toml").write_text('[bones]\nHips = "センター"\nHead = "表情"', "shift-jis")
    assert load_mapping(Path("mapping.toml")).joints == {"Hips": "センター", "Head": "表情"}


def test_a_rig_in_feet_has_its_true_size_and_one_in_no_usual_unit_says_so():
    figure = replace(person(), unit_m=0.3048)
    check_motion(read_humanoid_clip(figure.bvh()), figure)
    assert "no usual unit" not in livetrack("rig", "figure.bvh").stdout
    assert "no usual unit" in livetrack("rig", replace(person(), unit_m=0.003).bvh()).stdout


def test_the_advice_on_a_mirrored_clip_works_on_its_draft():
    path = replace(person(), axes=np.diag([-1, 1, 1])).bvh()
    said = livetrack("rig", path, "-o", "draft.toml").stderr
    assert "delete a draft's [bones]" in said and said.count("in a mapping file") == 1
    Path("draft.toml").write_text(Path("draft.toml").read_text().partition("[bones]")[0] + "mirrored = true")
    clip = read_humanoid_clip(path, load_mapping(Path("draft.toml")))
    assert bones_of_clip(clip) == true_bones(person()) and clip.warnings == []


def test_a_gltf_that_lies_on_its_back_is_told():
    assert "head towards z, though y is up" in load_avatar(replace(person(), axes=Z_UP).glb()).notices[1]
    assert len(load_avatar(person().glb()).notices) == 1


def test_a_bad_row_is_named_by_its_line():
    lines = person().bvh_text().splitlines()
    lines[-4:-3] = ["", "# a comment", "nan " + lines[-4].partition(" ")[2]]
    Path("bad.bvh").write_text("\n".join(lines))
    with pytest.raises(LivetrackError, match=f"on line {len(lines) - 3}, frame {FRAMES - 4} must"):
        read_humanoid_clip(Path("bad.bvh"))
