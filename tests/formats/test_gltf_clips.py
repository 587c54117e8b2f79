"""Other people's glTF and VRMA animations, as clips."""

import base64
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack.animation.filters.settings import Filters
from livetrack.animation.performance import Marker
from livetrack.body.humanoid import BONE_INDEX
from livetrack.body.rigs.rig import Hints
from livetrack.formats.gltf.clip import gltf_clip
from livetrack.formats.gltf.glb import read_glb
from livetrack.offline.clips import clip_performance
from tests.engines.three import Gltf, played, with_hands_and_eyes
from tests.figures import FRAMES, Figure, person, write_glb
from tests.formats.test_whole_performances import actor, assert_turns, preset_vrm, save
from tests.support import ROOT, livetrack, shared

TIMES = np.arange(FRAMES) / 25
CURL = Rotation.from_rotvec(np.outer(np.linspace(0, -70, FRAMES), (0, 0, 1)), degrees=True)


def read(path, fps=None, animation=None):
    return clip_performance(Path(path), Hints(), Filters(), fps, print, animation)


def walking(figure=None, name="Walk"):
    """Return a figure's walk, baked, in which its left index finger curls."""
    figure = with_hands_and_eyes(figure or person())
    gltf = Gltf(figure)
    turns = {key: Rotation.from_rotvec(turns, degrees=True) for key, turns in figure.turns.items()}
    turns["LeftIndexProximal"] = CURL
    channels = [(gltf.nodes[key], "rotation", TIMES, own.as_quat(), "LINEAR") for key, own in turns.items()]
    hips = figure.positions()["Hips"] / (1.0 if figure.unit_m == 0.01 else figure.unit_m)
    gltf.animate([*channels, (0, "translation", TIMES, hips, "LINEAR")], name)
    return gltf


def under_armature(gltf, **transform):
    armature = gltf.add("nodes", {"name": "Armature", "children": [0], **transform})
    gltf.document["scenes"] = [{"nodes": [armature]}]
    return armature


def assert_is_the_walk(performance):
    assert (len(performance), performance.frame_time_s) == (FRAMES, pytest.approx(0.04))
    positions, _ = performance.motion.world_poses()
    errors = np.array([positions[:, joint] - Figure().positions()[bone] for bone, joint in BONE_INDEX.items()])
    assert abs(errors - (0.0, errors[..., 1].mean(), 0.0)).max() < 0.002  # it is stood on the floor
    assert_turns(Rotation.from_quat(performance.actor.details.rotations["LeftIndexProximal"]), CURL, 3.0)


def test_a_baked_clip_keeps_its_rate_its_poses_and_its_fingers():
    assert_is_the_walk(read(walking().save("walk.glb")))
    small_units = walking(Figure(unit_m=0.001))
    under_armature(small_units, scale=[0.001] * 3)
    assert_is_the_walk(read(small_units.save("scaled.glb")))


def test_the_rest_pose_is_the_skins_where_the_nodes_hold_some_frame():
    gltf = walking()
    tree = with_hands_and_eyes().tree
    matrices = np.tile(np.eye(4), (len(tree), 1, 1))
    matrices[:, 3, :3] = [-place for _, place in tree.values()]
    gltf.add("skins", {"joints": list(range(len(tree))), "inverseBindMatrices": gltf.floats(matrices)})
    for key, degrees in (("LeftIndexProximal", (0, 0, -70)), ("RightUpperLeg", (-80, 0, 0)), ("Head", (0, 50, 0))):
        gltf.document["nodes"][gltf.nodes[key]]["rotation"] = Rotation.from_rotvec(degrees, True).as_quat().tolist()
    assert_is_the_walk(read(gltf.save("posed.glb")))


def test_text_gltf_is_read_with_its_data_beside_it_or_in_it():
    gltf = walking()
    Path("my walk.bin").write_bytes(gltf.binary)
    for uri in ("my%20walk.bin", "data:application/octet-stream;base64," + base64.b64encode(gltf.binary).decode()):
        gltf.document["buffers"][0]["uri"] = uri
        Path("walk.gltf").write_text(json.dumps(gltf.document, indent=1), "utf-8-sig")
        assert_is_the_walk(read("walk.gltf"))
    assert json.loads(livetrack("info", "walk.gltf", "--json").stdout)["frames"] == FRAMES
    for uri, words in (("gone.bin", "gone.bin, which is missing"), ("../walk.bin", "outside its own folder")):
        gltf.document["buffers"][0]["uri"] = uri
        Path("walk.gltf").write_text(json.dumps(gltf.document))
        assert words in livetrack("retarget", "walk.gltf", "-o", "a.bvh", code=2).stderr


