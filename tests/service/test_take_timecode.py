"""A take's timecode, from the run that records it to the performance that is solved from it."""

import json
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

from livetrack.formats.recordings import Recording
from livetrack.formats.take.writer import TakeWriter
from livetrack.offline.route import Route
from livetrack.offline.solve import SolveOptions
from livetrack.outputs.tick import TakeStatus
from livetrack.service.timekeeper import Timekeeper
from livetrack.tracking.timecode import Timecode, TimecodeRate
from livetrack.tracking.timecode_track import SyncPoint
from testkit.damaged_takes import STARTED, damaged, rig_frames
from tests.scripted import run_scripted
from tests.support import ROOT, demo, livetrack

PAL = TimecodeRate.parse("25")
TEN = Timecode.parse("10:00:00:00", PAL)


def timecode_in(path):
    return json.loads(livetrack("info", path, "--json").stdout)["timecode"]


def since_midnight_s(moment):
    return (moment - moment.replace(hour=0, minute=0, second=0, microsecond=0)).total_seconds()


def assert_is_time_of_day(path):
    take = Recording(Path(path)).provenance
    start = take.timecodes.start
    assert start.seconds_since(Timecode.at(since_midnight_s(take.started), start.rate)) == pytest.approx(0, abs=1e-5)


def write_drifting_take(path, frames, calibration=None):
    """Its generator runs a thousandth fast."""
    writer = TakeWriter(Path(path), "test", STARTED, sync=SyncPoint(frames[0].time, TEN, "LTC"))
    for frame in frames:
        writer.add_frame(frame)
        writer.follow_timecode(SyncPoint(frame.time, TEN.later(1.001 * (frame.time - frames[0].time)), "LTC"))
    if calibration:
        writer.add_calibration(calibration)
    writer.close()


@pytest.mark.parametrize(
    ("settings", "flags", "name"),
    [
        ("", [], "30"),
        ("timecode_rate = 23.976", [], "23.976"),
        ("timecode_rate = 25", ["--timecode-rate", "29.97 DF"], "29.97df"),
    ],
)
def test_a_run_notes_the_time_of_day_at_the_rate_asked_for(settings, flags, name):
    Path("livetrack.toml").write_text(settings)
    livetrack("run", "--source", "demo", "--duration", 0.1, "--record", "a", *flags)
    assert timecode_in("a.mcap").items() >= {"rate": name, "source": "time of day"}.items()
    assert_is_time_of_day("a.mcap")


def test_another_rate_is_refused_in_a_flag_and_in_the_file():
    assert "29.97df" in livetrack("run", "--source", "demo", "--timecode-rate", "31", code=2).stderr
    Path("livetrack.toml").write_text("timecode_rate = 31")
    assert "livetrack.toml" in livetrack("run", "--source", "demo", code=2).stderr


def test_each_take_of_a_run_has_its_own_and_its_ticks_agree_with_it():
    _, _, ticks = run_scripted(demo()[1][:270], (0.5, "start"), (1.0, "stop"), (1.5, "start"))
    for name in ("take-001", "take-002"):
        assert_is_time_of_day(f"recordings/{name}.mcap")
    take = Recording(Path("recordings/take-002.mcap"))
    first, *_, last = take.frames()
    assert ticks[-1].timecode.seconds_since(take.provenance.timecodes.at(last.time - first.time)) == pytest.approx(0)


def test_a_take_that_carries_on_in_the_next_after_a_long_gap():
    frames = demo()[1][:20]
    frames = frames[:10] + [frame.shifted(30 * 3600.0) for frame in frames[10:]]
    run_scripted(frames, speed=1e6, record=Path("a"))
    assert_is_time_of_day("a-002.mcap")


def test_setting_the_computers_clock_moves_the_next_take_and_not_this():
    keeper = Timekeeper(PAL)
    first = keeper.sync(0.0, 0.0, 1.7e9, TakeStatus("recording", "a", 0.0))
    assert keeper.sync(5.0, 5.0, 1.7e9 + 65, TakeStatus("recording", "a", 5.0)) is first
    second = keeper.sync(5.01, 5.01, 1.7e9 + 65.01, TakeStatus("recording", "b", 0.0))
    assert second.timecode.seconds_since(first.timecode) == pytest.approx(65.01, abs=1e-5)


def test_a_released_take_has_the_time_of_day_and_its_replay_has_a_new_one():
    released = ROOT / "tests/formats/version-1/take.mcap"
    assert timecode_in(released).items() >= {"start": "12:00:00:00", "rate": "30", "source": "time of day"}.items()
    began = time.time()
    livetrack("run", "--source", f"replay:{released}", "--record", "again")
    assert began < Recording(Path("again.mcap")).started.timestamp() < time.time()
    assert_is_time_of_day("again.mcap")


def test_it_is_the_time_where_the_take_was_made_wherever_it_is_read():
    writer = TakeWriter(Path("a.mcap"), "test", datetime(2025, 3, 1, 21, 30, tzinfo=timezone(timedelta(hours=5.75))))
    writer.add_frame(rig_frames(1, 1, 0)[0])
    writer.close()
    assert timecode_in("a.mcap")["start"] == "21:30:00:00"


def test_a_take_that_has_lost_its_start_or_its_end():
    frames = rig_frames(6, 60, 20)
    write_drifting_take("whole.mcap", frames)
    whole = Path("whole.mcap").read_bytes()
    Path("a.mcap").write_bytes(damaged(whole, 0, "zeroed", len(whole) // 4)[: 3 * len(whole) // 4])
    take = Recording(Path("a.mcap"))
    first, *_, last = take.frames()
    assert first.time > frames[0].time + 4
    for frame in (first, last):
        timecode = take.provenance.timecodes.at(frame.time - first.time)
        assert timecode.seconds_since(TEN) == pytest.approx(1.001 * (frame.time - frames[0].time), abs=0.0025)


def test_a_take_from_the_first_version_with_timecode_still_opens():
    assert timecode_in(ROOT / "tests/formats/take-with-timecode/take.mcap") == {
        "start": "10:00:59;28",
        "subframe": 0.25,
        "end": "10:01:00;15",
        "rate": "29.97df",
        "source": "LTC",
    }


def test_a_performances_timecode_follows_its_edits():
    calibration, frames = demo()
    write_drifting_take("a.mcap", frames[:271], calibration)
    performance = Route(SolveOptions(fps=50), print).performance(Recording(Path("a.mcap")))
    assert performance.timecode == TEN
    for edited, after_s in (
        (performance.trimmed(100, 140), 2.002),
        (performance.trimmed(100, 140).delayed(50), 1.001),
        (performance.delayed(25), -0.5),
        (performance.retimed(2.0, 0.01), 0.0),
        (performance.retimed(2.0, 0.01).trimmed(50, 60), 1.001),
    ):
        assert edited.timecode.seconds_since(TEN) == pytest.approx(after_s, abs=1e-5)
