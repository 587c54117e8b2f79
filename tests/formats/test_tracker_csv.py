from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from livetrack import LivetrackError, read_frames
from livetrack.formats.logs.tracker_csv import write_csv
from livetrack.tracking.frame import Status
from tests.support import demo

PATH = Path("trackers.csv")
HEADER = "time,device,role,x,y,z,qx,qy,qz,qw,valid\n"
ROW = "0,A,head,1,2,3,0,0,0,1,1\n"


def read(text):
    PATH.write_text(text, encoding="utf-8")
    return list(read_frames(PATH, time_unit="s"))


def test_round_trip(demo_csv):
    assert demo_csv.read_text().startswith(HEADER)
    for ours, original in zip(read_frames(demo_csv), demo()[1][:361], strict=True):
        assert ours.time == pytest.approx(original.time, abs=1e-6)
        assert_allclose(ours.positions, original.positions, atol=2e-7)
        assert_allclose(ours.rotations, original.rotations, atol=2e-7)


def test_samples_are_held_with_their_own_times_and_written_once():
    frames = read(HEADER + "10,A,head,1,2,3,0,0,0,1,1\n10.1,B,,4,5,6,0,0,0,1,0\n10.2,A,head,7,8,9,0,0,0,1,1\n")
    assert [frame.time for frame in frames] == [10, 10.1, 10.2]
    assert frames[1].samples["time"].tolist() == [10, 10.1]
    assert frames[2].samples["status"].tolist() == [Status.OK, Status.LOST]
    assert frames[2].positions.tolist() == [[7, 8, 9], [4, 5, 6]]
    assert write_csv(Path("again.csv"), frames) == 3


def test_valid_is_optional_and_spreadsheets_may_have_touched_it():
    (frame,) = read("\ufeffDevice, Time,ROLE,x,y,z,qw,qx,qy,qz\r\n\r\nA, 0.5, Head ,1,2,3,1,0,0,0\r\n,,,\r\n")
    assert (frame.time, frame.devices[0].role, frame.rotations.tolist()) == (0.5, "head", [[0, 0, 0, 1]])
    assert frame.samples["status"][0] == Status.OK


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "lacks x"),
        ("time,device,role,x,y,z\n", "lacks qx"),
        (HEADER + ROW + "1,A,head,1,2\n" + ROW, "line 3.*fewer than 10"),
        (HEADER + ROW.replace("head", "heed"), "Did you mean 'head'"),
        (HEADER + ROW.replace("2", "two"), "numbers"),
        (HEADER + "0.1" + ROW + ROW + "0.2" + ROW, "line 3.*Sort"),
        (HEADER + "".join(time + ROW for time in ("0", "0.01", "0.02", "0.03", "1e1")), "line 6.*leaps"),
        (HEADER + "nan" + ROW[1:], "seconds"),
        (HEADER + ROW[:-2] + "maybe\n", "1 or 0"),
    ],
)
def test_mistakes_are_named(text, complaint):
    with pytest.raises(LivetrackError, match=complaint):
        read(text)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.lists(st.lists(st.sampled_from(["0", "1", "", "head", "nan", "-1e99", '"', "é", "\0"]), max_size=12)))
def test_any_rows_give_frames_or_our_error(rows):
    with suppress(LivetrackError):
        assert all(len(f.devices) == len(f.samples) for f in read(HEADER + "\n".join(map(",".join, rows))))