def test_keys_of_every_kind_are_played_as_three_js_plays_them():
    rng = np.random.default_rng(0)
    gltf = Gltf(person())
    armature = under_armature(gltf, rotation=[0, 0.6, 0, 0.8])
    keys = [0.1, 0.33, 0.4, 1.0]

    def turns():
        return Rotation.from_rotvec(rng.normal(0, 0.4, (4, 3))).as_quat()

    def splined(values):
        return np.stack([rng.normal(0, 0.3, values.shape), values, rng.normal(0, 0.3, values.shape)], 1).reshape(12, -1)

    shorts = {"bufferView": gltf.view(np.int16(np.rint(32767 * turns()))), "componentType": 5122, "normalized": True}
    sparse = gltf.floats(np.tile([0.0, 0.0, 0.0, 1.0], (4, 1)))
    gltf.document["accessors"][sparse] |= {
        "sparse": {
            "count": 1,
            "indices": {"bufferView": gltf.view(np.uint8([2])), "componentType": 5121},
            "values": {"bufferView": gltf.view(np.float32([0.6, 0, 0, 0.8]))},
        },
        "max": [float(np.float32(0.6)), 0, 0, 1],
        "min": [0, 0, 0, float(np.float32(0.8))],
    }
    nodes = gltf.nodes
    channels = [
        (armature, "translation", keys, splined(rng.normal(0, 0.2, (4, 3))), "CUBICSPLINE"),
        (armature, "scale", keys, np.outer([1, 1.1, 1, 0.9], np.ones(3)), "LINEAR"),
        (nodes["LeftUpperArm"], "rotation", keys, splined(turns()), "CUBICSPLINE"),
        (nodes["RightUpperArm"], "rotation", keys, turns() * [[1], [-1], [1], [1]], "LINEAR"),
        (nodes["Spine"], "rotation", [0.0, 0.31, 0.41, 0.9], turns(), "STEP"),
        (
            nodes["LeftUpperLeg"],
            "rotation",
            keys,
            gltf.add("accessors", shorts | {"type": "VEC4", "count": 4}),
            "LINEAR",
        ),
        (nodes["RightLowerLeg"], "rotation", keys, sparse, "LINEAR"),
    ]
    gltf.animate(channels)
    path = gltf.save("keys.glb")
    (body,) = gltf_clip(read_glb(path), path).bodies(Hints())
    motion = body.clip.source
    assert (len(motion), motion.frame_time_s) == (61, pytest.approx(1 / 60))
    (shown,) = played(np.arange(61) / 60, path)
    wanted = np.stack([shown["poses"][name][:, :3] for name in motion.skeleton.names], axis=1)
    assert_allclose(motion.world_poses()[0], wanted, atol=3e-4)


def test_one_of_several_animations_is_chosen_by_name_or_number_and_info_lists_them():
    gltf = walking()
    gltf.animate([(gltf.nodes["Head"], "rotation", [0, 2], [[0, 0, 0, 1], [0, 0.6, 0, 0.8]], "LINEAR")], "Look Round")
    gltf.save("two.glb")
    assert (
        "Walk and Look Round. Taking the first; --animation" in livetrack("retarget", "two.glb", "-o", "a.bvh").stderr
    )
    assert len(read("two.glb", animation="look round")) == 121
    assert len(read("two.glb", fps=10, animation="2")) == 21
    assert not read("two.glb", animation="2").actor.details
    assert (
        "one of Walk and Look Round"
        in livetrack("retarget", "two.glb", "-o", "b.bvh", "--animation", "Run", code=2).stderr
    )
    info = json.loads(livetrack("info", "two.glb", "--json").stdout)
    assert (info["frames"], info["duration_s"]) == (FRAMES, 0.92)
    assert [(each["name"], each["duration_s"]) for each in info["animations"]] == [("Walk", 0.92), ("Look Round", 2.0)]
    assert "Look Round" in livetrack("info", "two.glb").stdout


@pytest.mark.parametrize("name", ["own.glb", "own.vrma"])
def test_our_own_files_come_back_whole(name):
    source = actor()
    source.motion.translations[:, 0, 1] += 0.3  # on a step, which is no reason to lower it
    save(name, source, markers=[Marker(0.05, "clap")])
    back = read(name)
    assert back.frame_time_s == pytest.approx(source.motion.frame_time_s)
    assert_allclose(back.motion.world_poses()[0], source.motion.world_poses()[0], atol=1e-4)
    for bone, rotations in source.details.rotations.items():
        assert_turns(Rotation.from_quat(back.actor.details.rotations[bone]), Rotation.from_quat(rotations))
    for expression, weights in source.details.expressions.items():
        assert_allclose(back.actor.details.expressions[expression], weights, atol=1e-5)
    assert back.markers == [Marker(0.05, "clap")]


