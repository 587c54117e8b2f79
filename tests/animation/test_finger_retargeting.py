"""Fingers and eyes go from any rig to any other, whatever either's rest pose."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack.animation.retargeting.details import DetailRetargeter, driven_details
from livetrack.body.curls import curled
from livetrack.body.details import DetailMotion
from livetrack.body.hands import FINGER_BONES, HAND_BONES
from livetrack.body.rigs.rig import Hints
from livetrack.formats.avatars import load_avatar
from livetrack.formats.bvh.reader import read_bvh
from livetrack.formats.gltf.glb import read_glb
from tests.figures import FRAMES, PHASE, SIDES, person, write_glb
from tests.finger_figures import FINGERS, SEGMENTS, bends_deg, hand_joints, positions_by_name, with_hands
from tests.support import livetrack, shared

EYES = {"*Eye": ("Head", (0.03, 1.65, 0.08)), "*Pupil": ("*Eye", (0.03, 1.65, 0.1))}
GLANCE = np.outer(20 * np.sin(PHASE), (0.5, 1, 0))
CLIP = with_hands().having(EYES)
CLIP = replace(CLIP, turns=CLIP.turns | {"LeftEye": GLANCE, "RightEye": GLANCE})


def in_an_a_pose(figure):
    shoulder = np.array(figure.joints["*UpperArm"][1])
    lowered = Rotation.from_euler("z", -40, degrees=True)
    arm = {key: each for key, each in figure.joints.items() if key.startswith("*") and each[1][0] > shoulder[0]}
    return figure.having({key: (parent, shoulder + lowered.apply(at - shoulder)) for key, (parent, at) in arm.items()})


def in_own_axes(figure, path):
    """Write a figure whose joints each have axes of their own, so that it is no body until its rotations act."""
    tree = figure.tree
    own = dict(
        zip(tree, Rotation.create_group("O")[np.random.default_rng(1).integers(24, size=len(tree))], strict=True)
    )
    own |= {None: Rotation.identity()} | dict.fromkeys(list(tree)[:6], Rotation.identity())
    places = {None: np.zeros(3)}
    turns = {}
    for key, (parent, place) in tree.items():
        places[key] = places[parent] + own[parent].inv().apply(place - (tree[parent][1] if parent else 0))
        turn = Rotation.from_rotvec(figure.turns.get(key, np.zeros((FRAMES, 3))), degrees=True)
        turns[key] = (own[parent].inv() * turn * own[key]).as_rotvec(degrees=True)
    return replace(figure, joints={key: (tree[key][0], places[key]) for key in tree}, turns=turns).bvh(path)


def pointing(at, figure, start, end):
    along = at[figure.name(end)] - at[figure.name(start)]
    return along / np.linalg.norm(along, axis=-1, keepdims=True)


def worst_miss_deg(figure, path, truth=CLIP, fingers=FINGERS, segments=SEGMENTS):
    """Return the widest angle between a finger's bone in a result and in the clip that it was made from."""
    at = {name: places @ figure.axes for name, places in positions_by_name(path).items()}
    true_at = {truth.name(key): place for key, place in truth.positions().items() if key}
    cosines = [
        np.sum(pointing(at, figure, *bone) * pointing(true_at, truth, *true_bone), axis=-1).min()
        for stem in (side + finger for side in SIDES for finger in fingers)
        for start, end, true_end in zip(segments, (*segments[1:], "End"), (*SEGMENTS[1:], "End"), strict=False)
        for bone, true_bone in [((stem + start, stem + end), (stem + start, stem + true_end))]
    ]
    return np.degrees(np.arccos(np.clip(min(cosines), -1.0, 1.0)))


AVATARS = {
    "alike": with_hands(),
    "with metacarpals": with_hands(metacarpals=True),
    "with bent fingers": with_hands(bent_deg=30.0),
    "in an A-pose": in_an_a_pose(with_hands(bent_deg=15.0)),
    "with its wrists off the middle": with_hands().having(
        {key: (parent, place + np.array([-0.03, 0.02, 0.015])) for key, (parent, place) in hand_joints().items()}
    ),
    "with z up": replace(with_hands(bent_deg=15.0), axes=np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])),
}


@pytest.mark.parametrize("name", AVATARS)
def test_every_bone_of_an_avatars_fingers_points_as_the_clips_does(name):
    figure = AVATARS[name]
    livetrack("retarget", CLIP.bvh("clip.bvh"), "--avatar", figure.bvh(), "-o", "out.bvh")
    assert worst_miss_deg(figure, "out.bvh") < 0.1


@pytest.mark.filterwarnings("ignore:Gimbal lock")
def test_a_clip_and_an_avatar_may_have_any_axes_in_their_joints():
    figure = with_hands(bent_deg=10.0)
    livetrack("retarget", in_own_axes(CLIP, "clip.bvh"), "--avatar", figure.bvh(), "-o", "out.bvh")
    assert worst_miss_deg(figure, "out.bvh") < 0.5
    livetrack("retarget", CLIP.bvh("plain.bvh"), "--avatar", in_own_axes(figure, "avatar.bvh"), "-o", "out2.bvh")
    assert worst_miss_deg(figure, "out2.bvh") < 0.5


