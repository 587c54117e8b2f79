import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pybvh
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack import Device, Frame, LivetrackError, Motion
from livetrack.animation.filters.settings import Filters
from livetrack.animation.performance import Actor, Performance
from livetrack.animation.retargeting.avatar import avatar_of_body
from livetrack.animation.retargeting.puppet import make_puppet
from livetrack.animation.retargeting.retargeter import Retargeter
from livetrack.animation.staging import Staging, staged
from livetrack.body.humanoid import BONE_INDEX, BONES, PARENTS, both_sides
from livetrack.body.skeleton import Skeleton
from livetrack.formats.avatars import load_avatar
from livetrack.formats.bvh.humanoid_clip import read_humanoid_clip
from livetrack.formats.bvh.reader import read_bvh
from livetrack.formats.gltf.glb import read_glb
from livetrack.formats.logs.tracker_csv import write_csv
from livetrack.formats.performances import WRITERS
from livetrack.formats.saving import Saving
from livetrack.geometry.axes import y_up_points
from livetrack.geometry.quaternions import IDENTITY
from livetrack.offline.retarget import retarget
from testkit.legs import slide_speeds, truly_planted
from tests.body.test_rigs import dialects, is_humanoid
from tests.support import demo, demo_motion, held_pose, livetrack, need, shared, walk, write_motion

AVATARS = ("cryptovoxels", "sphere_cc0", "vrm1_rig")
LIMBS = [
    (side + a, side + b) for side in ("Left", "Right") for a, b in (("UpperArm", "LowerArm"), ("LowerArm", "Hand"))
]
VALIDATE = """
const files = process.argv.slice(1), validator = require("gltf-validator"), fs = require("fs");
Promise.all(files.map(file => validator.validateBytes(new Uint8Array(fs.readFileSync(file)))))
  .then(reports => console.log(JSON.stringify(reports.map(r => r.issues.messages.filter(m => m.severity == 0)))));
"""


def on_avatar(motion, target, props=None):
    return retarget(Performance((Actor(motion),), props or {}), target, Staging(), Filters())


def save(performance, target, path):
    WRITERS[path.suffix](path, performance, Saving(avatars={"": target}))


def vrm(name):
    return shared(f"data/avatars/{name}.vrm")


def reshaped(**factors):
    offsets = np.array(demo_motion().skeleton.offsets)
    for part, factor in factors.items():
        offsets[both_sides(part)] *= factor
    offsets[0, 1] -= (
        Skeleton(BONES, PARENTS, offsets).rest_positions[13, 1] - demo_motion().skeleton.rest_positions[13, 1]
    )
    return Skeleton(BONES, PARENTS, offsets)


def on(body, motion, hands=False):
    puppet = make_puppet(avatar_of_body(body))
    return staged(Performance.of(motion), Staging(), Filters(), Retargeter(motion.skeleton, puppet, hands)).motion


def directions(positions, joints):
    spans = np.stack([positions[:, joints[b]] - positions[:, joints[a]] for a, b in LIMBS], axis=1)
    return spans / np.linalg.norm(spans, axis=-1, keepdims=True)


def check_follows(positions, joints, motion, name):
    """The arms point as the performer's do, and the feet stay planted on the floor."""
    true, feet = motion.world_poses()[0], [joints["LeftFoot"], joints["RightFoot"]]
    assert np.sum(directions(positions, joints) * directions(true, BONE_INDEX), axis=-1).min() > 0.99, name
    planted = truly_planted(motion)[:, :2] & (slide_speeds(true, motion.frame_time_s)[:, :2] < 0.001)
    speeds = np.linalg.norm(np.diff(positions[:, feet], axis=0), axis=-1) / motion.frame_time_s
    assert planted.mean() > 0.3 and speeds[planted].mean() < 0.01, name
    assert 0.0 < np.median(positions[1:, feet, 1][planted]) < 0.2, name


def test_the_same_body_is_left_as_it_is():
    assert_allclose(
        on(walk().skeleton, walk()).world_poses()[0], walk().world_poses()[0], atol=0.007
    )  # a straight knee bends a little


def test_a_short_avatar_neither_skates_nor_floats():
    motion, body = walk(0, 1100), reshaped(LowerLeg=0.35, Foot=0.6, Toes=1.3, UpperLeg=1.5)
    short = on(body, motion)
    size = body.rest_positions[10, 1] / motion.skeleton.rest_positions[10, 1]
    copied = Motion.rigid(body, size * motion.translations[:, 0], motion.local_rotations, motion.frame_time_s)
    planted = truly_planted(motion)
    held, free, own = (slide_speeds(each.world_poses()[0], 1 / 90)[planted].mean() for each in (short, copied, motion))
    assert held < own + 0.004 and free > 10 * held
    feet = both_sides("Foot", "Toes")
    heights, true = (
        (m.world_poses()[0][:, feet, 1] - m.skeleton.rest_positions[feet, 1]).min(axis=1) for m in (short, motion)
    )
    assert_allclose(heights, size * true, atol=0.002)
    assert np.linalg.norm(np.diff(short.world_poses()[0], 2, axis=0), axis=-1).max() < 0.02  # no pops


