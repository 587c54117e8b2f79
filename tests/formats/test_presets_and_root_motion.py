"""The Mixamo and Unreal skeletons, and root motion on any character that has a root bone."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack.animation.filters.settings import Filters
from livetrack.animation.performance import Performance
from livetrack.animation.staging import Staging
from livetrack.body.hands import FINGER_BONES
from livetrack.body.humanoid import BONES
from livetrack.body.motion import Motion
from livetrack.errors import LivetrackError
from livetrack.formats.avatars import load_avatar
from livetrack.formats.bvh.reader import read_bvh
from livetrack.formats.bvh.writer import write_bvh
from livetrack.offline.retarget import retarget
from livetrack.service.settings_toml import load_settings
from tests.engines.fbx.readers import assert_shows, in_three, in_ufbx, job
from tests.engines.three import played
from tests.figures import Figure, write_glb
from tests.support import livetrack, walk

# Places in the bind pose, in centimetres with Y up, as Maya scenes of the mannequin state them.
MANNY = {
    "head": (0, 162.575, 0.663),
    "hand_l": (47.769, 104.467, 15.699),
    "ik_hand_l": (47.769, 104.467, 15.699),
    "pinky_03_l": (54.357, 92.482, 19.198),
    "ring_03_l": (54.151, 92.015, 22.248),
    "middle_03_l": (52.388, 92.275, 24.880),
    "index_03_l": (50.806, 93.887, 26.930),
    "thumb_03_l": (45.049, 98.567, 24.226),
    "upperarm_twist_02_r": (-29.675, 128.456, -2.124),
    "ball_r": (-15.778, 0.751, 13.938),
}


def on(file, motion):
    """Return each joint's positions, in metres with Y up, and rotations from its rest."""
    own = retarget(Performance.of(motion), file, Staging(), Filters()).motion
    positions, rotations = own.world_poses()
    upright = Rotation.from_quat(file.avatar.upright)
    return {
        name: (
            upright.apply(positions[:, at]) * file.avatar.metres_per_unit,
            upright * Rotation.from_quat(rotations[:, at]),
        )
        for at, name in enumerate(own.skeleton.names)
    }


def with_root_bone(name="rooted.glb", **armature):
    document = Figure().document()
    count = len(document["nodes"])
    document["nodes"] += [{"name": "Base", "children": [0]}, {"name": "Armature", "children": [count], **armature}]
    document |= {"scenes": [{"nodes": [count + 1]}], "skins": [{"joints": list(range(count + 1))}]}
    return write_glb(name, document)


def circling(frames, turn_rad):
    """A second of walking along an arc, again and again, with the hips swaying by 3 cm and 8 degrees."""
    phase = np.arange(frames) / 30
    heading = Rotation.from_rotvec(np.outer(turn_rad * phase, (0, 1, 0)))
    sway = np.sin(2 * np.pi * phase + 1.0)
    path = heading.apply([-1.0, 0, 0]) / turn_rad if turn_rad else np.outer(phase, (0, 0, 1))
    body = walk(0, 1).skeleton
    rotations = np.tile([0.0, 0, 0, 1], (frames, len(BONES), 1))
    rotations[:, 0] = (heading * Rotation.from_rotvec(np.outer(np.radians(8) * sway, (0, 1, 0)))).as_quat()
    hips = path + heading.apply(np.outer(0.03 * sway, (1, 0, 0))) + (0, 1.3, 0)
    return Motion.rigid(body, hips, rotations, 1 / 30), heading


def test_the_unreal_preset_rests_as_the_mannequin_does():
    file = load_avatar(Path("unreal"))
    skeleton = file.avatar.skeleton
    assert len(skeleton.names) == 89 and skeleton.names[0] == "root" and not file.warnings
    for name, place in MANNY.items():
        assert_allclose(100 * skeleton.rest_positions[skeleton.index(name)], place, atol=0.02, err_msg=name)
    for ik, bone in {"ik_hand_l": "hand_l", "ik_hand_r": "hand_r", "ik_foot_r": "foot_r"}.items():
        assert_allclose(*file.gltf.world_matrices[[skeleton.index(ik), skeleton.index(bone)]], atol=2e-4)
    assert set(FINGER_BONES) <= file.avatar.details.joints.keys() and len(file.avatar.joints) == len(BONES)
    turning = {skeleton.names[joint] for joint in file.puppet().turning_joints}
    assert sum("twist" in name for name in turning) == 16