def test_fingers_bend_against_a_palm_that_rests_at_an_angle_to_its_forearm():
    figure = with_hands(palm_deg=(70, 0, -25))
    livetrack("retarget", CLIP.bvh("clip.bvh"), "--avatar", figure.bvh(), "-o", "out.bvh")
    at = positions_by_name("out.bvh")
    true_at = CLIP.positions()
    for side in SIDES:
        keys = [f"{side}Hand", *(f"{side}Middle{part}" for part in (*SEGMENTS, "End"))]
        bends = bends_deg([at[figure.name(key)] for key in keys])
        assert_allclose(bends, bends_deg([true_at[key] for key in keys]), atol=4.0)


def test_a_hand_with_fewer_fingers_and_bones_follows_with_those_that_it_has():
    figure = with_hands(fingers=FINGERS[:3], segments=SEGMENTS[:2])
    figure = figure.named({f"*{finger}End": f"{{S}}{finger}_end" for finger in FINGERS})
    livetrack("retarget", CLIP.bvh("clip.bvh"), "--avatar", figure.bvh(), "-o", "out.bvh")
    assert worst_miss_deg(figure, "out.bvh", fingers=FINGERS[:3], segments=SEGMENTS[:2]) < 0.1


def test_the_one_finger_of_a_mitten_closes_all_four():
    livetrack("retarget", with_hands(fingers=FINGERS[:2]).bvh(), "-o", "out.bvh")
    at = positions_by_name("out.bvh")
    for finger in FINGERS[1:]:
        bends = bends_deg([at[f"Right{finger}{segment}"] for segment in SEGMENTS])
        assert_allclose(bends[[0, FRAMES // 2], 0], [0, 40], atol=0.5)


def test_a_bone_that_an_avatar_lacks_gives_its_bend_to_the_next():
    avatar = load_avatar(with_hands().glb(), Hints(joints={"LeftMiddleProximal": ""})).avatar
    retargeter = DetailRetargeter(avatar, HAND_BONES["Left"])
    rotations = dict(zip(retargeter.bones, retargeter.local_rotations(curled("Left", [0, 0, 0.5, 0, 0])), strict=True))
    turn = Rotation.from_quat(rotations["LeftMiddleIntermediate"])
    assert_allclose(turn.as_rotvec(degrees=True), [0, 0, -(85 + 100) / 2], atol=1e-4)


def test_only_what_was_captured_is_driven():
    avatar = load_avatar(with_hands(bent_deg=30.0).having(EYES).glb()).avatar
    driven = driven_details(avatar, DetailMotion(dict.fromkeys(["RightRingDistal", "LeftEye"], np.eye(4)[3:])))
    names = [avatar.skeleton.names[joint] for joint in driven]
    assert names == ["RightHandRing1", "RightHandRing2", "RightHandRing3", "LeftEye"]


def test_normalised_rotations_are_the_identity_where_the_avatar_rests():
    avatar = load_avatar(in_an_a_pose(with_hands(bent_deg=30.0)).glb()).avatar
    bent = np.tile(Rotation.from_euler("z", -30, degrees=True).as_quat(), (3, 1))
    bones = [f"LeftMiddle{segment}" for segment in SEGMENTS]
    assert_allclose(abs(DetailRetargeter(avatar, bones, normalised=True).local_rotations(bent)[:, 3]), 1.0)


def test_a_vrm_that_rests_nearly_as_its_standard_says_takes_rotations_as_they_are():
    fist = np.concatenate([curled(side, np.ones(5)) for side in SIDES])
    near = DetailRetargeter(load_avatar(with_hands().vrm()).avatar, FINGER_BONES)
    assert_allclose(abs(np.sum(near.local_rotations(fist) * fist, axis=-1)), 1.0)
    far = DetailRetargeter(load_avatar(with_hands(bent_deg=30.0).vrm()).avatar, FINGER_BONES)
    turn = Rotation.from_quat(far.local_rotations(fist)[FINGER_BONES.index("LeftMiddleIntermediate")])
    assert_allclose(turn.as_rotvec(degrees=True), [0, 0, -100 + 30], atol=1e-3)


def test_eyes_look_where_the_clips_do():
    figure = in_an_a_pose(person()).having(EYES)
    livetrack("retarget", CLIP.bvh("clip.bvh"), "--avatar", figure.bvh(), "-o", "out.bvh")
    looks = [pointing(at, figure, "LeftEye", "LeftPupil") for at in (positions_by_name("out.bvh"), CLIP.positions())]
    assert_allclose(*looks, atol=1e-4)


@pytest.mark.parametrize("version", [0, 1])
@pytest.mark.parametrize("kind", ["Bone", "Expression"])
def test_a_vrms_eyes_stop_at_the_range_that_it_states_for_their_bones(version, kind):
    figure = person().having(EYES)
    document = read_glb(figure.vrm()).document
    ranges = {"HorizontalInner": 8, "HorizontalOuter": 12, "VerticalDown": 6, "VerticalUp": 10}
    if version:
        look = {f"rangeMap{way}": {"inputMaxValue": 90, "outputScale": most} for way, most in ranges.items()}
        document["extensions"]["VRMC_vrm"]["lookAt"] = look | {"type": kind.lower()}
    else:
        look = {f"lookAt{way}": {"xRange": 90, "yRange": most} for way, most in ranges.items()}
        listed = document["extensions"]["VRMC_vrm"]["humanoid"]["humanBones"]
        humanoid = {"humanBones": [{"bone": bone, **node} for bone, node in listed.items()]}
        document["extensions"] = {"VRM": {"humanoid": humanoid, "firstPerson": look | {"lookAtTypeName": kind}}}
    retargeter = DetailRetargeter(load_avatar(write_glb("eyes.vrm", document)).avatar, ("LeftEye", "RightEye"))
    glances = np.array(
        [(0, 30, 0), (0, -30, 0), (30, 0, 0), (-30, 0, 0), (3, -5, 0)]
    )  # left, right, down, up, a little
    captured = -Rotation.from_rotvec(glances, degrees=True).as_quat()
    left, right = retargeter.local_rotations(np.stack([captured, captured], axis=1)).swapaxes(0, 1)
    for eye, (leftward, rightward) in ((left, (12, 8)), (right, (8, 12))):
        held = np.clip(glances, (-10, -rightward, 0), (6, leftward, 0)) if kind == "Bone" else glances
        assert_allclose(Rotation.from_quat(eye).as_rotvec(degrees=True), held, atol=1e-6)


def test_fingers_with_one_channel_gain_the_others_only_when_they_are_driven():
    figure = with_hands(fingers=("Index",))
    text = figure.bvh_text().split("MOTION")[0]
    start = text.index("JOINT LeftHandIndex2")
    text = text[:start] + text[start:].replace("3 Zrotation Xrotation Yrotation", "1 Xrotation", 1)
    Path("avatar.bvh").write_text(f"{text}MOTION\nFrames: 0\nFrame Time: 0.04\n")
    livetrack("retarget", person().bvh("body.bvh"), "--avatar", "avatar.bvh", "-o", "stiff.bvh")
    assert Path("stiff.bvh").read_text().count("CHANNELS 1 ") == 1
    livetrack("retarget", CLIP.bvh("clip.bvh"), "--avatar", "avatar.bvh", "-o", "out.bvh")
    assert worst_miss_deg(figure, "out.bvh", fingers=["Index"]) < 0.1


@pytest.mark.parametrize("name", ["jackson", "neuron_right_glove"])
def test_the_fingers_of_real_clips_survive(name):
    path = shared(f"data/performance/fingers/{name}.bvh")
    livetrack("retarget", path, "-o", "out.bvh")
    clip = read_bvh(path).motion  # pybvh takes no position channels below the root
    theirs = dict(zip(clip.skeleton.names, clip.world_poses()[0].transpose(1, 0, 2), strict=True))
    ours = positions_by_name("out.bvh")
    assert len(ours) == 52
    for side in SIDES:
        for finger, own in zip(FINGERS, ("Thumb", "Index", "Middle", "Ring", "Pinky"), strict=True):
            before = bends_deg([theirs[f"{side}Hand{own}{number}"] for number in (1, 2, 3)])
            after = bends_deg([ours[side + finger + segment] for segment in SEGMENTS])
            assert_allclose(after, before, atol=0.1)
    assert np.ptp(after) > 1.0


def test_fingers_that_stay_at_rest_are_left_out_and_the_remedy_keeps_them():
    figure = with_hands()
    of_the_body = {key: turns for key, turns in figure.turns.items() if not key.endswith(SEGMENTS)}
    path = replace(figure, turns=of_the_body).bvh()
    assert "never leave their rest pose" in livetrack("retarget", path, "-o", "out.bvh").stderr
    livetrack("retarget", person().bvh("body.bvh"), "-o", "plain.bvh")
    assert Path("out.bvh").read_bytes() == Path("plain.bvh").read_bytes()
    Path("keep.toml").write_text("fingers = true")
    assert "rest pose" not in livetrack("retarget", path, "-o", "kept.bvh", "--mapping", "keep.toml").stderr
    assert len(positions_by_name("kept.bvh")) == 52


def test_a_fist_that_is_held_throughout_is_kept():
    figure = with_hands()
    held = {key: turns[[FRAMES // 2] * FRAMES] for key, turns in figure.turns.items() if key.endswith(SEGMENTS)}
    livetrack("retarget", replace(figure, turns=figure.turns | held).bvh(), "-o", "held.bvh")
    at = positions_by_name("held.bvh")
    assert_allclose(bends_deg([at[f"LeftMiddle{segment}"] for segment in SEGMENTS]), 50, atol=0.1)
