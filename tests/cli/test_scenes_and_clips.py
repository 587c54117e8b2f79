"""Several inputs in one file: at once, each on an avatar, or in turn, as the animations of one character."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from livetrack.animation.performance import Marker, Performance
from livetrack.formats.bvh.writer import write_bvh
from livetrack.formats.documents.edits_toml import Segment, TakeEdits, save_edits
from livetrack.formats.gltf.accessors import numbers_in
from livetrack.formats.gltf.glb import read_glb
from livetrack.offline.gathering import as_scene, end_to_end
from tests.engines.three import played
from tests.figures import Figure
from tests.support import ROOT, livetrack, walk


@pytest.fixture(autouse=True)
def _inputs(_in_scratch_folder):
    """A third of a second at 90 frames a second, two thirds at 30, and two avatars."""
    write_bvh(Path("a.bvh"), Performance.of(walk(300, 331)))
    write_bvh(Path("b.bvh"), Performance.of(walk(400, 461)).retimed(1.0, 1 / 30))
    Figure().named({"Hips": "Big_Hips"}).glb("big.glb")
    Figure(unit_m=2.0).named({"Hips": "Small_Hips"}).glb("small.glb")


def tracks(path):
    """Return, by the name of each animation, its times and its tracks."""
    glb = read_glb(Path(path))
    found = {}
    for animation in glb.document["animations"]:
        own = found[animation["name"]] = {"times": numbers_in(glb, animation["samplers"][0]["input"])[:, 0]}
        for channel in animation["channels"]:
            node = glb.document["nodes"][channel["target"]["node"]]["name"]
            own[node, channel["target"]["path"]] = numbers_in(glb, animation["samplers"][channel["sampler"]]["output"])
    return found


def assert_same_turns(found, wanted):
    assert_allclose(abs(np.sum(found * wanted, axis=1)), 1.0, atol=1e-5)


def test_each_input_plays_on_its_own_avatar_at_its_own_speed():
    said = livetrack("retarget", "a.bvh", "b.bvh", "--avatar", "big.glb", "--avatar", "small.glb", "-o", "s.glb")
    assert "a is on big.glb; b is on small.glb" in said.stdout + said.stderr
    livetrack("retarget", "a.bvh", "b.bvh", "--avatar", "big.glb", "--avatar", "small.glb", "-o", "alone")
    scene = tracks("s.glb")["s"]
    assert_allclose(scene["times"], np.arange(61) / 90, atol=1e-4)
    assert_same_turns(scene["a_Big_Hips", "rotation"][:31], tracks("alone/a.glb")["a"]["Big_Hips", "rotation"])
    assert_same_turns(scene["b_Small_Hips", "rotation"][::3], tracks("alone/b.glb")["b"]["Small_Hips", "rotation"])
    assert np.ptp(scene["a_Big_Hips", "translation"][30:], axis=0).max() < 1e-3


def test_avatars_go_to_performers_in_order_or_one_to_an_input():
    livetrack("retarget", "a.bvh", "b.bvh", "-o", "duet.glb")
    two = ("--avatar", "small.glb", "--avatar", "big.glb")
    for inputs, wanted in {
        ("duet.glb", *two): {"a_Small_Hips", "b_Big_Hips"},
        ("duet.glb", "a.bvh", *two): {"a_Small_Hips", "b_Small_Hips", "a_2_Big_Hips"},
        ("duet.glb", "a.bvh", *two, *two[:2]): {"a_Small_Hips", "b_Big_Hips", "a_2_Small_Hips"},
        ("a.bvh", "b.bvh", *two[:2]): {"a_Small_Hips", "b_Small_Hips"},
    }.items():
        livetrack("retarget", *inputs, "-o", "s.glb", "--overwrite")
        assert {key[0] for key in tracks("s.glb")["s"] if key[1] == "translation"} == wanted


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--avatar big.glb --avatar small.glb -o x.glb", "2 avatars for 1 performer"),
        ("b.bvh --avatar big.glb --avatar small.glb --avatar big.glb -o x.glb", "3 avatars for 2 performers"),
        ("b.bvh --avatar big.glb --avatar small.glb --clips -o x.glb", "--clips has one character"),
        ("b.bvh --avatar big.glb --avatar small.glb --avatar-mapping m.toml -o x.glb", "Give each avatar a mapping"),
        ("b.bvh --clips -o x", "--clips writes one .glb or .fbx"),
        ("b.bvh --in-place -o x.glb", "add --clips"),
        ("--mapping m.toml --mapping n.toml -o x.glb", "--mapping is given 2 times"),
        ("--no-root-motion -o x.glb", "Leave out --no-root-motion"),
        ("-o x.glb -o x.bvh", "--output is given 2 times"),
    ],
)
def test_what_cannot_be_paired_is_refused(flags, cause):
    assert cause in livetrack("retarget", "a.bvh", *flags.split(), code=2).stderr
    assert not list(Path().glob("x*"))


@pytest.mark.parametrize("flags", [(), ("--avatar", "small.glb", "--recentre")])
def test_each_clip_is_what_it_would_be_alone(flags):
    livetrack("retarget", "a.bvh", "b.bvh", "--clips", "--fps", 30, *flags, "-o", "moves.glb")
    livetrack("retarget", "a.bvh", "b.bvh", "--fps", 30, *flags, "-o", "alone")
    clips = tracks("moves.glb")
    assert list(clips) == ["a", "b"]
    for name, clip in clips.items():
        alone = tracks(f"alone/{name}.glb")[name]
        assert clip.keys() == alone.keys()
        for key, values in alone.items():
            (assert_same_turns if key[1] == "rotation" else assert_allclose)(clip[key], values)


def test_one_tracker_is_a_prop_of_each_take_and_all_markers_stay():
    def take(frames, x_m):
        sword = np.tile([x_m, 1, 0, 0, 0, 0, 1], (frames, 1))
        return Performance(Performance.of(walk(300, 300 + frames)).actors, {"sword": sword}, [Marker(0.01 * x_m, "go")])

    scene = as_scene(["a", "b"], [take(3, 2.0), take(5, 1.0)])
    assert {name: poses[:, 0].tolist() for name, poses in scene.props.items()} == {"sword": [2] * 5, "sword_2": [1] * 5}
    assert [marker.time_s for marker in scene.markers] == [0.01, 0.02]
    assert end_to_end([Performance.of(walk(0, 2)), take(2, 3.0)]).props["sword"][:, 0].tolist() == [0, 0, 3, 3]


@pytest.mark.slow
def test_kept_segments_become_clips_on_the_first_performer_which_three_js_accepts():
    shutil.copy(ROOT / "recordings/demo.mcap", "t.mcap")
    cuts = (Segment("walk", 3.0, 4.0), Segment("trip", 4.0, 5.0, keep=False), Segment("turn", 5.0, 5.5))
    save_edits(Path("t.mcap"), TakeEdits(segments=cuts))
    Path("a.bvh").rename("walk.bvh")
    livetrack("retarget", "t.mcap", "walk.bvh", "--clips", "--fps", 30, "-o", "moves.glb")
    lengths = {name: len(clip["times"]) for name, clip in tracks("moves.glb").items()}
    assert lengths == {"t_walk": 31, "turn": 16, "walk": 11}
    assert played([0.0], "moves.glb")[0]["animations"] == 3