def test_the_mixamo_preset_rests_in_a_t_pose_and_has_a_root_only_for_root_motion():
    file = load_avatar(Path("Mixamo"))
    skeleton = file.avatar.skeleton
    assert skeleton.names[:2] == ("Root", "mixamorig:Hips") and len(skeleton.names) == 66 and not file.warnings
    rest = dict(zip(skeleton.names, skeleton.rest_positions, strict=True))
    assert_allclose(rest["mixamorig:RightHand"] - rest["mixamorig:RightArm"], (-0.55, 0, 0), atol=1e-3)
    assert set(FINGER_BONES) <= file.avatar.details.joints.keys() and len(file.avatar.joints) == len(BONES)
    assert "Root" not in [
        node["name"] for node in load_avatar(Path("mixamo"), root_motion=False).gltf.glb.document["nodes"]
    ]


def test_a_file_of_a_presets_name_wins_and_a_folder_does_not():
    Figure().glb("mixamo")
    Path("unreal").mkdir()
    assert [load_avatar(Path(name)).avatar.skeleton.names[0] for name in ("mixamo", "unreal")] == ["Hips", "root"]
    with pytest.raises(LivetrackError, match="a preset: mixamo or unreal"):
        load_avatar(Path("manny"))


@pytest.mark.parametrize("armature", [None, {}, {"rotation": [0, 1, 0, 0]}, {"rotation": [0.5**0.5, 0, 0, 0.5**0.5]}])
def test_the_root_goes_along_the_floor_under_the_hips_and_the_body_is_where_it_was(armature):
    path = Path("unreal") if armature is None else with_root_bone(**armature)
    file = load_avatar(path, root_motion=True)
    rooted = on(file, walk(300, 400))
    for name, (positions, rotations) in on(load_avatar(path, root_motion=False), walk(300, 400)).items():
        assert_allclose(rooted[name][0], positions, atol=1e-6)
        assert (rooted[name][1].inv() * rotations).magnitude().max() < 1e-6
    (root, turn), (hips, hips_turn) = (rooted[file.avatar.skeleton.names[at]] for at in (0, file.avatar.root))
    assert_allclose(root[:, 1], 0, atol=1e-9)
    assert np.linalg.norm((hips - root)[:, [0, 2]], axis=1).max() < 0.05
    assert np.degrees((turn.inv() * hips_turn).magnitude()).max() < 25
    if armature is None:
        for ik, bone in {"ik_hand_gun": "hand_r", "ik_hand_l": "hand_l", "ik_foot_r": "foot_r"}.items():
            assert_allclose(rooted[ik][0], rooted[bone][0], atol=1e-9)


@pytest.mark.parametrize("turn_rad", [0.0, 1.5])
def test_a_loops_root_closes_and_leaves_the_sway_to_the_hips(turn_rad):
    file = load_avatar(Path("mixamo"))
    once, heading = circling(30, turn_rad)
    root, turn = on(file, once)["Root"]
    many_root, many_turn = on(file, circling(90, turn_rad)[0])["Root"]
    assert_allclose(root, many_root[:30], atol=1e-3)
    assert (turn.inv() * many_turn[:30]).magnitude().max() < 1e-3
    assert np.degrees((turn.inv() * heading).magnitude()).max() < 1.0


def test_a_somersault_does_not_spin_the_root():
    motion, _ = circling(40, 0.0)
    motion.local_rotations[:, 0] = Rotation.from_rotvec(np.outer(np.linspace(0, 2 * np.pi, 40), (1, 0.02, 0))).as_quat()
    _, turn = on(load_avatar(Path("mixamo")), motion)["Root"]
    assert np.degrees(turn.magnitude()).max() < 5


def test_a_gltf_has_root_motion_only_when_asked_and_able():
    assert load_avatar(with_root_bone()).avatar.skeleton.names[0] == "Hips"
    for path in (Figure().glb(), Figure().bvh()):
        with pytest.raises(LivetrackError, match="Leave out --root-motion"):
            load_avatar(path, root_motion=True)


