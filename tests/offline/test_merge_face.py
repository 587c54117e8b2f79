"""A CSV of Live Link Face: read as people save it, described, and merged into a copy of a take."""

import json
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack import read_frames
from livetrack.body.face import ARKIT_SHAPES
from livetrack.formats.live_link.face_csv import read_face_csv
from livetrack.formats.take.reader import TakeReader
from livetrack.formats.take.writer import TakeWriter
from livetrack.tracking.channels import details_in
from livetrack.tracking.frame import Channel
from livetrack.tracking.timecode import Timecode, TimecodeRate
from livetrack.tracking.timecode_track import SyncPoint
from tests.support import demo, livetrack, shared

ANGLES = [part + angle for part in ("Head", "LeftEye", "RightEye") for angle in ("Yaw", "Pitch", "Roll")]
COLUMNS = [*reversed(ARKIT_SHAPES), *ANGLES]  # in no order that a version of the app has


def face_text(start_s, count=120, rate=60, step=1, faceless=()):
    """A face whose jaw opens by 0.005 with each row."""
    lines = [",".join(["Timecode", "BlendShapeCount", *COLUMNS])]
    for row in range(count):
        second, frame = divmod(round(start_s * rate) + step * row, rate)
        values = {"JawOpen": 0.005 * row, "JawLeft": 0.25, "LeftEyePitch": 0.2, "RightEyePitch": 0.2}
        cells = ["0"] if row in faceless else ["61", *(f"{values.get(name, 0.0):.4f}" for name in COLUMNS)]
        lines.append(
            ",".join([f"{second // 3600 % 24:02}:{second // 60 % 60:02}:{second % 60:02}:{frame:02}.000", *cells])
        )
    return "\n".join(lines) + "\n"


def write_take(started, sync=None):
    """Five seconds at 90 Hz, with a calibration, a marker and a channel of its own."""
    calibration, frames = demo()
    own = {"old face": Channel(0.0, ("Joy",), np.array([0.5]))}
    with closing(TakeWriter(Path("t.mcap"), "test", started, {"note": "kept"}, sync)) as take:
        take.add_calibration(calibration)
        for count, frame in enumerate(frames[:451]):
            take.add_frame(replace(frame, channels=own))
            if count == 100:
                take.add_command("marker", ["clap"])
                take.add_event("Something happened.")


@pytest.fixture
def take():
    write_take(datetime(2026, 3, 1, 10, 0, 0, tzinfo=UTC))


def merged(text, *flags, code=0):
    Path("f.csv").write_text(text)
    return livetrack("merge", "t.mcap", "f.csv", "-o", "out.mcap", *flags, code=code)


def curve(name, path="out.mcap"):
    shown = [details_in(frame.channels) for frame in read_frames(path)]
    return np.array([dict(zip(each.expressions, each.weights, strict=True)).get(name, np.nan) for each in shown])


