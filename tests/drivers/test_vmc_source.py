"""What comes over `vmc:` from senders of virtual devices, of real ones, and of none."""

import socket
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
from livetrack_drivers import vmc
from livetrack_drivers.vmc import VmcSource
from pythonosc.osc_message_builder import OscMessageBuilder

from livetrack.tracking.frame import Frame, Status, blank_samples
from tests.scripted import run_scripted
from tests.tracking.test_gate import verdicts

TRACKER = "/VMC/Ext/Tra/Pos"


@pytest.fixture
def line(monkeypatch):
    """A source, and a function that sends it a named pose."""
    monkeypatch.setattr(vmc, "time", SimpleNamespace(perf_counter=lambda: 0.0))  # a busy machine is no flood
    with closing(VmcSource("0")) as source, socket.socket(type=socket.SOCK_DGRAM) as sender:

        def send(address, name, position):
            message = OscMessageBuilder(address)
            for value in (name, *map(float, position), 0.0, 0.0, 0.0, 1.0):
                message.add_arg(value)
            sender.sendto(message.build().dgram, ("127.0.0.1", source.port))

        yield source, send


def relayed_health(line, positions):
    """The verdicts on a tracker that is sent 60 times a second, and heard at uneven times."""
    source, send = line
    times = (np.arange(len(positions)) + np.random.default_rng(0).uniform(0.0, 0.8, len(positions))) / 60
    frames = []
    for time, position in zip(times, positions, strict=True):
        send(TRACKER, "one", position)
        frames.append(source.poll(time))
    return verdicts(frames)[:, 0]


def dragged(speed_m_s):
    """A second at rest, two on the way, and three at rest."""
    return np.outer(np.clip(np.arange(360) / 60 - 1.0, 0.0, 2.0), (speed_m_s, 0.0, 0.0)) + np.array([0.0, 1.0, 0.0])


@pytest.mark.parametrize("speed_m_s", [0.0, 0.05, 1.5])
def test_a_virtual_device_may_stop_dead_and_stay_still(line, speed_m_s):
    assert not relayed_health(line, dragged(speed_m_s)).any()


def test_a_real_device_that_freezes_before_it_is_relayed_is_still_frozen(line):
    positions = dragged(1.0) + np.random.default_rng(1).normal(0, 3e-4, (360, 3))
    positions[120:150] = positions[119]
    health = relayed_health(line, positions)
    assert (health[123:150] == Status.FROZEN).all()
    assert not health[:120].any()


@pytest.mark.parametrize("addresses", [[], ["/VMC/Ext/Bone/Pos"], ["/VMC/Ext/Bone/Pos", TRACKER], ["/other"]])
def test_only_a_sender_of_vmc_without_devices_is_told_so_and_only_once(line, addresses):
    source, send = line
    source.drain_notices()
    for tick in range(120):
        for address in addresses:
            send(address, "Hips", (0, 1, 0))
        source.poll(tick / 60)
    told = [notice for notice in source.drain_notices() if TRACKER in notice and "0 devices" in notice]
    assert len(told) == (addresses == ["/VMC/Ext/Bone/Pos"])


def test_a_run_without_devices_does_not_blame_the_pose():
    frames = [Frame(tick / 60, (), blank_samples(0)) for tick in range(6000)]
    said = run_scripted(frames, duration_s=0.05)[0]
    assert "No device was seen" in said
    assert "No T-pose" not in said
