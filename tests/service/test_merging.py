"""Merged sources in a run: their options, their silence, the neutral pose, and all that must not harm the loop."""

import math
import queue
import threading
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack import LivetrackError, MergeSource, read_frames
from livetrack.formats.take.reader import TakeReader
from livetrack.formats.take.writer import TakeWriter
from livetrack.osc.addresses import COMMANDS
from livetrack.outputs.target import Target
from livetrack.service.control.commands import Command
from livetrack.service.merging.feed import Feed
from livetrack.service.merging.merger import Merger
from livetrack.service.merging.opening import open_merger
from livetrack.service.settings import RunSettings
from livetrack.service.settings_toml import load_settings
from livetrack.service.startup import open_service
from livetrack.tracking.channels import details_in
from livetrack.tracking.frame import Channel, Frame, blank_samples
from tests.face_senders import APPLY, BONE, WEIGHT, bundle, live_link, osc, send, until
from tests.support import Listener, decode, free_port, livetrack

STEP_S = 1 / 64
FRAME_CLOCK_S = 500.0  # at the run's start


class Scripted(MergeSource):
    """Gives what it is handed, and blocks in between."""

    advice = "Wake it."

    def __init__(self):
        self.readings = queue.Queue()
        self.polls = 0

    def poll(self):
        self.polls += 1
        reading = self.readings.get()
        if isinstance(reading, BaseException):
            raise reading
        return reading

    def give(self, reading):
        """Return when this has been taken in."""
        polls = until(lambda: self.polls)
        self.readings.put(reading)
        until(lambda: self.polls > polls)


class Run:
    """A merger on a clock that the test turns."""

    def __init__(self, merger):
        self.merger, self.now_s, self.told, self.own = merger, 0.0, [], {}

    def tick(self, seconds=STEP_S):
        for _ in range(round(seconds / STEP_S)):
            self.now_s += STEP_S
            self.frame = self.merger.merged(
                Frame(FRAME_CLOCK_S + self.now_s, (), blank_samples(0), self.own), self.now_s
            )
            self.told += self.merger.drain_notices()
        return self.weights()

    def weights(self):
        details = details_in(self.frame.channels)
        return dict(zip(details.expressions, details.weights.tolist(), strict=True))


@contextmanager
def scripted(*options):
    """A run with a scripted source for each of these sets of options."""
    sources = [Scripted() for _ in options]
    usual = {"delay_s": 0.0, "is_mirrored": False, "performer": ""}
    feeds = [Feed(source, f"s{at}", **usual | options[at]) for at, source in enumerate(sources)]
    merger = Merger(feeds)
    merger.meet(["Anna", "Ben"])
    try:
        yield Run(merger), *sources
    finally:
        for source, feed in zip(sources, feeds, strict=True):
            source.poll = dict
            source.readings.put({})
            feed.close()


def test_a_delay_holds_a_source_back_on_the_frames_clock_and_a_mirror_swaps_its_sides():
    with scripted({"delay_s": 0.25, "is_mirrored": True, "performer": "ben"}) as (run, source):
        source.give({"EyeBlinkLeft": 0.5})
        assert run.tick(0.25) == {}
        assert run.tick() == {"EyeBlinkRight": 0.5}
        (channel,) = run.frame.channels.values()
        assert (channel.time, channel.performer, channel.names) == (run.frame.time, "Ben", ("EyeBlinkLeft",))
        source.give({"EyeBlinkLeft": 0.5})
        run.tick(0.4)
        assert run.frame.channels["s0 face"] is channel


def test_a_silent_source_holds_then_fades_and_comes_back_smoothly_and_each_is_told_once():
    with scripted({"performer": "Anna"}) as (run, source):
        source.give({"JawOpen": 1.0, "LeftIndexProximal": (0, 0, -0.6, 0.8)})
        going = [run.tick()["JawOpen"] for _ in range(96)]
        assert_allclose(details_in(run.frame.channels).local_poses[0, 3:], [0, 0, 0, 1])
        source.give({"JawOpen": 1.0})
        coming = [run.tick()["JawOpen"] for _ in range(24)]
    assert going[:32] == [1.0] * 32 and going[-1] == 0.0 and coming[-1] == 1.0
    assert abs(np.diff(going + coming)).max() < 0.07
    assert run.told == [
        "Merging the face and left hand from s0 for performer Anna.",
        "s0 is silent, so the face and left hand will fade to neutral. Wake it.",
        "s0 is back, with the face.",
    ]


