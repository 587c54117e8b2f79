"""Whose a merged source is, and which of its parts are shown."""

import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from livetrack import Device, Frame, Source, read_frames
from livetrack.body.details import bone_poses_of
from livetrack.outputs.target import Target
from livetrack.service.merging.opening import open_merger
from livetrack.service.service import Service
from livetrack.service.settings import RunSettings
from livetrack.service.voice import Voice
from livetrack.tracking.channels import details_in
from livetrack.tracking.frame import Channel
from tests.face_senders import APPLY, BONE, WEIGHT, bundle, send, until
from tests.service.test_merging import Run, scripted
from tests.support import free_port

CURLED = [0.0, 0.0, 0.5, 0.75**0.5]
REST = [0.0, 0.0, 0.0, 1.0]
LEFT, RIGHT = "LeftIndexProximal", "RightIndexProximal"
TRACKED = {"own left hand": Channel(0.0, (LEFT,), bone_poses_of(np.array([CURLED])), device="A")}
FACE_PROGRAM = bundle(
    *((BONE, bone, 0.0, 0.0, 0.0, *REST) for bone in (LEFT, RIGHT, "LeftEye")), (WEIGHT, "Joy", 0.5), (APPLY,)
)


class Gloved(Source):
    def poll(self, elapsed_s):
        frame = Frame.from_poses(elapsed_s, (Device("A", "head"),), [(0, 1.6, 0)], [REST])
        return replace(frame, channels=TRACKED)


def test_tracked_fingers_cover_a_face_programs_in_the_take_and_the_run_says_so_once():
    port = free_port()
    said = []
    settings = RunSettings("gloved", record=Path("t"), countdown_s=0, background_fit=False)
    with open_merger([Target(f"vmc:{port}")]) as merger:
        service = Service(settings, Gloved(), Voice(said.append), merger=merger)
        (thread := threading.Thread(target=service.run)).start()
        try:
            until(lambda: send(port, FACE_PROGRAM) or (service.latest and len(service.latest.frame.channels) == 5))
            since_s = service.latest.frame.time
            until(lambda: send(port, FACE_PROGRAM) or service.latest.frame.time > since_s + 1.2)
        finally:
            service.stop.set()
            thread.join()
    details = details_in(list(read_frames("t.mcap"))[-1].channels)
    assert details.rotations_of((LEFT,))[0] == pytest.approx(CURLED) and RIGHT in details.bones
    assert sum("gives fingers too" in text for text in said) == 1


def test_merged_fingers_cover_a_replays():
    with scripted({}) as (run, source):
        run.own = TRACKED
        source.give({LEFT: REST})
        run.tick()
        assert details_in(run.frame.channels).rotations_of((LEFT,)).tolist() == [REST]
        assert not run.merger.overruled([run.frame.channels])


def test_nothing_is_said_of_another_hand_or_another_performers():
    with scripted({}, {"performer": "Ben"}) as (run, annas, bens):
        run.merger.meet(["Anna", "Ben"], is_source_live=True)
        run.own = TRACKED
        annas.give({RIGHT: REST})
        bens.give({LEFT: REST})
        run.tick()
        channels = dict(run.frame.channels)
        his = {"s1 left hand": channels.pop("s1 left hand")}
        assert not run.merger.overruled([channels, his])


@pytest.mark.parametrize(
    ("without", "kept"), [("fingers", {"eyes", "face"}), ("Eyes, face", {"left hand", "right hand"})]
)
def test_without_leaves_those_parts_out(without, kept):
    port = free_port()
    with open_merger([Target(f"vmc:{port}", {"without": without})]) as merger:
        run = Run(merger)
        send(port, FACE_PROGRAM)
        until(lambda: run.tick() is not None and run.frame.channels)
    assert set(run.frame.channels) == {f"vmc:{port} {part}" for part in kept}


def test_among_several_a_source_that_names_nobody_is_warned_of_and_each_is_said_to_be_someones():
    with scripted({}, {"performer": "2"}) as (run, nobodys, bens):
        nobodys.give({"Joy": 1.0})
        bens.give({"Joy": 1.0})
        run.tick()
    assert run.told == [
        "s0 names nobody, so it is merged for performer Anna. To choose, write s0?performer=Ben.",
        "Merging the face from s0 for performer Anna.",
        "Merging the face from s1 for performer Ben.",
    ]
