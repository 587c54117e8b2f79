"""A take with a merged face is guarded against loss as the take was, and its face lies where the user put it."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest

from livetrack.formats.recordings import Recording
from livetrack.formats.take.reader import TakeReader
from livetrack.offline.merge_face import FaceOptions, merge_face
from tests.offline.test_merge_face import curve, face_text, merged, write_take
from tests.support import livetrack

BLOCK = 4096


@pytest.fixture
def whole():
    write_take(datetime(2026, 3, 1, 10, 0, 0, tzinfo=UTC))
    return Path("t.mcap").read_bytes()


def zeroed(data, start, size=BLOCK):
    return (data[:start] + bytes(size) + data[start + size :])[: len(data)]


DAMAGED = {
    "cut": lambda data: data[: len(data) // 2],
    "with a hole": lambda data: zeroed(data, len(data) // 2),
    "without its start": lambda data: zeroed(data, 0, 4 * BLOCK),
    "without its last frames": lambda data: zeroed(data, len(data) - 24_000, 19_000),
    "with a hole, and cut": lambda data: zeroed(data, 5 * BLOCK)[: len(data) // 2],
}


@pytest.mark.parametrize("how", DAMAGED)
def test_a_copy_lacks_what_its_take_lacks_and_says_so(whole, how):
    Path("t.mcap").write_bytes(DAMAGED[how](whole))
    merged(face_text(36_000, count=180))
    damage = Recording(Path("t.mcap")).provenance.damage
    assert damage.losses and Recording(Path("out.mcap")).provenance.damage == damage


@pytest.mark.parametrize("kept", ["out.mcap", "out.wav"])
def test_a_take_that_was_cut_short_replaces_no_take_and_no_sound(whole, kept):
    Path("t.mcap").write_bytes(DAMAGED["cut"](whole))
    Path("t.wav").write_bytes(b"half")
    Path(kept).write_bytes(whole)
    assert f"{kept} was not replaced" in merged(face_text(36_000), "--overwrite", code=2).stderr
    assert [path.read_bytes() for path in Path().glob("out.*")] == [whole]
    livetrack("merge", "t.mcap", "f.csv", "-o", "other.mcap")
    assert (
        "was not replaced" in livetrack("merge", "other.mcap", "f.csv", "-o", "out.mcap", "--overwrite", code=2).stderr
    )


def test_a_copy_survives_the_loss_of_any_one_block(whole):
    merged(face_text(36_000, count=30))
    copy = Path("out.mcap").read_bytes()
    for start in range(0, len(copy), BLOCK):
        Path("hit.mcap").write_bytes(zeroed(copy, start))
        take = TakeReader(Path("hit.mcap"))
        frames = list(take.frames())
        assert len(frames) >= 451 - 90 and take.calibration and take.about["note"] == "kept"
        assert all(len(frame.channels) == 3 for frame in frames)


def test_an_offset_is_of_the_first_row_even_if_that_has_no_face(whole):
    text = face_text(1929, count=180, faceless=range(60))
    assert "from -2.98 to 4.00 s" in merged(text, "--offset", 4.5, code=2).stderr
    assert "from 3.00 to 4.98 s" in merged(text, "--offset", 2).stdout
    jaw = curve("JawOpen")
    assert np.isnan(jaw[:270]).all() and jaw[270] == pytest.approx(0.3)


def test_a_script_that_merges_a_face_keeps_the_sound(whole):
    Path("t.wav").write_bytes(b"its sound")
    Path("f.csv").write_text(face_text(36_000))
    merge_face(Path("t.mcap"), Path("f.csv"), Path("take 1.5.mcap"), FaceOptions(), print)
    assert Path("take 1.5.wav").read_bytes() == b"its sound"


def test_simulating_to_csv_names_the_face_that_it_leaves_out_and_a_take_keeps_it(whole):
    merged(face_text(36_000))
    assert "s.csv leaves out the eyes and 53 expressions" in livetrack("simulate", "out.mcap", "-o", "s.csv").stderr
    assert "leaves out" not in livetrack("simulate", "out.mcap", "-o", "s.mcap").stderr
    assert curve("JawLeft", "s.mcap")[90] == 0.25