@pytest.mark.slow
@pytest.mark.parametrize("avatar", ["unreal", "mixamo", "rooted.glb"])
def test_three_js_and_a_bvh_show_every_joint_where_it_should_be(avatar):
    with_root_bone(rotation=[0, 1, 0, 0], scale=[1.1] * 3)
    motion = walk(300, 330)
    write_bvh(Path("walk.bvh"), Performance.of(motion))
    for suffix in ("glb", "bvh", "vrma"):
        livetrack("retarget", "walk.bvh", "--avatar", avatar, "--root-motion", "-o", f"out.{suffix}")
    (shown,) = played(np.arange(30) / 90, "out.glb")
    bvh = read_bvh(Path("out.bvh")).motion
    in_bvh = dict(zip(bvh.skeleton.names, bvh.world_poses()[0].swapaxes(0, 1) / 100, strict=True))
    for name, (positions, _) in on(load_avatar(Path(avatar), root_motion=True), motion).items():
        assert_allclose(shown["poses"][name][:, :3], positions, atol=1e-3, err_msg=name)
        assert_allclose(in_bvh[name], positions, atol=1e-3, err_msg=name)


@pytest.mark.parametrize("in_place", [False, True])
def test_the_root_of_a_looped_walk_goes_straight_along_z_or_stays(in_place):
    write_bvh(Path("walk.bvh"), Performance.of(walk(420, 600)))
    livetrack("loop", "walk.bvh", "--avatar", "unreal", "-o", "loop.bvh", *["--in-place"] * in_place)
    motion = read_bvh(Path("loop.bvh")).motion
    assert np.degrees(Rotation.from_quat(motion.local_rotations[:, 0]).magnitude()).max() < 0.1
    assert_allclose(motion.translations[:, 0, :2], 0, atol=0.5)
    steps_cm = np.diff(motion.translations[:, 0, 2])
    assert np.ptp(steps_cm) < 0.03 and (abs(steps_cm.mean()) < 0.01 if in_place else steps_cm.mean() > 0.5)


def test_a_preset_serves_in_the_settings_and_for_rig():
    Path("studio").mkdir()
    Path("studio/s.toml").write_text('[[send]]\nurl = "vmc://127.0.0.1:39539"\navatar = "unreal"\n')
    assert load_settings(Path("studio/s.toml")).send[0].options["avatar"] == "unreal"
    assert "lowerarm_l" in livetrack("rig", "unreal").stdout


@pytest.mark.slow
def test_the_fbx_of_a_preset_plays_as_its_gltf_does_alone_in_a_scene_and_as_clips():
    write_bvh(Path("a.bvh"), Performance.of(walk(420, 440)))
    write_bvh(Path("b.bvh"), Performance.of(walk(500, 520)))
    commands = {"clips": "--clips --avatar unreal", "scene": "--avatar unreal --avatar mixamo"}
    for stem, flags in commands.items():
        for suffix in ("glb", "fbx"):
            livetrack("retarget", "a.bvh", "b.bvh", *flags.split(), "-o", f"{stem}.{suffix}")
    truths = in_three(*(job(f"{stem}.glb", [0.0, 0.2]) for stem in commands))
    for result, truth in zip(in_ufbx(*(job(f"{stem}.fbx", [0.0, 0.2]) for stem in commands)), truths, strict=True):
        assert_shows(result, truth, ignored=["Armature"])


def test_an_ik_bone_stays_on_a_hand_that_reaches_for_a_prop():
    motion = walk(420, 540)
    positions, rotations = motion.world_poses()
    hand = BONES.index("RightHand")
    palm = positions[:, hand] + Rotation.from_quat(rotations[:, hand]).apply([-0.08, -0.02, 0])
    sword = np.hstack([palm, rotations[:, hand]])[np.minimum(np.arange(120), 80)]  # carried, and then left
    file = load_avatar(Path("unreal"))
    held = retarget(Performance(Performance.of(motion).actors, {"sword": sword}), file, Staging(), Filters()).motion
    hands, ik_bones = held.paths([held.skeleton.index(name) for name in ("hand_r", "ik_hand_r")]).swapaxes(0, 1)
    assert abs(hands - on(file, motion)["hand_r"][0]).max() > 0.005
    assert_allclose(ik_bones, hands, atol=1e-6)
