"""Fingers, eyes and expressions in the VMC stream."""

import json
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack import LivetrackError
from livetrack.body.details import DETAIL_BONES, bone_poses_of
from livetrack.body.face import ARKIT_SHAPES, EYE_BONES
from livetrack.body.hands import FINGER_BONES, with_fingers
from livetrack.body.humanoid import BONES
from livetrack.formats.gltf.glb import read_glb
from livetrack.formats.gltf.nodes import Nodes
from livetrack.outputs.sender import Sender
from livetrack.outputs.target import Target
from livetrack.outputs.vmc.encoder import VmcEncoder
from livetrack.tracking.frame import Channel
from tests.engines.vmc_receivers import evmc4u, vrm4u
from tests.face_senders import APPLY, WEIGHT
from tests.outputs.test_outputs import bones_in
from tests.outputs.test_receivers import assert_same_places, saved, walking
from tests.support import ROOT, decode, free_port, shared, with_step

TURNS = Rotation.from_rotvec(np.random.default_rng(0).normal(0, 0.4, (len(DETAIL_BONES), 3)))
CAPTURED = Channel(0.0, DETAIL_BONES, bone_poses_of(TURNS.as_quat()))


def face(**weights):
    return Channel(0.0, ARKIT_SHAPES, np.array([weights.get(shape, 0.0) for shape in ARKIT_SHAPES]))


def tick_with(channels):
    return with_step(walking(), frame=replace(walking().lead.step.frame, channels=channels))


def sent(channels, **options):
    return VmcEncoder(**options).encode(tick_with(channels))


def weights_in(datagrams):
    return {values[0]: values[1] for address, values in decode(datagrams) if address == WEIGHT}


def places(parents, offsets, turns):
    world = []
    for parent, offset, turn in zip(parents, offsets, turns, strict=True):
        place, above = world[parent] if parent >= 0 else (np.zeros(3), Rotation.identity())
        world.append((place + above.apply(np.array(offset)), above * turn))
    return np.array([place for place, _ in world])


def received_places(datagrams, skeleton):
    poses = np.array([bones_in(datagrams)[bone] for bone in skeleton.names])
    return places(skeleton.parents, poses[:, :3], Rotation.from_quat(poses[:, 3:]))


def test_forward_kinematics_on_the_messages_gives_the_fingers_places_and_with_mirror_their_image():
    step = walking().lead.step
    skeleton = with_fingers(step.calibration.body)
    offsets = np.vstack([step.solution.local_poses[:, :3], skeleton.offsets[len(BONES) :]])
    turns = Rotation.concatenate([Rotation.from_quat(step.solution.local_poses[:, 3:]), TURNS[:30]])
    wanted = places(skeleton.parents, offsets, turns)
    assert_allclose(received_places(sent({"hands": CAPTURED}), skeleton), wanted * (1, 1, -1), atol=1e-5)
    image = np.roll(wanted[len(BONES) :], 15, axis=0) * (-1, 1, -1)
    assert_allclose(received_places(sent({"hands": CAPTURED}, mirror=True), skeleton)[len(BONES) :], image, atol=1e-5)


def test_an_eye_that_looks_to_its_own_left_does_so_in_unity():
    leftward = Rotation.from_euler("y", [[0.3], [0.3]]).as_quat()
    bones = bones_in(sent({"eyes": Channel(0.0, EYE_BONES, bone_poses_of(leftward))}))
    assert bones["LeftEye"][0] < 0 < bones["RightEye"][0] and bones["LeftEye"][2] > 0  # Unity has the left at -X
    assert Rotation.from_quat(bones["LeftEye"][3:]).apply([0, 0, 1])[0] == pytest.approx(-np.sin(0.3))


def test_details_add_to_the_stream_before_its_closing_messages_in_datagrams_that_fit():
    encoder = VmcEncoder()
    plain = encoder.encode(walking())
    datagrams = encoder.encode(tick_with({"hands": CAPTURED, "face": face()}))
    messages = decode(datagrams)
    assert max(map(len, datagrams)) <= 1472
    assert [address for address, _ in messages[-55:]] == [WEIGHT] * 52 + [APPLY, "/VMC/Ext/OK", "/VMC/Ext/T"]
    details = (*DETAIL_BONES, *ARKIT_SHAPES)
    assert [each for each in messages if not (each[1] and each[1][0] in details)] == decode(plain)
    assert encoder.encode(walking()) == plain


