"""Timecode's arithmetic, against the `timecode` package, and its track through a take."""

from datetime import UTC, datetime
from fractions import Fraction

import numpy as np
import pytest
from timecode import Timecode as Oracle

from livetrack.errors import LivetrackError
from livetrack.tracking.timecode import RATES, Timecode, TimecodeRate
from livetrack.tracking.timecode_track import SyncPoint, TimecodeTrack

rate = TimecodeRate.parse


def tc(label, rate_name="25"):
    return Timecode.parse(label, rate(rate_name))


def test_the_rates_are_the_usual_ones():
    assert " ".join(map(str, RATES)) == "23.976 24 25 29.97 29.97df 30 47.952 48 50 59.94 59.94df 60"


@pytest.mark.parametrize("each", RATES, ids=str)
def test_labels_agree_with_the_oracle_all_day(each):
    name = str(each).removesuffix("df").replace("47.952", "48")  # which it lacks, and which has the same labels
    about_minutes = [
        each.frames_before(minutes) + step for minutes in (0, 1, 2, 9, 10, 11, 60) for step in range(-5, 6)
    ]
    for count in [*about_minutes, *np.random.default_rng(0).integers(0, each.frames_a_day, 400).tolist()]:
        count %= each.frames_a_day
        label = str(Oracle(name, frames=count + 1, force_non_drop_frame=not each.is_drop_frame))
        assert str(Timecode(count, each)) == label
        assert Timecode.parse(label, each) == Timecode(count, each)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("23.98", "23.976"),
        ("24000/1001", "23.976"),
        ("29,97 DF", "29.97df"),
        ("29.97 NDF", "29.97"),
        ("59.94 drop-frame", "59.94df"),
        ("25 fps", "25"),
        ("30.0", "30"),
    ],
)
def test_a_rate_as_people_write_it(text, name):
    assert str(rate(text)) == name


@pytest.mark.parametrize("text", ["", "29", "25df", "23.976df", "30df", "120", "nan", "-25", "1/0", "9" * 5000])
def test_another_rate_is_refused_with_the_list(text):
    with pytest.raises(LivetrackError, match=r"29\.97df, 30"):
        rate(text)


@pytest.mark.parametrize(
    ("label", "name", "cause"),
    [
        ("24:00:00:00", "25", "23:59:59:24"),
        ("10:60:00:00", "25", "no timecode"),
        ("10:00:60:00", "25", "no timecode"),
        ("10:00:00:25", "25", "no timecode"),
        ("10:01:00;01", "29.97df", "starts at 10:01:00;02"),
        ("10:01:00:03", "59.94df", "starts at 10:01:00;04"),
        ("10:00:00;00", "30", "semicolon"),
        ("10:00:00", "25", "HH:MM:SS:FF"),
    ],
)
def test_an_impossible_label_is_refused(label, name, cause):
    with pytest.raises(LivetrackError, match=cause):
        tc(label, name)


def test_seconds_are_real_ones():
    assert tc("01:00:00;00", "29.97df").frames == 107_892
    assert tc("01:00:00:00", "29.97").seconds == pytest.approx(3603.6)
    assert tc("00:00:01:30.250", "60").seconds == pytest.approx(1 + 30.25 / 60)
    assert rate("59.94df").fps == Fraction(60000, 1001)


@pytest.mark.parametrize(
    ("name", "label"), [("25", "10:00:00:12"), ("29.97df", "10:00:00;16"), ("29.97", "09:59:24:16")]
)
def test_the_time_of_day_keeps_its_fraction_of_a_frame(name, label):
    timecode = Timecode.of_day(datetime(2025, 3, 1, 10, 0, 0, 500_000, UTC), rate(name))
    assert str(timecode) == label
    assert timecode.seconds == pytest.approx(36000.5, abs=1e-7)


@pytest.mark.parametrize("each", RATES, ids=str)
def test_midnight(each):
    last = Timecode(each.frames_a_day - 1, each)
    assert str(last)[:8] == "23:59:59"
    first = last.later(1 / float(each.fps))
    assert first.frames == 0
    assert first.seconds_since(last) == pytest.approx(1 / each.fps)
    assert first.later(-1 / float(each.fps)).frames == last.frames


def test_a_track_follows_drift_through_midnight_both_ways():
    start = tc("23:30:00:00")
    points = [SyncPoint(100.0 + time, start.later(1.0002 * time), "LTC") for time in range(0, 3601, 600)]
    track = TimecodeTrack.through(points, 100.0)
    assert str(track.at(3600.0)) == "00:30:00:18"
    for time in (-5.0, 0.0, 1234.5, 1800.0, 3333.3, 3700.0):
        assert track.time_of(track.at(time)) == pytest.approx(time, abs=1e-6)
    assert track.time_of(tc("00:00:00:00", "60")) == pytest.approx(1800 / 1.0002)


def test_a_track_jumps_where_its_generator_was_set():
    labels = {0.0: "10:00:00:00", 10.0: "10:00:10:00", 12.0: "01:00:00:00", 20.0: "01:00:08:00"}
    track = TimecodeTrack.through([SyncPoint(time, tc(label), "LTC") for time, label in labels.items()], 0.0)
    assert [str(track.at(time)) for time in (11.0, 13.0)] == ["10:00:11:00", "01:00:01:00"]
    seconds = np.array([tc(label).seconds for label in ("10:00:05:00", "01:00:09:00")])
    assert track.times_of(seconds) == pytest.approx([5.0, 21.0])


def test_ltc_that_comes_late_holds_from_the_first_frame():
    track = TimecodeTrack.through([SyncPoint(0.0, tc("15:00:00:00")), SyncPoint(4.0, tc("01:00:04:00"), "LTC")], 0.0)
    assert (str(track.start), track.source) == ("01:00:00:00", "LTC")
