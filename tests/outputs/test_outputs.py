import socket
import struct
import time
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from livetrack_drivers import vmc
from livetrack_drivers.vmc import VmcSource
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack import Device, Frame, LivetrackError, Pipeline
from livetrack.animation.filters.ground import Space
from livetrack.body.humanoid import BONE_INDEX, BONES, PARENTS
from livetrack.formats.gltf.glb import read_glb
from livetrack.osc.packing import pack_message
from livetrack.outputs.sender import Sender
from livetrack.outputs.target import Target
from livetrack.outputs.vmc.encoder import VmcEncoder
from livetrack.outputs.vrchat import VrchatEncoder
from livetrack.tracking.roles import LAYOUTS
from tests.support import Listener, decode, demo_ticks, free_port, shared, with_desk, with_step

MIRROR_X, MIRROR_Z = np.diag([-1.0, 1, 1]), np.diag([1.0, 1, -1])


@cache
def ticks():
    return demo_ticks(LAYOUTS[11])[:600]


def bones_in(datagrams):
    return {values[0]: np.array(values[1:]) for address, values in decode(datagrams) if address == "/VMC/Ext/Bone/Pos"}


def posed(bones):
    """World positions and rotations as a receiver finds them from the messages alone."""
    world = {}
    for bone, pose in bones.items():
        parent = PARENTS[BONE_INDEX[bone]]
        while parent >= 0 and BONES[parent] not in bones:
            parent = PARENTS[parent]
        place, turn = world[BONES[parent]] if parent >= 0 else (np.zeros(3), Rotation.identity())
        world[bone] = (
            place + turn.apply(pose[:3]),
            turn * Rotation.from_quat(pose[3:]),
        )
    return world


def test_an_independent_receiver_gets_bones_devices_props_status_and_time():
    from vmcp import events
    from vmcp.facades import on_receive
    from vmcp.osc import OSC
    from vmcp.osc.backend.osc4py3 import as_eventloop

    tick, port, heard = ticks()[400], free_port(), []
    tick = with_step(
        tick, calibration=replace(tick.lead.step.calibration, mounts=tick.lead.step.calibration.mounts[:-1])
    )
    tick = with_step(tick, frame=Frame(0.0, (*tick.frame.devices[:-1], Device("cup", "prop")), tick.frame.samples))
    kinds = (
        events.BoneTransformEvent,
        events.DeviceTransformEvent,
        events.StateEvent,
        events.RootTransformEvent,
        events.RelativeTimeEvent,
    )
    with OSC(as_eventloop).open() as osc, closing(Sender(Target(f"vmc://127.0.0.1:{port}"))) as sender:
        receiver = osc.create_receiver("127.0.0.1", port, "test").open()
        for kind in kinds:
            on_receive(receiver, kind, heard.append)
        sender.send(tick)
        for _ in range(500):
            osc.run()
            time.sleep(0.002 * (len(heard) < 36))
    bones, devices, (state,), (_,), (clock,) = ([event for event in heard if type(event) is kind] for kind in kinds)
    assert [event.joint.value for event in bones] == list(BONES) and clock.delta == pytest.approx(tick.status.elapsed_s)
    assert state.calibration_state.value == 3 and state.tracking_state.value == 1
    assert [event.device_type.value for event in devices] == ["Hmd", "Con", "Con", *["Tra"] * 8] and devices[
        -1
    ].joint == "cup"
    assert_allclose([(e.position.x, e.position.y, -e.position.z) for e in devices], tick.frame.positions, atol=1e-6)


def in_unity(document, bones, applies_positions):
    """Where a receiver has each bone: it imports the file's own nodes, and sets those of the bones."""
    nodes, extensions = document["nodes"], document["extensions"]
    if "VRM" in extensions:
        mirror, human = MIRROR_Z, {each["node"]: each["bone"] for each in extensions["VRM"]["humanoid"]["humanBones"]}
    else:
        mirror, human = MIRROR_X, {v["node"]: k for k, v in extensions["VRMC_vrm"]["humanoid"]["humanBones"].items()}
    found = {}

    def visit(index, place, turn):
        bone = human.get(index, " ")[0].upper() + human.get(index, " ")[1:]
        offset = mirror @ nodes[index].get("translation", [0, 0, 0])
        own = mirror @ Rotation.from_quat(nodes[index].get("rotation", [0, 0, 0, 1])).as_matrix() @ mirror
        if bone in bones:
            own = Rotation.from_quat(bones[bone][3:]).as_matrix()
            offset = bones[bone][:3] if applies_positions or bone == "Hips" else offset
            found[bone] = place + turn @ offset
        for child in nodes[index].get("children", ()):
            visit(child, place + turn @ offset, turn @ own)

    for root in document["scenes"][0]["nodes"]:
        visit(root, np.zeros(3), np.eye(3))
    return found