def test_hands_that_touch_keep_touching_only_if_asked():
    clap = held_pose({"LeftUpperArm": (0, -104, 0), "RightUpperArm": (0, 104, 0)})
    body = reshaped(UpperArm=1.9)
    gaps = [
        np.linalg.norm(np.diff(m.world_poses()[0][-1, both_sides("Hand")], axis=0))
        for m in (clap, on(body, clap), on(body, clap, True))
    ]
    assert gaps[1] > gaps[0] + 0.2 and gaps[2] == pytest.approx(gaps[0], abs=0.015)


@pytest.mark.slow
def test_every_dialect_rig_can_be_driven_in_its_own_hierarchy():
    motion = walk(300, 480)
    for path, _ in filter(lambda pair: is_humanoid(pair[1]), dialects()):
        target = load_avatar(path)
        save(on_avatar(motion, target), target, Path(path.name))
        before, after = read_bvh(path), read_humanoid_clip(Path(path.name), read_humanoid_clip(path).hints())
        assert read_bvh(Path(path.name)).hierarchy.split() == before.hierarchy.split()
        assert np.ptp(after.source.translations[:, 1:], axis=0).max() < 1e-5  # nothing stretches
        positions = y_up_points(after.source.world_poses()[0] * after.rig.metres_per_unit, after.rig.up_axis)
        check_follows(positions, after.rig.joints, motion, path.name)


def test_extra_spine_joints_share_the_bend_and_missing_ones_lose_none():
    bow = held_pose({"Spine": (20, 0, 0), "Chest": (20, 0, 0), "UpperChest": (20, 0, 0)})
    for name in ("sony_mocopi", "metres_15joints"):
        target = load_avatar(shared(f"data/bvh-dialects/{name}.bvh"))
        result, head = on_avatar(bow, target), target.avatar.joints["Head"]
        turns = np.degrees(
            Rotation.from_quat(result.motion.local_rotations[0, target.avatar.skeleton.chain_to(head)]).magnitude()
        )
        assert turns.sum() == pytest.approx(60, abs=1) and (turns.max() < 15 or name != "sony_mocopi")


def gltf_positions(path, frames):
    """Each node's world position by name, straight from the standard."""
    glb = read_glb(path)
    document, nodes = glb.document, glb.document["nodes"]
    (animation,), moving = document["animations"], {}
    for channel in animation["channels"]:
        accessor = document["accessors"][animation["samplers"][channel["sampler"]]["output"]]
        view = document["bufferViews"][accessor["bufferView"]]
        values = np.frombuffer(glb.binary, "<f4", view["byteLength"] // 4, view["byteOffset"]).reshape(
            accessor["count"], -1
        )
        moving[channel["target"]["node"], channel["target"]["path"]] = values
    found = {}

    def visit(index, parent):
        local = np.tile(np.eye(4), (frames, 1, 1))
        rotation, place = (
            moving.get((index, key), nodes[index].get(key, rest))
            for key, rest in (("rotation", IDENTITY), ("translation", 0))
        )
        local[:, :3, :3], local[:, :3, 3] = (
            Rotation.from_quat(np.array(rotation)).as_matrix() * nodes[index].get("scale", 1),
            place,
        )
        found[nodes[index]["name"]] = (parent @ local)[:, :3, 3]
        for child in nodes[index].get("children", ()):
            visit(child, parent @ local)

    for root in document["scenes"][0]["nodes"]:
        visit(root, np.eye(4))
    return found


def test_gltf_is_valid_and_moves_as_the_bvh_does():
    need(
        shutil.which("node")
        and not subprocess.run(["node", "-e", "require('gltf-validator')"], capture_output=True).returncode,
        "gltf-validator from npm, on NODE_PATH",
    )
    motion, files = walk(), []
    for source in (*map(vrm, AVATARS), shared("data/bvh-dialects/blender_namespace_rootrot.bvh"), None):
        prop = np.tile([1.0, 1.0, 0.0, *IDENTITY], (len(motion), 1))
        target = source and load_avatar(source)
        result = on_avatar(motion, target, {"cup": prop})
        files.append(Path(f"{len(files)}.glb"))
        save(result, target, files[-1])
        avatar = target.avatar if target else avatar_of_body(motion.skeleton)
        at = gltf_positions(files[-1], len(motion))
        positions = np.stack([at[name] for name in avatar.skeleton.names], axis=1)
        check_follows(positions, avatar.joints, motion, str(source))
        assert "cup" in at and read_glb(files[-1]).document["meshes"]
        if target and target.gltf:
            assert read_glb(files[-1]).document["meshes"] == read_glb(source).document["meshes"]
            save(result, target, Path(f"{len(files)}.bvh"))
            assert_allclose(pybvh.read_bvh_file(f"{len(files)}.bvh").joint_positions() / 100, positions, atol=1e-4)
    errors = json.loads(subprocess.run(["node", "-e", VALIDATE, *files], capture_output=True, check=True).stdout)
    assert errors == [[]] * len(files)


