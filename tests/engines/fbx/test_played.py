"""Our FBX as ufbx, three.js and Blender play it. The truth is the same performance's glTF, as three.js plays that."""

from contextlib import chdir
from pathlib import Path
from zlib import crc32

import numpy as np
import pytest
from numpy.testing import assert_allclose

from livetrack.formats.fbx.facts import file_facts
from livetrack.formats.gltf.glb import read_glb
from tests.engines.fbx.characters import RATE_HZ, SWORD, TIMES, dancer, odd_character, save_both
from tests.engines.fbx.likeness import assert_alike, assert_sound
from tests.engines.fbx.readers import assert_shows, blender_environment, in_three, in_ufbx, job, running_blender
from tests.engines.fbx.tree import read_tree
from tests.figures import Figure, person
from tests.support import livetrack, shared, write_motion

pytestmark = pytest.mark.slow
_AVATARS = {
    "vrm0": "avatars/cryptovoxels.vrm",
    "vrm1": "avatars/vrm1_rig.vrm",
    "gltf": "performance/avatars/human_male.glb",
    "bvh": "bvh-dialects/lafan1_local_axes.bvh",
    "kenney": "performance/avatars/kenney_character.fbx",
}
_CHARACTERS = ("kenney", "blenders", "plain", "odd", "pivots")  # those that are FBX
_PRESETS = ("mixamo", "unreal")
_CASES = ("own", *_AVATARS, "blenders", "plain", "odd", "pivots", *_PRESETS, "bare", "duet", "clips")
_READERS = ("ufbx", "three", "blender")
# three.js animates no model about a pivot. Blender 3.4 turns post-rotations the wrong way, and pre-rotations in the
# joint's own order.
_UNPLAYABLE = {("three", "pivots"), ("blender", "odd"), ("blender", "pivots")}
_TEXT = ("plain", "odd", "pivots")  # whose originals are in FBX's text form, which only ufbx is given


def _playable(reader):
    return [case for case in _CASES if (reader, case) not in _UNPLAYABLE]


class Studio:
    """A file for each case, and what each reader shows of them. Each reader is started once."""

    def __init__(self, folder, blender):
        self.folder = folder
        joints = {key: (parent, place.tolist()) for key, (parent, place) in person().tree.items()}
        blender("export_character", file=str(folder / "by_blender.fbx"), joints=joints)
        self.avatars = {case: shared(f"data/{path}") for case, path in _AVATARS.items()} | {
            "blenders": folder / "by_blender.fbx",
            "plain": odd_character(folder / "plain_rig.fbx", is_plain=True),
            "odd": odd_character(folder / "odd_rig.fbx"),
            "pivots": odd_character(folder / "pivots_rig.fbx", has_pivots=True),
        }
        self._save_cases()
        self.truth = dict(zip(_CASES, in_three(*(job(f"{case}.glb", TIMES) for case in _CASES)), strict=True))
        readers = {"ufbx": in_ufbx, "three": in_three, "blender": lambda *jobs: [blender("play", **j) for j in jobs]}
        self.shown = {}
        for reader, play in readers.items():
            jobs = {(reader, case, False): job(f"{case}.fbx", TIMES) for case in _playable(reader)}
            for case in (case for case in _CHARACTERS if reader == "ufbx" or case not in _TEXT):
                jobs[reader, case, True] = job(f"{case}.fbx", TIMES, on=self.avatars[case])
            self.shown |= dict(zip(jobs, play(*jobs.values()), strict=True))
        self.originals = dict(zip(_CHARACTERS, in_ufbx(*(job(self.avatars[c]) for c in _CHARACTERS)), strict=True))

    def unplaced_nodes(self, case):
        """Return the node that glTF has above a lone FBX character, and skinned ones, which only their joints place."""
        nodes = read_glb(self.folder / f"{case}.glb").document["nodes"]
        return {node["name"] for node in nodes if "skin" in node or (file_facts(node) and case != "duet")}

    def _save_cases(self):
        save_both("own")
        for case, avatar in self.avatars.items():
            save_both(case, [avatar])
        for preset in _PRESETS:
            save_both(preset, [preset])
        rooted = Figure().having({"Root": (None, (0, 0, 0)), "Hips": ("Root", (0, 0.98, 0))})  # and without a skin
        save_both("bare", [rooted.glb()])
        save_both("duet", [self.avatars["blenders"], self.avatars["vrm0"]])
        motion = dancer().motion
        write_motion(Path("turn.bvh"), motion)
        write_motion(Path("back.bvh"), motion.part(slice(None, None, -1)))
        for suffix in ("glb", "fbx"):
            livetrack("retarget", "turn.bvh", "back.bvh", "--clips", "-o", f"clips.{suffix}")


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fbx")
    with chdir(folder), running_blender(folder) as blender:
        return Studio(folder, blender)