def unlist_upper_chest(document):
    humanoid = document["extensions"]["VRM"]["humanoid"]
    humanoid["humanBones"] = [each for each in humanoid["humanBones"] if each["bone"] != "upperChest"]


def turn_armature(document):
    hips, turn = document["nodes"][21], Rotation.from_euler("x", 90, degrees=True)
    hips["translation"] = turn.inv().apply(np.subtract(hips["translation"], (0, 0.1, 0))).tolist()
    hips["rotation"] = (turn.inv() * Rotation.from_quat(hips.get("rotation", [0, 0, 0, 1]))).as_quat().tolist()
    document["nodes"].append({"children": [21], "rotation": turn.as_quat().tolist(), "translation": [0, 0.1, 0]})
    document["scenes"][0]["nodes"] = [len(document["nodes"]) - 1]


@pytest.mark.parametrize(
    ("name", "change"), [("cryptovoxels", len), ("sphere_cc0", unlist_upper_chest), ("vrm1_rig", turn_armature)]
)
def test_an_avatars_stream_suits_receivers_that_apply_positions_and_those_that_do_not(name, change):
    glb = read_glb(shared(f"data/avatars/{name}.vrm"))
    change(glb.document)
    glb.save(Path("me.vrm"))
    encoders = VmcEncoder(avatar="me.vrm"), VmcEncoder(avatar="me.vrm", normalised=True)
    own, normalised = [[encoder.encode(tick) for encoder in encoders] for tick in ticks()[240:480]][-1]
    assert max(map(len, own)) <= 1500
    applied, ignored = (in_unity(glb.document, bones_in(own), applies) for applies in (True, False))
    assert_allclose(list(applied.values()), list(ignored.values()), atol=1e-5)
    assert_allclose([posed(bones_in(normalised))[bone][0] for bone in applied], list(applied.values()), atol=1e-5)
    true = ticks()[479].lead.step.solution.positions @ MIRROR_Z
    for upper, lower in (("LeftUpperArm", "LeftLowerArm"), ("RightLowerArm", "RightHand")):
        spans = applied[lower] - applied[upper], true[BONE_INDEX[lower]] - true[BONE_INDEX[upper]]
        assert spans[0] @ spans[1] / np.prod(np.linalg.norm(spans, axis=1)) > 0.99
    assert 0.0 < min(applied[foot][1] for foot in ("LeftFoot", "RightFoot")) < 0.2


def test_masked_bones_are_left_out_and_a_bone_that_is_lacking_loses_no_rotation():
    tick = ticks()[400]
    whole, masked = (bones_in(VmcEncoder(without=text).encode(tick)) for text in ("", "hands, head"))
    assert whole.keys() - masked.keys() == {"LeftHand", "RightHand", "Head"}
    assert all((masked[bone] == whole[bone]).all() for bone in masked)
    fewer = posed(bones_in(VmcEncoder(lacks="UpperChest,Neck").encode(tick)))
    assert len(fewer) == 20
    for bone in ("Head", "LeftHand"):
        assert (fewer[bone][1].inv() * posed(whole)[bone][1]).magnitude() < 1e-5
        assert_allclose(fewer[bone][0], posed(whole)[bone][0], atol=0.02)


def test_an_output_can_be_recentred_mirrored_and_kept_in_place():
    encoder, tick = VmcEncoder(), ticks()[500]
    assert np.linalg.norm(bones_in(encoder.encode(tick))["Hips"][[0, 2]]) > 1.0
    datagrams = encoder.encode(with_desk(tick, recentrings=1))
    hips = bones_in(datagrams)["Hips"]
    assert_allclose(hips[[0, 2]], 0, atol=1e-6)
    assert Rotation.from_quat(hips[3:]).apply([0, 0, 1])[2] > 0.98  # Unity's forward
    heads = [values[1:4] for address, values in decode(datagrams) if address.startswith("/VMC/Ext/Hmd/Pos")]
    assert np.linalg.norm(heads[0] - posed(bones_in(datagrams))["Head"][0]) < 0.2
    assert_allclose(heads[1], tick.frame.positions[0] @ MIRROR_Z, atol=1e-6)
    plain, changed = (posed(bones_in(VmcEncoder(mirror=on, in_place=on).encode(tick))) for on in (False, True))
    travel = plain["Hips"][0] * (1, 0, 1)
    assert_allclose(changed["RightHand"][0], (plain["LeftHand"][0] - travel) @ MIRROR_X, atol=1e-5)


