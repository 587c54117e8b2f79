"""What the built-in merges make of their senders' packets."""

import math
import struct
from contextlib import closing
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from livetrack_drivers import livelink, ration, vmc
from livetrack_drivers.babble import Babble
from livetrack_drivers.livelink import LiveLinkFace
from livetrack_drivers.vmc import VmcSource
from livetrack_drivers.vmc_merge import VmcMerge
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack import LivetrackError
from tests.face_senders import APPLY, BONE, WEIGHT, bundle, live_link, osc, send

TRACKER = ("/VMC/Ext/Tra/Pos", "one", 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0)
FINGER = (BONE, "LeftIndexProximal", -0.125, 0.0, 0.25, 0.0, 0.0, 0.6, 0.8)


def heard(source, *datagrams):
    send(source.port, *datagrams)
    return source.poll()


@pytest.mark.parametrize(("phone", "subject"), [(b"A" * 36, "iPhone"), (b"B" * 32, ""), (b"", "顔" * 40)])
def test_live_link_gives_the_52_shapes_whatever_the_lengths_before_them(phone, subject):
    with closing(LiveLinkFace("0")) as source:
        reading = heard(source, live_link({0: 0.5, 7: 0.25, 17: 0.75, 23: 1.5, 51: 0.125, 52: 0.3}, phone, subject))
    assert len(reading) == 54
    moved = {name: value for name, value in reading.items() if isinstance(value, float) and value}
    assert moved == {
        "EyeBlinkLeft": 0.5,
        "EyeBlinkRight": 0.25,
        "JawOpen": 0.75,
        "MouthSmileLeft": 1,
        "TongueOut": 0.125,
    }


def test_live_links_eyes_look_where_its_shapes_do_and_converge():
    # As the app gives them: the left eye's shape looks in, the right's out, and both look down.
    values = {2: 0.5, 10: 0.4, 1: 0.3, 8: 0.3, 55: 0.24, 58: 0.3, 56: 0.18, 59: 0.18}
    with closing(LiveLinkFace("0")) as source:
        reading = heard(source, live_link(values))
    left, right = (Rotation.from_quat(reading[eye]).apply([0, 0, 1]) for eye in ("LeftEye", "RightEye"))
    # The humanoid's left is +X, so a left eye that looks in looks towards -X.
    assert_allclose([math.atan2(x, z) for x, _, z in (left, right)], [-0.3, -0.24], atol=1e-6)
    assert_allclose([left[1], right[1]], -math.sin(0.18), atol=1e-6)


@pytest.mark.parametrize(
    ("datagram", "advice"),
    [
        (live_link(None), "sees no face"),
        (live_link(None) + b"\0", "sees no face"),
        (live_link({})[:-1], "ARKit mode"),
        (live_link({3: math.nan}), "ARKit mode"),
        (b"\x06" + struct.pack(">i", -1) + live_link({}), "ARKit mode"),
        (b"\x01" + live_link({})[1:], "ARKit mode"),
        (b"", "ARKit mode"),
    ],
)
def test_live_link_gives_nothing_for_a_packet_without_a_face_and_says_why(datagram, advice):
    with closing(LiveLinkFace("0")) as source:
        assert heard(source, datagram) == {}
        assert advice in source.advice


def test_live_link_keeps_to_one_phone_until_that_stops(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0.0)
    monkeypatch.setattr(livelink, "time", clock)
    with closing(LiveLinkFace("0")) as source:
        assert heard(source, live_link({17: 0.5}, b"one"), live_link({17: 1.0}, b"two"))["JawOpen"] == 0.5
        clock.monotonic = lambda: 1.0
        assert heard(source, live_link({17: 1.0}, b"two"))["JawOpen"] == 1.0


@pytest.mark.parametrize("kind", [LiveLinkFace, Babble, VmcMerge])
def test_a_lone_port_is_on_loopback(kind):
    with closing(kind("0")) as source:
        assert source._inlet._socket.getsockname()[0] == "127.0.0.1"