def test_a_plain_gltf_with_a_scaled_armature_in_an_a_pose_is_an_avatar():
    glb = read_glb(vrm("cryptovoxels"))
    del glb.document["extensions"]
    nodes = {node["name"]: node for node in glb.document["nodes"]}
    for node in nodes.values():
        node["translation"] = [100 * value for value in node["translation"]]
    nodes["Armature"]["scale"] = [0.01] * 3
    for side, sign in (("Left", 1), ("Right", -1)):
        nodes[f"{side} arm"]["rotation"] = Rotation.from_euler("z", sign * 45, degrees=True).as_quat().tolist()
    glb.save(Path("plain.glb"))
    target = load_avatar(Path("plain.glb"))
    result = on_avatar(walk(), target)
    save(result, target, Path("out.glb"))
    at = gltf_positions(Path("out.glb"), len(walk()))
    check_follows(
        np.stack([at[name] for name in result.motion.skeleton.names], axis=1), target.avatar.joints, walk(), ""
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda document: document["nodes"][2].update(children=[0]), "broken"),
        (lambda document: document["nodes"][2].update(translation=None), "not made of numbers"),
        (lambda document: document["extensions"]["VRM"]["humanoid"]["humanBones"][0].update(node=999), "broken"),
        (lambda document: document["extensions"]["VRM"]["humanoid"]["humanBones"].pop(1), "LeftUpperLeg"),
    ],
)
def test_a_broken_avatar_is_explained(spoil, message):
    glb = read_glb(vrm("cryptovoxels"))
    spoil(glb.document)
    glb.save(Path("bad.vrm"))
    with pytest.raises(LivetrackError, match=rf"bad\.vrm.*{message}"):
        load_avatar(Path("bad.vrm"))
    Path("cut.vrm").write_bytes(Path("bad.vrm").read_bytes()[:5000])
    with pytest.raises(LivetrackError, match="cut short"):
        load_avatar(Path("cut.vrm"))


def test_a_takes_props_are_exported_beside_it_and_staged_with_it():
    frames = []
    for frame in demo()[1][:400]:
        devices = frames[0].devices if frames else (*frame.devices, Device("LHR/sword", "prop"))
        positions = np.vstack([frame.positions, frame.positions[1] + (0, 0.3, 0)]) + np.array([2, 0, 1])
        frames.append(Frame.from_poses(frame.time, devices, positions, np.vstack([frame.rotations, IDENTITY])))
    write_csv(Path("take.csv"), frames)
    livetrack("retarget", "take.csv", "-o", "out.bvh", "--recentre", "--filter", "mirror", "--fps", 90)
    body, sword = (read_bvh(Path(name)).motion for name in ("out.bvh", "out.LHR_sword.bvh"))
    assert_allclose(body.translations[0, 0, ::2], 0, atol=0.01)
    hand = body.world_poses()[0][:, body.skeleton.names.index("RightHand")]
    assert np.linalg.norm(sword.translations[:, 0] - (0, 30, 0) - hand, axis=1).max() < 15 and np.ptp(hand[:, 2]) > 50


def test_a_prop_is_in_the_unit_and_axes_of_a_bvh_avatar():
    motion, target = walk(240, 250), load_avatar(shared("data/bvh-dialects/fair_zup.bvh"))
    on_hips = np.concatenate(motion.world_poses(), axis=-1)[:, 0]
    save(on_avatar(motion, target, {"belt": on_hips}), target, Path("a.bvh"))
    body, belt = (read_bvh(Path(name)).motion.translations[:, 0] for name in ("a.bvh", "a.belt.bvh"))
    assert np.linalg.norm(body - belt, axis=1).max() < 0.1 * body[0, 2]


def test_a_bad_input_does_not_stop_a_batch():
    write_motion(Path("b.bvh"), walk(240, 250))
    Path("a.bvh").write_text("HIERARCHY")
    assert "a.bvh" in livetrack("retarget", "a.bvh", "b.bvh", "-o", "out", code=2).stderr
    assert [path.name for path in Path("out").iterdir()] == ["b.glb"]


def test_fbx_without_blender_says_what_to_do_and_a_failure_leaves_nothing():
    write_motion(Path("walk.bvh"), walk(240, 250))
    assert "--blender" in livetrack("retarget", "walk.bvh", "-o", "a.fbx", "--blender", "nowhere", code=2).stderr
    need(shutil.which("false"), "a program that fails")
    assert "made no FBX" in livetrack("retarget", "walk.bvh", "-o", "a.fbx", "--blender", "false", code=2).stderr
    assert not Path("a.fbx").exists()
