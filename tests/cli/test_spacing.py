"""Stance width and arm spacing, and remembering them for each avatar."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from livetrack.errors import LivetrackError
from livetrack.formats.avatars import load_avatar
from livetrack.formats.bvh.reader import read_bvh
from livetrack.formats.documents.remembered_spacings import spacing_path
from livetrack.outputs.vmc.encoder import VmcEncoder
from tests.support import demo_ticks, held_pose, livetrack, write_motion


@pytest.fixture(autouse=True)
def _files():
    write_motion(Path("stand.bvh"), held_pose({"LeftUpperArm": (0, 0, -90), "RightUpperArm": (0, 0, 90)}, seconds=0.1))
    write_motion(Path("hero.bvh"), held_pose(seconds=0.1))


def standing(*flags, avatar="hero.bvh"):
    """Return the last frame's positions by joint, and what was said."""
    said = livetrack("retarget", "stand.bvh", "--avatar", avatar, "-o", "out.bvh", "--overwrite", *flags).stderr
    motion = read_bvh(Path("out.bvh")).motion
    return dict(zip(motion.skeleton.names, motion.world_poses()[0][-1], strict=True)), said


def outwards_deg(at, start, end):
    x, y, _ = at[end] - at[start]
    return np.degrees(np.arctan2(x, -y))


def test_limbs_turn_outwards_and_the_feet_stay_flat_on_the_floor():
    plain, _ = standing()
    wide, _ = standing("--stance-width", 10, "--arm-spacing", 20)
    for side, sign in (("Left", 1), ("Right", -1)):
        assert outwards_deg(wide, f"{side}UpperLeg", f"{side}Foot") == pytest.approx(10 * sign, abs=0.3)
        assert outwards_deg(wide, f"{side}UpperArm", f"{side}Hand") == pytest.approx(20 * sign, abs=0.3)
        for part in ("Foot", "Toes"):
            assert wide[side + part][1:] == pytest.approx(plain[side + part][1:], abs=0.2)


def test_each_value_is_remembered_for_that_avatar_until_it_is_reset():
    plain, said = standing()
    assert "remembered" not in said
    standing("--stance-width", 10)
    wide, _ = standing("--arm-spacing", 20)
    Path("moved").mkdir()
    shutil.copy("hero.bvh", "moved")
    again, said = standing(avatar="moved/hero.bvh")
    assert "stance width of 10 and an arm spacing of 20" in said and "Give 0 for both" in said
    assert again["LeftFoot"] == pytest.approx(wide["LeftFoot"])
    Path("moved/hero.bvh").unlink()
    write_motion(Path("moved/hero.bvh"), held_pose(stature_m=1.2, seconds=0.1))
    assert load_avatar(Path("moved/hero.bvh")).avatar.spacing == (0, 0)
    standing("--stance-width", 0, "--arm-spacing", 0)
    reset, said = standing()
    assert reset["LeftHand"] == pytest.approx(plain["LeftHand"]) and "remembered" not in said


def test_the_first_version_of_the_file_is_read_and_a_broken_one_is_told_of_and_can_be_replaced():
    path = spacing_path("hero.bvh", load_avatar(Path("hero.bvh")).avatar)
    path.parent.mkdir(parents=True)
    shutil.copy(Path(__file__).parents[1] / "formats/spacing-version-1/hero.json", path)
    assert load_avatar(Path("hero.bvh")).avatar.spacing == (4.0, 12.5)
    path.write_text(path.read_text().replace("12.5", '"wide"'))
    assert "as numbers of degrees" in standing()[1]
    standing("--arm-spacing", 5)
    assert load_avatar(Path("hero.bvh")).avatar.spacing == (0.0, 5.0)


def test_a_stream_shares_the_memory():
    encoder = VmcEncoder(avatar="hero.bvh", stance_width="7.5")
    assert "stance width of 7.5" in " ".join(encoder.notices)
    assert load_avatar(Path("hero.bvh")).avatar.spacing == (0.0, 0.0)
    encoder.encode(demo_ticks()[0])
    assert load_avatar(Path("hero.bvh")).avatar.spacing == (7.5, 0.0)
    for value, remedy in (("wide", "a number of degrees"), ("90", "from -20 to 45"), ("nan", "from -20 to 45")):
        with pytest.raises(LivetrackError, match=remedy):
            VmcEncoder(avatar="hero.bvh", arm_spacing=value)


@pytest.mark.parametrize("command", ["retarget", "loop"])
def test_a_command_that_fails_remembers_nothing(command):
    Path("bad.bvh").write_text("HIERARCHY")
    livetrack(command, "bad.bvh", "--avatar", "hero.bvh", "-o", "a.bvh", "--stance-width", 20, code=2)
    assert load_avatar(Path("hero.bvh")).avatar.spacing == (0.0, 0.0)


@pytest.mark.parametrize("command", ["retarget", "loop"])
def test_spacing_needs_an_avatar_and_a_possible_angle(command):
    assert "no --avatar" in livetrack(command, "stand.bvh", "-o", "a.bvh", "--stance-width", 5, code=2).stderr
    assert "-10 to 30" in livetrack(command, "stand.bvh", "-o", "a.bvh", "--stance-width", 50, code=2).stderr