def test_the_first_version_of_our_vrm_animation_still_opens():
    back = read(ROOT / "tests/formats/vrma-version-1/steps.vrma")
    assert len(back) == 10 and back.actor.details.has_fingers and back.actor.details.has_eyes
    assert back.actor.details.expressions["JawOpen"][-1] == pytest.approx(0.8)


def test_pixivs_sample_keeps_its_arm_its_expression_and_its_gaze():
    path = shared("data/performance/avatars/test.vrma")
    livetrack("retarget", path, "-o", "again.vrma")
    theirs, ours = played(np.arange(12) / 4, (path, preset_vrm()), ("again.vrma", preset_vrm()))
    assert np.ptp(theirs["poses"]["RightHand"][:, 1]) > 0.2 and np.ptp(theirs["gaze"]) > 20
    assert_allclose(ours["poses"]["RightHand"][:, :3], theirs["poses"]["RightHand"][:, :3], atol=0.002)
    assert_allclose(ours["gaze"], theirs["gaze"], atol=0.1)
    assert ours["morphs"] == theirs["morphs"] and max(ours["morphs"]["Face"]["t3"]) == 1.0
    assert json.loads(livetrack("info", path, "--json").stdout)["format"] == "vrma"


def _first_sampler(document):
    return document["animations"][0]["samplers"][0]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda g: g.document.pop("animations"), "give it to retarget as --avatar"),
        (lambda g: g.document.update(animations=7), "broken"),
        (lambda g: g.document["animations"][0].update(channels=[]), "moves no node"),
        (lambda g: g.document["animations"][0]["channels"][0]["target"].update(node=-1), "nodes have no number -1"),
        (lambda g: _first_sampler(g.document).update(interpolation="BEZIER"), "no interpolation 'BEZIER'"),
        (lambda g: _first_sampler(g.document).update(input=g.floats(TIMES[::-1])), "times go back"),
        (lambda g: _first_sampler(g.document).update(input=g.floats(TIMES[:5])), "5 keys and 24 values"),
        (lambda g: _first_sampler(g.document).update(input=g.floats(1e5 * TIMES)), "The time leaps"),
        (lambda g: _first_sampler(g.document).update(output=g.floats(np.zeros((FRAMES, 4)))), "all zeros"),
        (lambda g: _first_sampler(g.document).update(output=g.floats(np.full((FRAMES, 4), np.inf))), "not finite"),
        (
            lambda g: g.document["accessors"].__setitem__(0, {"componentType": 5126, "type": "VEC4", "count": 10**7}),
            "limit",
        ),
    ],
)
def test_a_broken_animation_is_refused_with_its_cause(spoil, words):
    gltf = walking()
    spoil(gltf)
    write_glb("bad.glb", gltf.document, gltf.binary)
    assert words in livetrack("retarget", "bad.glb", "-o", "a.bvh", code=2).stderr


def test_a_converters_end_sites_are_no_toes_and_its_added_pose_is_dropped():
    figure = (
        person().having({"*End": ("*Foot", (0.09, 0.0, 0.2))}, without=["*Toes"]).named({"*End": "EndSite_{S}Foot"})
    )
    posed_first = replace(figure, turns={key: own * (TIMES > 0)[:, None] for key, own in figure.turns.items()})
    path = walking(posed_first).save("converted.glb")
    (body,) = gltf_clip(read_glb(path), path).bodies(Hints())
    assert "LeftToes" not in body.clip.rig.joints
    rotations = body.actor().motion.local_rotations
    assert_allclose(rotations[0], rotations[1])


@pytest.mark.parametrize("names", [[""], ["Ann", "Ben"]])
def test_a_prop_in_a_clip_is_read_and_is_not_taken_for_a_bone(names, capsys):
    path = np.hstack([np.outer(np.arange(10), (0.1, 0.1, 0.0)), Rotation.random(10, 0).as_quat()])
    save("a.glb", *(actor(name=name) for name in names), props={"cup": path})
    back = read("a.glb")
    assert [each.name for each in back.actors] == names
    assert "not used" not in capsys.readouterr().out
    assert_allclose(back.props["cup"][:, :3], path[:, :3], atol=1e-5)
    assert_allclose(back.actors[0].motion.world_poses()[0], actor().motion.world_poses()[0], atol=1e-4)