@pytest.mark.parametrize("prefix", ["", "/avatar/parameters", "/babble"])
def test_babble_gives_the_lower_face_with_its_own_shapes_and_arkits_puff(prefix):
    given = {"jawOpen": 0.5, "cheekPuffLeft": 1.0, "cheekPuffRight": 0.5, "tongueTwistLeft": 0.25, "mouthClose": 3.0}
    given |= {"mouthLeft": math.nan, "mouthRight": "text", "eyeBlinkLeft": 1.0, "other": 1.0}
    with closing(Babble("0")) as source:
        reading = heard(source, *(osc(f"{prefix}/{name}", value).dgram for name, value in given.items()))
    assert len(reading) == 45 + 1
    assert {name: value for name, value in reading.items() if value} == {
        "JawOpen": 0.5,
        "CheekPuffLeft": 1.0,
        "CheekPuffRight": 0.5,
        "CheekPuff": 0.75,
        "TongueTwistLeft": 0.25,
        "MouthClose": 1.0,
    }


def test_vmcs_weights_take_effect_at_apply_and_its_body_is_not_used():
    with closing(VmcMerge("0")) as source:
        assert (
            heard(source, bundle((WEIGHT, "Joy", 0.5), (BONE, "Hips", *FINGER[2:]), (BONE, "Jaw", *FINGER[2:]))) == {}
        )
        assert APPLY in source.advice
        assert heard(source, bundle((APPLY,), (WEIGHT, "Joy", 1.0))) == {"Joy": 0.5}
        assert heard(source, osc(APPLY).dgram) == {"Joy": 1.0}
        assert heard(source, osc(APPLY).dgram) == {"Joy": 1.0}  # a sender of changes alone is still there


def test_a_finger_that_bends_down_in_unity_bends_down_for_us():
    assert Rotation.from_quat(FINGER[5:]).apply([-1, 0, 0])[1] < -0.9  # Unity has the left hand at -X
    with closing(VmcMerge("0")) as source:
        pose = heard(source, bundle(FINGER))["LeftIndexProximal"]
    assert pose[:3] == [0.125, 0.0, 0.25]
    assert Rotation.from_quat(pose[3:]).apply([1, 0, 0])[1] < -0.9


@pytest.fixture
def devices(monkeypatch):
    monkeypatch.setattr(vmc, "time", SimpleNamespace(perf_counter=lambda: 0.0))  # a busy machine is no flood
    with closing(VmcSource("0")) as source:
        source.drain_notices()
        yield source


@pytest.mark.parametrize("more", [[], [FINGER], [(WEIGHT, "Joy", 0.5), (APPLY,)]])
def test_the_vmc_source_says_once_how_to_keep_fingers_and_expressions(devices, more):
    for tick in range(3):
        send(devices.port, bundle(TRACKER, (BONE, "Hips", *FINGER[2:]), (APPLY,), *more))
        devices.poll(tick / 60)
    told = [f"--merge vmc:{devices.port}" in notice for notice in devices.drain_notices()]
    assert told == ([True] if more else [])


def test_the_source_and_the_merge_share_a_port(devices):
    with pytest.raises(LivetrackError, match="the same address"):
        VmcMerge(f"127.0.0.2:{devices.port}")
    with closing(VmcMerge(str(devices.port))) as merge:
        send(devices.port, bundle(TRACKER, FINGER, (WEIGHT, "Joy", 0.5), (APPLY,)))
        assert [device.serial for device in devices.poll(0.0).devices] == ["one"]
        assert set(merge.poll()) == {"LeftIndexProximal", "Joy"}
    assert devices.drain_notices() == []


def test_a_flood_is_sat_out_and_then_a_sender_is_heard_in_full_again(monkeypatch):
    pauses, waiting = [], [bytes(10_000)] * 400
    monkeypatch.setattr(ration, "time", SimpleNamespace(sleep=pauses.append))
    source = ration.Ration(lambda: waiting.pop() if waiting else None)
    assert sum(len(source.datagrams()) for _ in range(7)) == 10
    assert (len(pauses), waiting) == (1, [])
    for _ in range(50):
        waiting += [bytes(1400)] * 6 + [b""]
        assert len(source.datagrams()) == 7
    assert len(pauses) == 1


SOUND = [live_link({17: 0.5}), bundle(FINGER, (WEIGHT, "Joy", 0.5), (APPLY,), ("/jawOpen", 0.5))]


@given(st.sampled_from(SOUND), st.integers(0, 200), st.binary(max_size=8), st.integers(0, 8))
def test_no_damage_to_a_packet_makes_a_merge_raise(sound, at, put, taken):
    for kind in (LiveLinkFace, Babble, VmcMerge):
        with closing(kind("0")) as source:
            assert heard(source, sound[:at] + put + sound[at + taken :], *SOUND)
