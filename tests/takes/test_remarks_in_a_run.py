"""Markers, ratings, notes and names that are given during a take and after it."""

import socket
import threading
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

from livetrack import LivetrackError, Take, list_takes
from livetrack.cli.keys import Keyboard
from livetrack.offline.describe import describe_file
from livetrack.osc.packing import pack_message
from livetrack.service.control.commands import Command
from livetrack.service.control.remote import RemoteControl
from livetrack.service.recording import logbook
from livetrack.service.recording.take_names import check_names_are_free
from livetrack.service.settings import RunSettings
from tests.scripted import run_scripted
from tests.support import copied, demo


def recorded():
    return sorted(path.name for path in Path("recordings").glob("[!.]*"))


def test_remarks_go_to_the_take_that_is_being_recorded_or_else_to_the_last(monkeypatch):
    threads = set()

    def change_edits(*arguments, real=logbook.change_edits):
        threads.add(threading.current_thread())
        real(*arguments)

    monkeypatch.setattr(logbook, "change_edits", change_edits)
    commands = [(0.1, "keep"), (0.1, "marker"), (1, "start"), (1, "rate", 3), (1.5, "marker", "jump")]
    commands += [
        (1.5, "rename", "big", "jump"),
        (2, "stop"),
        (2, "marker", "good"),
        (2, "keep"),
        (2, "note", "très bien"),
    ]
    commands += [(2.1, "note", "again"), (2.1, "rate", 6), (2.5, "start", "b"), (3, "stop"), (3, "rename", "big jump")]
    commands += [(3, "rename", "../up"), (3, "rename", "c"), (3, "reject")]
    said, _, _ = run_scripted(demo()[1][:300], *commands)
    assert recorded() == [f"{name}.{end}" for name in ("big jump", "c") for end in ("bvh", "edits.toml", "mcap")]
    saved = tomllib.loads(Path("recordings/big jump.edits.toml").read_text("utf-8"))
    assert (saved["rating"], saved["keep"], saved["notes"]) == (3, True, "très bien\nagain")
    about = describe_file(Path("recordings/big jump.mcap"))
    assert about["finished"] and about["markers"] == [
        {"time_s": pytest.approx(0.5, abs=0.02), "text": "jump"},
        {"time_s": pytest.approx(about["duration_s"], abs=0.002), "text": "good"},
    ]
    assert [(take.name, take.keep) for take in list_takes()] == [("big jump", True), ("c", False)]
    assert said.count("this run has had none") == 2
    assert all(text in said for text in ("from 1 to 5", "so b keeps its name", "cannot name a take"))
    assert threads and threading.current_thread() not in threads


def test_the_list_counts_the_faults_that_the_run_announced():
    frames = copied(demo()[1][:450])
    for index, frame in enumerate(frames):
        frame.samples["status"][3] = 200 < index < 230
        frame.samples["status"][4] = 4 * (250 < index < 280)
    run_scripted(frames, (1, "start"), (2, "stop"), (2.1, "start"), (3.5, "stop"), speed=4)
    first, second = (describe_file(take.path)["events"] for take in list_takes())
    stalls = [sum(event["text"].startswith("No samples") for event in events) for events in (first, second)]
    assert [take.faults for take in list_takes()] == [stalls[0], 2 + stalls[1]]


def test_a_new_take_never_gets_the_edits_that_a_deleted_one_left():
    Path("recordings").mkdir()
    for name in ("take-001", "walk"):
        Path(f"recordings/{name}.edits.toml").write_text("rating = 5")
    run_scripted(demo()[1][:60], (0.1, "start"), (0.2, "stop"), (0.3, "start", "walk"))
    assert [(take.name, take.rating) for take in list_takes()] == [("take-002", 0), ("walk-002", 0)]
    with pytest.raises(LivetrackError, match=r"walk\.edits\.toml already exists"):
        check_names_are_free(RunSettings(record=Path("recordings/walk")), ["1"])


def test_a_remark_on_a_take_that_could_not_be_opened_is_refused_and_the_run_ends():
    Path("file").touch()
    commands = [(0.1, "start"), (0.1, "keep"), (0.2, "stop"), (0.3, "start"), (0.3, "rename", "x"), (0.3, "stop")]
    said, _, _ = run_scripted(demo()[1][:60], *commands, folder=Path("file/takes"))
    assert said.count("That take has no file") == 2


def test_a_take_that_ends_with_its_run_still_gets_its_new_name():
    run_scripted(demo()[1][:120], (0.5, "rename", "b"), record=Path("a"))
    assert sorted(path.name for path in Path().glob("[!.]*")) == ["b.bvh", "b.mcap"] and not Take("b.mcap").problems


def test_over_osc_one_star_is_no_press_and_a_buttons_release_removes_no_rating():
    with closing(RemoteControl("127.0.0.1:0")) as remote, socket.socket(type=socket.SOCK_DGRAM) as line:
        for address, value in (("rate", 1), ("rate", 0), ("rate", 4.0), ("keep", 1)):
            line.sendto(pack_message(f"/livetrack/take/{address}", [value]), ("127.0.0.1", remote.port))
        heard = []
        while len(heard) < 3:
            heard += remote.commands(0.0, bytes)
    assert [(each.name, each.words) for each in heard] == [("rate", ["1"]), ("rate", ["4"]), ("keep", [])]


@pytest.mark.parametrize(
    ("keys", "commands"),
    [
        ("kD", [Command("keep"), Command("reject")]),
        (["r", "", "4", "rest"], [Command("rate", ("4",))]),
        ("r m", [Command("marker")]),
        (["w", *"Ok mx\x7f", "é 良い", "\n", " "], [Command("note", ("Ok mé 良い",)), Command("toggle")]),
        ("gwalk 2\r", [Command("rename", ("walk 2",))]),
        ("gwalk\x1bw\nk", [Command("keep")]),
    ],
)
def test_keys_that_are_typed_as_text_are_no_commands(keys, commands):
    keyboard = Keyboard(["1"])
    assert list(filter(None, map(keyboard.press, keys))) == commands and not keyboard.prompt
