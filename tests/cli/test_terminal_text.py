"""No command passes a file's terminal escapes on, or takes its text for markup."""

import csv
from pathlib import Path

import pytest

from livetrack import Device
from livetrack.formats.lab.tidy_csv import write_table
from livetrack.formats.logs.tracker_csv import write_csv
from livetrack.tracking.frame import Status
from tests.support import copied, demo, livetrack

SERIAL = "[red]<b>\x1b[2J\u202e\x9b"
SHOWN = r"[red]<b>\x1b[2J\u202e\x9b"


def assert_is_harmless(result):
    text = result.stdout + result.stderr
    assert SHOWN in text and not set("\x1b\u202e\x9b") & set(text)


@pytest.fixture
def log():
    frames = demo()[1][:180:3]
    frames = copied(frames, (*frames[0].devices[:5], Device(SERIAL)))
    for frame in frames[35:50]:
        frame.samples["status"][5] = Status.LOST
    write_csv(Path("in.csv"), frames)


@pytest.mark.parametrize(
    "command", ["info in.csv", "faults in.csv", "compare in.csv in.csv", "run --source replay:in.csv --speed 100"]
)
def test_a_serial_is_shown_as_text(log, command):
    assert_is_harmless(livetrack(*command.split()))


def test_a_report_shows_a_serial_as_text(log):
    livetrack("compare", "in.csv", "in.csv", "--report", "report.html")
    page = Path("report.html").read_text("utf-8")
    assert SHOWN.replace("<b>", "&lt;b&gt;") in page and "<b>" not in page and "\x1b" not in page


def test_a_header_is_shown_as_text_in_a_refusal_and_in_a_draft():
    Path("in.csv").write_text(f"time,{SERIAL}_x,{SERIAL}_y,{SERIAL}_z,a,b,c\n0,1,2,3,4,5,6\n", "utf-8")
    assert_is_harmless(livetrack("solve", "in.csv", "-o", "out.bvh", code=2))
    assert_is_harmless(livetrack("info", "in.csv"))
    assert_is_harmless(livetrack("info", "in.csv", "--draft", "draft.toml"))
    assert "\x1b" not in Path("draft.toml").read_text("utf-8")


def test_a_table_of_results_keeps_names_from_a_spreadsheet():
    names = ["=1+1", "\n@sum", "a;=b", 'a,"b"', "two\nlines", "caf\udce9"]
    write_table(Path("out.csv"), ["name", "value"], [[name, -1.5] for name in names])
    rows = list(csv.reader(Path("out.csv").read_text("utf-8").splitlines()))
    assert [row[0] for row in rows[1:]] == ["'=1+1", "'%0A@sum", "'a%3B=b", 'a,"b"', "'two%0Alines", "'caf%ED%B3%A9"]
    assert {row[1] for row in rows[1:]} == {"-1.5"}