def test_a_face_lands_at_its_timecode_and_all_else_in_the_take_is_kept(take):
    before = Path("t.mcap").read_bytes()
    Path("t.wav").write_bytes(b"its sound")
    assert "from 1.00 to 2.98 s" in merged(face_text(36_001)).stdout
    jaw = curve("JawOpen")
    assert np.isnan(jaw[:90]).all() and jaw[-1] == 0.0
    assert_allclose(jaw[90:270], 0.005 * (np.arange(180) * 2 // 3), atol=1e-6)
    assert curve("JawLeft")[100] == 0.25 and (curve("Joy") == 0.5).all()
    old, new = TakeReader(Path("t.mcap")), TakeReader(Path("out.mcap"))
    for one, other in zip(old.frames(), new.frames(), strict=True):
        assert (one.time, one.devices, one.samples.tobytes()) == (other.time, other.devices, other.samples.tobytes())
    for field in ("about", "markers", "events", "commands", "started", "timecodes", "finished"):
        assert getattr(new, field) == getattr(old, field) and getattr(new, field)
    assert new.calibration.roles == old.calibration.roles
    assert Path("t.mcap").read_bytes() == before
    assert Path("out.wav").read_bytes() == b"its sound"
    eye = details_in(list(read_frames("out.mcap"))[100].channels).rotations_of(("LeftEye",))[0]
    assert_allclose(Rotation.from_quat(eye).apply([0, 0, 1]), [0, -np.sin(0.2), np.cos(0.2)], atol=1e-6)


def test_a_range_limits_the_face_and_leaves_the_take_whole(take):
    assert "lasts 5.00 s" in merged(face_text(36_001), "--start", 6, code=2).stderr
    assert "none of it in the range" in merged(face_text(36_001), "--start", 4, code=2).stderr
    assert "from 2.00 to 2.98 s" in merged(face_text(36_001), "--start", 1.99).stdout
    jaw = curve("JawOpen")
    assert len(jaw) == len(list(read_frames("t.mcap")))
    assert np.isnan(jaw[:179]).all() and not np.isnan(jaw[180:260]).any()


def test_a_phone_on_its_own_clock_is_refused_with_a_remedy_that_works(take):
    message = merged(face_text(1929), code=2).stderr
    assert "00:32:09:00" in message and "10:00:00:00" in message and "--offset" in message
    assert "from -1.98 to 5.00 s" in merged(face_text(1929), "--offset", 6, code=2).stderr
    assert not Path("out.mcap").exists()
    merged(face_text(1929), "--offset", -1, "--mirror")
    assert curve("JawOpen")[0] == pytest.approx(0.3) and curve("JawRight")[0] == 0.25


def test_merging_the_same_file_again_moves_its_face(take):
    merged(face_text(0), "--offset", 0)
    livetrack("merge", "out.mcap", "f.csv", "-o", "again.mcap", "--offset", 1)
    assert np.isnan(curve("JawOpen", "again.mcap")[:90]).all()
    assert "input" in livetrack("merge", "t.mcap", "f.csv", "-o", "t.mcap", "--overwrite", code=2).stderr


def test_a_face_that_is_lost_fades_and_comes_back(take):
    merged(face_text(36_000, count=200, faceless=range(30, 150)))
    left = curve("JawLeft")
    assert (left[80], left[200], left[290]) == (0.25, 0.0, 0.25)
    assert abs(np.diff(left)).max() < 0.02


def test_a_take_and_a_face_may_pass_midnight():
    write_take(datetime(2026, 3, 1, 23, 59, 58, tzinfo=UTC))
    assert "120 of the face's 120 rows" in (said := merged(face_text(86_399)).stdout) and "1.00 to 2.98" in said


def test_a_phone_that_follows_the_takes_ltc_has_its_rate():
    rate = TimecodeRate.parse("29.97")
    write_take(datetime(2026, 3, 1, tzinfo=UTC), SyncPoint(0.0, Timecode.parse("10:00:00:00", rate), "LTC"))
    assert "at 59.94 frames a second of timecode, lie from 1.00 to" in merged(face_text(36_001)).stdout


def test_what_is_left_of_a_take_that_was_cut_short_is_merged(take):
    Path("t.mcap").write_bytes(Path("t.mcap").read_bytes()[:40_000])
    left = list(TakeReader(Path("t.mcap")).frames())
    assert "t.mcap" in merged(face_text(36_000)).stderr
    with pytest.warns(UserWarning, match="out.mcap was cut short"):
        assert len(curve("JawOpen")) == len(left) > 90


@pytest.mark.parametrize(("rate", "step"), [(60, 1), (60, 2), (60, 12), (30, 1), (25, 1), (24, 1), (50, 2)])
def test_info_finds_the_rate_that_is_not_stated(rate, step):
    Path("f.csv").write_text(face_text(7, rate=rate, step=step))
    told = json.loads(livetrack("info", "f.csv", "--json").stdout)
    assert (told["format"], told["frames"], told["timecode_rate"]) == ("live-link-face", 120, str(rate))
    assert told["duration_s"] == pytest.approx(119 * step / rate, abs=1e-5)


SAVED = {
    "in Europe": lambda text: text.replace(",", ";").replace("0.", "0,").encode("cp1252"),
    "as Unicode text": lambda text: text.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "with a title": lambda text: f"Slate 3\n\n{text}\n,,,\n".encode("utf-8-sig"),
    "in lower case": lambda text: text.lower().encode(),
    "in quotes": lambda text: "\n".join('"' + line.replace(",", '","') + '"' for line in text.splitlines()).encode(),
    "after a day awake": lambda text: text.replace("\n00:", "\n24:").encode(),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_face_reads_the_same_however_it_was_saved(how):
    Path("f.csv").write_bytes(SAVED[how](face_text(7)))
    face = read_face_csv(Path("f.csv"))
    assert_allclose(face.weights[:, face.shapes.index("JawOpen")], 0.005 * np.arange(120))
    assert json.loads(livetrack("info", "f.csv", "--json").stdout)["duration_s"] == pytest.approx(119 / 60, abs=1e-5)


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (face_text(0).replace("0.0050", "#REF!"), [], "Line 3 has '#REF!' as JawOpen"),
        (face_text(0).replace("0.0050", "50"), [], "from 0 to 1"),
        (face_text(0).replace("00:00:00:01.000", "00:00.0"), [], "Line 3 has the timecode '00:00.0'"),
        (face_text(0).replace("JawRight", "JawLeft"), [], "Several columns are called JawLeft"),
        (face_text(0, count=0), [], "No row of it holds a face"),
        ("time,device,role,x,y,z\n0,a,,0,0,0\n", [], "no header with Timecode"),
        (face_text(0), ["--timecode-rate", 30], "its rate is not 30"),
        (face_text(0), ["--performer", "Zoe"], "Unknown performer"),
    ],
    ids=range(8),
)
def test_a_face_that_cannot_be_used_is_refused_with_the_cause(take, text, flags, message):
    assert message in merged(text, "--offset", 0, *flags, code=2).stderr


def test_a_face_that_is_given_as_a_recording_is_pointed_to_merge():
    Path("f.csv").write_text(face_text(0))
    assert "livetrack merge" in livetrack("solve", "f.csv", "-o", "f.bvh", code=2).stderr


@pytest.mark.parametrize("name", ["take", "range_of_motion"])
def test_in_real_takes_each_eye_looks_where_its_own_shapes_do(name):
    face = read_face_csv(shared(f"data/performance/face/live_link_face_{name}.csv"))
    weights = dict(zip(face.shapes, face.weights.T, strict=True))
    for eye, (side, outward) in enumerate([("Left", 1), ("Right", -1)]):
        x, y, z = Rotation.from_quat(face.eyes[:, eye]).apply([0, 0, 1]).T
        assert (
            np.corrcoef(outward * np.arctan2(x, z), weights[f"EyeLookOut{side}"] - weights[f"EyeLookIn{side}"])[0, 1]
            > 0.999
        )
        assert np.corrcoef(y, weights[f"EyeLookUp{side}"] - weights[f"EyeLookDown{side}"])[0, 1] > 0.9