def test_a_takes_own_channels_pass_through_and_show_again_when_the_merged_ones_fade():
    with scripted({}) as (run, source):
        run.own = {"old face": Channel(0.0, ("jawOpen", "Joy"), np.array([0.25, 0.5]))}
        source.give({"JawOpen": 1.0})
        assert run.tick() == {"jawOpen": 1.0, "Joy": 0.5}
        assert run.tick(2.0) == {"jawOpen": 0.25, "Joy": 0.5}


def test_a_plug_in_that_blocks_or_raises_is_reported_once_and_the_others_go_on():
    with scripted({}, {}, {}) as (run, _blocked, failing, sound):
        for error in (RuntimeError("boom"), SystemExit(3), "no dict"):
            failing.give(error)
        sound.give({"Joy": 1.0})
        assert run.tick() == {"Joy": 1.0}
        run.tick(4.0)
        failing.give({"Fun": 0.5})
        assert run.tick()["Fun"] == 0.5
    assert sum("s0 is silent: nothing has come" in text for text in run.told) == 1
    assert sum("s1 failed: RuntimeError('boom')" in text for text in run.told) == 1


def test_bad_values_and_names_are_left_out_and_told_and_the_rest_is_kept():
    bad = {"a": math.nan, "b": math.inf, "c": 1e30, "": 1.0, "x" * 5000: 1.0, "\x1b[2J": 1.0, "\ud800": 1.0, 7: 1.0}
    bad |= {"Hips": (0, 0, 0, 1), "LeftEye": (0, 0, 0, 0), "RightEye": (0, math.nan, 0, 1), "LeftRingDistal": (1, 2)}
    with scripted({"performer": "Anna"}) as (run, source):
        source.give(bad | {"笑い": 0.5, "LeftThumbDistal": (0, 0, 0, 2)})
        assert run.tick() == {"笑い": 0.5}
    details = details_in(run.frame.channels)
    assert (details.bones, details.local_poses[0, 3:].tolist()) == (("LeftThumbDistal",), [0, 0, 0, 1])
    assert ["left out" in text for text in run.told] == [False, True, True]


def test_endless_names_leave_room_for_arkits_and_a_take_that_opens_and_grows_at_a_bounded_pace():
    with scripted({}) as (run, source), closing(TakeWriter(Path("t.mcap"), "test", datetime.now())) as take:
        for batch in range(30):
            source.give({f"{batch}-{number}".ljust(96, "x"): 0.0 for number in range(20)})
            run.tick()
            take.add_frame(run.frame)
        source.give({"jawOpen": 0.5})
        for _ in range(64 * 20):
            run.tick()
            take.add_frame(run.frame)
    frames = list(read_frames("t.mcap"))
    names = frames[-1].channels["s0 face"].names
    assert (len(frames), len(names), names[-1]) == (30 + 64 * 20, 201, "jawOpen")
    assert Path("t.mcap").stat().st_size < 20_000 * run.now_s


def test_the_neutral_pose_is_the_named_performers_survives_a_blink_and_can_be_cleared():
    aside = Rotation.from_euler("y", 0.2).as_quat()
    with scripted({}, {"performer": "Ben"}) as (run, annas, bens):
        with pytest.raises(LivetrackError, match="No merged source has given a face"):
            run.merger.check_face("")
        for tick in range(12):
            annas.give({"JawOpen": 0.25})
            bens.give({"EyeBlinkLeft": 1.0 if tick == 3 else 0.5, "LeftEye": aside, "LeftRingDistal": aside})
            run.tick(4 * STEP_S)
            if tick == 0:
                run.merger.capture_neutral("2")
        assert run.weights() == {"JawOpen": 0.25, "EyeBlinkLeft": 0.0}
        assert_allclose(
            details_in(run.frame.channels).rotations_of(("LeftEye", "LeftRingDistal")), [[0, 0, 0, 1], aside], atol=1e-6
        )
        bens.give({"EyeBlinkLeft": 1.0, "Joy": 0.5})
        assert run.tick(0.125) == {"JawOpen": 0.25, "EyeBlinkLeft": 1.0, "Joy": 0.5}
        bens.give({"EyeBlinkLeft": 0.75})
        assert run.tick()["EyeBlinkLeft"] == 0.5
        run.merger.clear_neutral("")
        assert run.tick()["EyeBlinkLeft"] == 0.75
        assert "Ben: The neutral face is captured." in run.told
        run.tick(1.0)
        with pytest.raises(LivetrackError, match="silent"):
            run.merger.capture_neutral("")