def test_a_face_is_sent_before_there_is_a_calibration():
    tick = with_step(tick_with({"face": face(EyeBlinkLeft=0.5)}), solution=None, calibration=None)
    datagrams = VmcEncoder(mirror=True).encode(tick)
    assert weights_in(datagrams)["EyeBlinkRight"] == 0.5 and decode(datagrams)[-3][0] == APPLY


@pytest.mark.parametrize("avatar", ["", "vrm1_rig", "sphere_cc0"])
def test_what_came_by_vmc_goes_out_to_the_bit(avatar):
    in_unity = np.hstack([np.random.default_rng(1).normal(0, 0.05, (32, 3)), TURNS.as_quat()]).astype(np.float32)
    weights = {"happy": 0.1, "JawOpen": 0.7, "jawOpen": 0.2, "A": 0.3, "照れ": 1.5}
    channels = {
        "vmc:1 left hand": Channel(0.0, DETAIL_BONES, in_unity * (-1, 1, 1, 1, -1, -1, 1)),
        "vmc:1 face": Channel(0.0, tuple(weights), np.array(list(weights.values()))),
    }
    datagrams = sent(channels, avatar=avatar and str(shared(f"data/avatars/{avatar}.vrm")))
    assert [bones_in(datagrams)[bone].tolist() for bone in DETAIL_BONES] == in_unity.tolist()
    assert weights_in(datagrams) == {name: float(np.float32(weight)) for name, weight in weights.items()}


@pytest.mark.parametrize(
    ("without", "gone"),
    [
        ("fingers", FINGER_BONES),
        ("eyes,leftindexdistal", (*EYE_BONES, "LeftIndexDistal")),
        ("hands", (*FINGER_BONES, "LeftHand", "RightHand")),
    ],
)
def test_without_leaves_out_those_bones_and_changes_no_other(without, gone):
    whole, less = (bones_in(sent({"hands": CAPTURED}, without=each)) for each in ("", without))
    assert whole.keys() - less.keys() == set(gone)
    assert all((pose == whole[bone]).all() for bone, pose in less.items())


def test_one_family_of_expressions_is_sent():
    channels = {"livelink:1 face": face(JawOpen=0.5, EyeBlinkLeft=1.0)}

    def moved(**options):
        return {name: weight for name, weight in weights_in(sent(channels, **options)).items() if weight}

    assert tuple(weights_in(sent(channels))) == ARKIT_SHAPES
    assert moved(expressions="vrm0") == {"A": 0.5, "Blink_L": 1.0}
    assert moved(expressions="vrm1") == {"aa": 0.5, "blinkLeft": 1.0}
    assert weights_in(sent(channels, expressions="none")) == {}
    channels["vmc:2 face"] = Channel(0.0, ("A", "Joy", "Hat"), np.ones(3))
    assert moved(expressions="vrm0") == {"A": 1.0, "Blink_L": 1.0, "Joy": 1.0, "Hat": 1.0}
    with pytest.raises(LivetrackError, match="vrm0"):
        VmcEncoder(expressions="preset")


def test_a_vrm_gets_presets_unless_it_has_the_52_which_it_gets_as_it_spells_them():
    channels = {"livelink:1 face": face(JawOpen=0.5)}
    glb = read_glb(shared("data/avatars/vrm1_rig.vrm"))
    glb.save(Path("plain.vrm"))
    own = [shape[0].lower() + shape[1:] for shape in ARKIT_SHAPES]
    custom = {name: {"materialColorBinds": [{}]} for name in own}
    glb.document["extensions"]["VRMC_vrm"]["expressions"] = {"custom": custom}
    glb.save(Path("perfect.vrm"))
    plain = weights_in(sent(channels, avatar="plain.vrm"))
    assert plain["A"] == 0.5 and not plain.keys() & set(ARKIT_SHAPES)
    assert weights_in(sent(channels, avatar="perfect.vrm")) == dict.fromkeys(own, 0.0) | {"jawOpen": 0.5}
    assert tuple(weights_in(sent(channels, avatar="plain.vrm", expressions="given"))) == ARKIT_SHAPES


def test_a_second_face_leaves_what_came_by_vmc_as_it_is():
    given = {"happy": 0.25, "aa": 0.0, "EyeWideLeft": 0.75, "Hat": 1.5}
    channels = {
        "vmc:1 face": Channel(0.0, tuple(given), np.array(list(given.values()))),
        "babble:2 face": Channel(0.0, ("JawOpen",), np.array([0.5])),
    }
    weights = weights_in(sent(channels, avatar=str(shared("data/avatars/vrm1_rig.vrm"))))
    assert {name: weight for name, weight in weights.items() if weight} == given | {"aa": 0.5}