def _compare(studio, reader, on_original):
    """Check all that a reader shows, and return the cases."""
    cases = [case for own, case, on in studio.shown if (own, on) == (reader, on_original)]
    for case in cases:
        truth = studio.truth[case]
        ignored = studio.unplaced_nodes(case)
        if on_original:
            ignored.add("sword")
        if on_original and reader == "ufbx":
            truth = {"clips": {name: own | {"shapes": {}, "vertices": []} for name, own in truth["clips"].items()}}
        print(case)  # for a failure's report
        assert_shows(studio.shown[reader, case, on_original], truth, ignored)
    return cases


@pytest.mark.parametrize("reader", _READERS)
def test_joints_props_skins_and_shapes_are_where_gltf_has_them(studio, reader):
    assert _compare(studio, reader, on_original=False) == _playable(reader)
    (clip,) = studio.shown[reader, "own", False]["clips"].values()
    frames = np.rint(np.multiply(TIMES, RATE_HZ)).astype(int)
    motion = dancer().motion
    for name, places in zip(motion.skeleton.names, motion.world_poses()[0][frames].swapaxes(0, 1), strict=True):
        assert_allclose(clip["places"][name], places, atol=1e-4)
    assert_allclose(clip["places"]["sword"], SWORD[frames, :3], atol=1e-4)
    assert clip["shapes"]["JawOpen"][-1] == pytest.approx(0.8)
    assert list(studio.shown[reader, "clips", False]["clips"]) in (["turn", "back"], ["back", "turn"])


@pytest.mark.parametrize("reader", _READERS)
def test_the_curves_alone_play_on_the_original_character(studio, reader):
    assert {"kenney", "blenders"} <= set(_compare(studio, reader, on_original=True))


def test_a_character_keeps_its_names_tree_kinds_bind_pose_axes_and_unit(studio):
    for case, original in studio.originals.items():
        ours = studio.shown["ufbx", case, False]
        assert ours["space"] == original["space"]
        assert ours["nodes"].keys() - {"sword"} == original["nodes"].keys()
        for name, node in original["nodes"].items():
            own = ours["nodes"][name]
            assert own["parent"] == node["parent"]
            if original["bound"]:  # it is saved in a pose, and ours rests as it was bound
                assert_allclose(ours["bound"].get(name, 0), original["bound"].get(name, 0), atol=1e-4, err_msg=name)
            else:
                assert_allclose(own["rest"], node["rest"], atol=1e-4, err_msg=name)
            for key, value in node["settings"].items():
                assert_allclose(own["settings"][key], value, atol=1e-6, err_msg=f"{key} of {name}")


@pytest.mark.parametrize("reader", ["ufbx", "blender"])
def test_the_rate_and_the_pictures_arrive_without_a_warning(studio, reader):
    for case in _playable(reader):
        result = studio.shown[reader, case, False]
        assert result["rate"] == RATE_HZ
        assert not result.get("warnings")
    assert studio.shown[reader, "blenders", False]["pictures"] == [crc32((studio.folder / "skin.png").read_bytes())]
    assert len(studio.shown[reader, "vrm1", False]["pictures"]) == 3


def test_the_tree_of_records_is_as_blender_exports_it(studio):
    assert_alike(read_tree(studio.folder / "blenders.fbx"), read_tree(studio.avatars["blenders"]))
    for case in _CASES:
        assert_sound(read_tree(studio.folder / f"{case}.fbx"))


def test_blender_still_makes_the_fbx_if_it_is_named(studio, monkeypatch):
    monkeypatch.setenv("PATH", blender_environment()["PATH"])
    livetrack("retarget", studio.folder / "turn.bvh", "-o", "turn.fbx", "--blender", "blender")
    assert read_tree("turn.fbx").one("Creator").values[0].startswith("Blender")
    ((clip,),) = (result["clips"].values() for result in in_ufbx(job("turn.fbx", TIMES)))
    assert_allclose(clip["places"]["Head"], studio.truth["clips"]["clips"]["turn"]["places"]["Head"], atol=0.001)
