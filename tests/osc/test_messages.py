import shlex
import shutil
import socket
import subprocess
import time
from contextlib import closing

import numpy as np
from numpy.testing import assert_allclose

from livetrack import Monitor
from livetrack.body.humanoid import BONES
from livetrack.outputs.native import NativeEncoder
from livetrack.outputs.vmc.encoder import VmcEncoder
from livetrack.tracking.frame import Status
from livetrack.tracking.roles import LAYOUTS
from tests.support import decode, demo, demo_ticks, free_port, need, positions_of, unity_positions, with_step


def test_forward_kinematics_on_vmc_gives_the_solution_mirrored_in_z():
    ticks, encoder = demo_ticks()[::10], VmcEncoder()
    datagrams = [datagram for tick in ticks for datagram in encoder.encode(tick)]
    messages = decode(datagrams)
    assert max(map(len, datagrams)) <= 1500
    assert_allclose(
        unity_positions(messages), positions_of(t.lead.step.solution for t in ticks) * (1, 1, -1), atol=1e-5
    )
    assert messages[0] == ("/VMC/Ext/Root/Pos", ["root", 0, 0, 0, 0, 0, 0, 1])
    assert ("/VMC/Ext/OK", [1, 3, 0, 1]) in messages
    # A Unity character has its left at -X.
    offsets = [values[1:4] for _, values in messages[2:23]]
    assert_allclose(offsets, demo()[0].body.offsets[1:] * (-1, 1, 1), atol=1e-6)


def test_vmc_says_that_it_waits_before_calibration():
    tick = with_step(demo_ticks()[0], solution=None, calibration=None)
    assert decode(VmcEncoder(devices="none").encode(tick)) == [("/VMC/Ext/OK", [1, 1, 0, 1]), ("/VMC/Ext/T", [0.0])]


def test_a_receiver_that_joins_late_and_hears_junk_gets_the_whole_scene():
    encoder, ticks = NativeEncoder(), demo_ticks(LAYOUTS[11])[:140]
    ticks[-1] = last = with_step(ticks[-1], health=np.array([Status.FROZEN, *[Status.OK] * 10]))
    with closing(Monitor("127.0.0.1", 0)) as receiver, socket.socket(type=socket.SOCK_DGRAM) as sender:
        address = ("127.0.0.1", int(receiver.address.split(":")[1]))
        for index, tick in enumerate(ticks):
            for datagram in encoder.encode(tick):
                assert len(datagram) <= 1500
                if index > 100:
                    for sent in (datagram[:-8], b"\xff" * 20, datagram):
                        sender.sendto(sent, address)
            scenes = receiver.receive()
    (scene,) = scenes
    assert scene.bones == BONES and scene.status.calibration == "calibrated"
    assert_allclose(
        scene.poses, np.hstack([last.lead.step.solution.positions, last.lead.step.solution.rotations]), atol=1e-6
    )
    assert [(d.role, d.health) for d in scene.devices.values()][:2] == [("head", "frozen"), ("left_hand", "ok")]
    assert_allclose([device.pose[:3] for device in scene.devices.values()], last.frame.positions)


def test_liblo_decodes_every_message_as_python_osc_does(tmp_path):
    need(shutil.which("oscdump"), "oscdump, from liblo-tools")
    tick, port, dump = demo_ticks()[300], free_port(), tmp_path / "dump.txt"
    datagrams = VmcEncoder().encode(tick) + NativeEncoder().encode(tick)
    expected = decode(datagrams)
    with dump.open("w") as out, socket.socket(type=socket.SOCK_DGRAM) as sender:
        oscdump = subprocess.Popen(["oscdump", "-L", str(port)], stdout=out)

        def send_until(text, datagram):
            for _ in range(200):
                sender.sendto(datagram, ("127.0.0.1", port))
                time.sleep(0.05)
                if text in dump.read_text():
                    return

        try:
            send_until("/start", b"/start\0\0,\0\0\0")
            for datagram in datagrams:
                sender.sendto(datagram, ("127.0.0.1", port))
            send_until("/finish", b"/finish\0,\0\0\0")
        finally:
            oscdump.terminate()
            oscdump.wait()
    lines = [
        shlex.split(line, posix=False)[1:]
        for line in dump.read_text().splitlines()
        if "/start" not in line and "/finish" not in line
    ]
    assert [line[0] for line in lines] == [address for address, _ in expected]
    for line, (_, values) in zip(lines, expected, strict=True):
        tags, *words = line[1:] or [""]
        for tag, word, value in zip(tags, words, values, strict=True):
            if tag == "s":
                assert word == f'"{value}"'
            else:
                assert_allclose(float(word), value, atol=1e-5)