def test_vrchat_gets_the_bodys_trackers_in_unitys_axes():
    tick = ticks()[400]
    sent = dict(decode(VrchatEncoder(head=True).encode(tick)))
    assert len(sent) == 18 and VrchatEncoder().encode(with_step(tick, solution=None)) == []
    for number, joint, bone in (
        ("1", "Hips", "Hips"),
        ("4", "RightFoot", "RightFoot"),
        ("7", "LeftLowerArm", "LeftUpperArm"),
        ("head", "Head", "Head"),
    ):
        assert_allclose(
            sent[f"/tracking/trackers/{number}/position"],
            tick.lead.step.solution.positions[BONE_INDEX[joint]] @ MIRROR_Z,
            atol=1e-6,
        )
        x, y, z = sent[f"/tracking/trackers/{number}/rotation"]
        ours = Rotation.from_quat(tick.lead.step.solution.rotations[BONE_INDEX[bone]]).as_matrix()
        assert_allclose(
            Rotation.from_euler("zxy", [z, x, y], degrees=True).as_matrix(), MIRROR_Z @ ours @ MIRROR_X, atol=1e-5
        )
    assert [address.split("/")[3] for address, _ in decode(VrchatEncoder(trackers="feet,hip").encode(tick))] == list(
        "113344"
    )


def test_an_unknown_option_is_answered_with_those_that_have_an_effect():
    with pytest.raises(LivetrackError) as refusal:
        Sender(Target("vrchat://127.0.0.1:9?zzz=1"))
    assert all(name in str(refusal.value) for name in ("rate", "trackers", "head"))
    assert not any(name in str(refusal.value) for name in ("mirror", "recentre", "in_place"))


def test_a_choice_of_devices_may_have_capitals():
    tick = ticks()[-1]
    assert VmcEncoder(devices="None").encode(tick) == VmcEncoder(devices="none").encode(tick)
    assert VmcEncoder(devices="None").encode(tick) != VmcEncoder().encode(tick)


def test_each_output_has_its_own_rate():
    with Listener() as listener, closing(Sender(Target(f"vmc://{listener.address}?rate=25&devices=none"))) as sender:
        for tick in ticks()[:360]:
            sender.send(tick)
    times = [values[0] for address, values in decode(listener.datagrams) if address == "/VMC/Ext/T"]
    assert len(times) == pytest.approx(100, abs=1) and np.diff(times).max() < 0.045


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("rat=3", "Unknown parameter 'rat'. Did you mean 'rate'"),
        ("rate=0", "from 1"),
        ("without=Haed", "'Head'"),
        ("lacks=Hips", "optional bone"),
        ("avatar=no.vrm", "no.vrm"),
        ("hands", "for an avatar"),
    ],
)
def test_a_bad_option_is_explained(query, message):
    with pytest.raises(LivetrackError, match=message):
        Sender(Target(f"vmc://127.0.0.1:1?{query}"))


def test_devices_sent_by_one_livetrack_are_solved_by_another_despite_malformed_packets(monkeypatch):
    monkeypatch.setattr(vmc, "time", SimpleNamespace(perf_counter=lambda: 0.0))  # a busy machine is no flood
    encoder, pipeline = VmcEncoder(recentre=True), Pipeline()
    junk = [
        b"",
        b"\xff" * 8,
        b"#bundle\0" + bytes(8) + struct.pack(">i", -4),
        pack_message("/VMC/Ext/Tra/Pos", ("x", 1.0)),
    ]
    junk += [
        pack_message("/VMC/Ext/Tra/Pos", ("x", *[np.nan] * 7)),
        pack_message("/VMC/Ext/Tra/Pos", ("x", *[1.0] * 7))[:-4],
    ]
    with closing(VmcSource("0")) as source, socket.socket(type=socket.SOCK_DGRAM) as line:
        for tick in ticks()[:450]:
            for datagram in (*junk * (tick is ticks()[50]), *encoder.encode(with_step(tick, space=Space(0.5)))):
                line.sendto(datagram, ("127.0.0.1", source.port))
            frame = source.poll(tick.status.elapsed_s)
            solution = pipeline.step(frame)
        assert "127.0.0.1" in source.drain_notices()[0] and source.dropped == len(junk)
        assert source.poll(tick.status.elapsed_s + 1).samples["status"].all()
    assert_allclose(
        np.hstack([frame.positions, frame.rotations]), np.hstack([tick.frame.positions, tick.frame.rotations])
    )
    assert pipeline.calibration.roles == tick.lead.step.calibration.roles
    assert np.linalg.norm(solution.positions - tick.lead.step.solution.positions, axis=1).mean() < 0.02