def test_a_phone_that_is_never_heard_on_loopback_is_told_the_address_to_name_even_in_a_short_run():
    port = free_port()
    with open_merger([Target(f"livelink:{port}")]) as merger:
        (warning,) = merger.warnings()
    assert "loopback" in warning and f"livelink:0.0.0.0:{port}" in warning


@pytest.mark.parametrize(
    ("merges", "remedy"),
    [
        (["livelnk:0"], "Did you mean 'livelink'"),
        (["livelink"], "Write it as livelink:PORT"),
        (["babble:eight"], "is no port"),
        (["vmc://127.0.0.1:39540"], "write it as vmc:127.0.0.1:39540"),
        (["vmc:0?delay=100"], "from 0 to 5"),
        (["vmc:0?mirorr"], "Did you mean 'mirror'"),
        (["vmc:0?without=finger"], "Did you mean 'fingers'"),
        (["vmc:0?without=face,eyes,fingers"], "nothing to merge"),
        (["vmc:0?performer=Zoe"], "Unknown performer"),
        (["vmc:0", "vmc:0?mirror"], "merged twice"),
        (["vmc:0"] * 13, "at most 12"),
    ],
)
def test_a_mistake_in_a_merge_is_refused_before_anything_is_recorded(merges, remedy):
    flags = [word for merge in merges for word in ("--merge", merge)]
    assert remedy in livetrack("run", "--source", "demo", "--record", "t", *flags, code=2).stderr
    assert not Path("t.mcap").exists()


def test_the_settings_file_has_merges_as_text_or_as_tables():
    Path("s.toml").write_text('merge = ["babble:8888?mirror", {source = "livelink:11111", delay = 0.1}]')
    assert load_settings(Path("s.toml")).merge == (
        Target("babble:8888?mirror"),
        Target("livelink:11111", {"delay": 0.1}),
    )
    Path("s.toml").write_text("[[merge]]\ndelay = 0.1")
    with pytest.raises(LivetrackError, match="no source, only delay"):
        load_settings(Path("s.toml"))


@contextmanager
def live(**settings):
    """The demo, running on another thread, and what it has said."""
    said = []
    usual = RunSettings("demo", {"loop": True}, record=Path("t"), countdown_s=0, background_fit=False)
    with open_service(replace(usual, **settings), said.append, said.append) as service:
        thread = threading.Thread(target=service.run)
        thread.start()
        try:
            until(lambda: service.latest)
            yield service, said
        finally:
            service.stop.set()
            thread.join()


def test_three_senders_reach_the_take_and_the_stream_and_none_of_them_can_command_the_run():
    ports = {}
    while len(set(ports.values())) < 4:
        ports = {kind: free_port() for kind in ("vmc", "livelink", "babble", "control")}
    control = str(ports.pop("control"))
    finger = (BONE, "RightLittleDistal", 0.015625, 0.0, -0.5, 0.5, -0.5, 0.5, 0.5)
    merges = tuple(Target(f"{kind}:{port}") for kind, port in ports.items())

    def perform():
        send(ports["vmc"], bundle(finger, (WEIGHT, "myWink", 0.75), (APPLY,)))
        send(ports["livelink"], live_link({0: 0.5, 17: 0.125}))
        send(ports["babble"], osc("/jawOpen", 0.25).dgram)
        return service.latest.frame.channels

    with Listener() as engine, Listener() as vrchat:
        targets = (Target(f"vmc://{engine.address}"), Target(f"vrchat://{vrchat.address}"))
        with live(merge=merges, send=targets, control=control) as (service, said):
            for port in ports.values():
                send(port, *(osc(address).dgram for address in COMMANDS.values()))
            until(lambda: [channel.strength for channel in perform().values()] == [1.0] * 5)
            service.inbox.put(Command("neutral"))
            until(lambda: perform() and "The neutral face is captured." in said)
            assert service.latest.status.take.state == "recording"
    take = TakeReader(Path("t.mcap"))
    shown = [details_in(frame.channels) for frame in take.frames()]
    jaws = [each.weights[each.expressions.index("JawOpen")] for each in shown if "JawOpen" in each.expressions]
    assert 0.25 in jaws and jaws[-1] == 0.0
    assert take.commands == [("neutral", [])]
    sent = {(address, *values) for address, values in decode(engine.datagrams[:1500])}
    assert {finger, (WEIGHT, "myWink", 0.75), (WEIGHT, "EyeBlinkLeft", 0.5), (WEIGHT, "JawOpen", 0.25)} <= sent
    assert sum("vrchat:// carries trackers alone" in text for text in said) == 1