def add_details(document):
    """Give a VRM the humanoid's fingers and two eyes, on nodes that are turned every way at rest."""
    version_1 = document["extensions"].get("VRMC_vrm")
    listed = (version_1 or document["extensions"]["VRM"])["humanoid"]["humanBones"]
    nodes = (
        {name: each["node"] for name, each in listed.items()} if version_1 else {e["bone"]: e["node"] for e in listed}
    )
    facing = np.array([1, 1, 1] if version_1 else [-1, 1, -1])
    skeleton = with_fingers(walking().lead.step.calibration.body)
    parents = [skeleton.names[parent] for parent in skeleton.parents[len(BONES) :]] + ["Head", "Head"]
    offsets = [*skeleton.offsets[len(BONES) :], (0.03, 0.06, 0.07), (-0.03, 0.06, 0.07)]
    nodes = {name[0].upper() + name[1:]: node for name, node in nodes.items()}
    for bone, parent, offset, turn in zip(DETAIL_BONES, parents, offsets, Rotation.random(32, 0), strict=True):
        tree = Nodes(document)
        above = tree.world_matrices(tree.lineage(nodes[parent]))[-1, :3, :3]
        nodes[bone] = len(document["nodes"])
        translation = np.linalg.solve(above, facing * offset).tolist()
        document["nodes"].append({"name": bone, "translation": translation, "rotation": turn.as_quat().tolist()})
        document["nodes"][nodes[parent]].setdefault("children", []).append(nodes[bone])
        name = bone[0].lower() + bone[1:]
        if version_1:
            name = name.replace("ThumbProximal", "ThumbMetacarpal").replace("ThumbIntermediate", "ThumbProximal")
            listed[name] = {"node": nodes[bone]}
        else:
            listed.append({"bone": name, "node": nodes[bone]})


@pytest.mark.parametrize(
    ("name", "change"), [("cryptovoxels", len), ("sphere_cc0", add_details), ("vrm1_rig", add_details)]
)
def test_an_avatars_finger_bends_towards_its_palm_in_every_kind_of_receiver(name, change):
    model = saved(name, change)
    poses = bone_poses_of(np.tile([0.0, 0.0, 0.0, 1.0], (32, 1)))
    for bone, angle in (("LeftIndexProximal", -90), ("RightRingProximal", 90)):
        poses[DETAIL_BONES.index(bone), 3:] = Rotation.from_euler("z", angle, degrees=True).as_quat()
    channels = {"hands": Channel(0.0, DETAIL_BONES, poses)}
    own_nodes, normalised = (sent(channels, avatar="me.vrm", normalised=each) for each in (False, True))
    fingers = {bone: pose for bone, pose in bones_in(own_nodes).items() if bone in FINGER_BONES and "Thumb" not in bone}
    positions = {bone: pose[:3] for bone, pose in fingers.items()}
    in_tpose = model.posed([0, 0, 0, 0, 0, 0, 1], positions, {bone: pose[3:] for bone, pose in fingers.items()})
    for finger, wanted_way in (("LeftIndex", (0, -1, 0)), ("RightIndex", (1, 0, 0)), ("RightRing", (0, -1, 0))):
        way = in_tpose[f"{finger}Intermediate"] - in_tpose[f"{finger}Proximal"]
        assert way @ wanted_way / np.linalg.norm(way) > 0.95  # the palms are down, and Unity has the right at +X
    wanted = evmc4u(model, own_nodes)
    for got in (*vrm4u(model, own_nodes), *vrm4u(model, normalised, ignore_local_rotation=True)):
        assert_same_places(got, {bone: place for bone, place in wanted.items() if "Thumb" not in bone})


def test_an_independent_receiver_gets_fingers_eyes_and_expressions():
    port = free_port()
    command = [sys.executable, ROOT / "tests/engines/vmcp_receiver.py", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as receiver:
        assert receiver.stdout.readline() == "listening\n"
        with closing(Sender(Target(f"vmc://127.0.0.1:{port}"))) as sender:
            sender.send(tick_with({"hands": CAPTURED, "face": face(JawOpen=0.5)}))
        rotations, weights, applies = json.loads(receiver.stdout.read())
    assert list(rotations) == [*BONES, *DETAIL_BONES] and applies == 1
    assert_allclose([rotations[bone] for bone in DETAIL_BONES], TURNS.as_quat() * (1, -1, -1, 1), atol=1e-6)
    assert weights == dict.fromkeys(ARKIT_SHAPES, 0.0) | {"JawOpen": 0.5}
