"""Logs of any shape give the values that were written, or a refusal that names the place and the cause."""

import csv
import json
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from livetrack import Device, Frame, LivetrackError, read_frames
from livetrack.formats.logs.draft import write_draft
from livetrack.formats.logs.options import LogOptions
from livetrack.formats.logs.tracker_csv import write_csv
from tests.formats import foreign_logs as logs
from tests.support import demo

HEADER = "time,device,role,x,y,z,qx,qy,qz,qw,valid"
PER_METRE = {"m": 1.0, "cm": 100.0, "mm": 1000.0, "ft": 1 / 0.3048}
PER_SECOND = {"s": 1.0, "ms": 1e3, "ns": 1e9}
AWKWARD = st.text(st.sampled_from("=+-@'\"%0A,; \t\r\n\0\x1b\u202e\xa0#()aé走"), min_size=1, max_size=8)


@settings(max_examples=30)
@given(
    axes=st.sampled_from(list(logs.THEIRS_FROM_OURS)),
    unit=st.sampled_from(list(PER_METRE)),
    time_unit=st.sampled_from(list(PER_SECOND)),
    order=st.sampled_from(["".join(each) for each in permutations("xyz")]),
    degrees=st.booleans(),
    places=st.permutations(range(8)),
    separator=st.sampled_from(",;\t| "),
    has_header=st.booleans(),
)
def test_a_mapping_reads_any_columns(axes, unit, time_unit, order, degrees, places, separator, has_header):
    def row(time, at, pose):
        about = dict(zip(order, logs.euler(order, pose, degrees), strict=True))
        cells = [
            time * PER_SECOND[time_unit],
            f"D{at}",
            *np.multiply(pose[:3], PER_METRE[unit]),
            *map(about.get, "xyz"),
        ]
        return [cells[places.index(place)] for place in range(8)]

    names = ["eins", "zwei", "drei", "vier", "fünf", "sechs", "sieben", "acht"]
    logs.write_long(separator.join(names) * has_header, row, logs.in_axes(axes)[:, :2], separator)
    columns = [names[place] if has_header else place + 1 for place in places]
    keys = {"time": columns[0], "time_unit": time_unit, "unit": unit, "axes": axes, "euler": order}
    keys["angle_unit"] = "deg" if degrees else "rad"
    pose = {"device": columns[1], "position": columns[2:5], "angles": columns[5:]}
    top, bottom = ("\n".join(f"{key} = {json.dumps(value)}" for key, value in each.items()) for each in (keys, pose))
    logs.assert_is_the_walk(logs.read(columns=logs.mapping(f"{top}\n[[poses]]\n{bottom}"))[0], devices=2)


@given(
    line=st.integers(2, 40),
    spoilt=st.sampled_from(
        [
            (0, "soon", "The time is 'soon'"),
            (0, "inf", "The time is 'inf'"),
            (1, "", "device is empty"),
            (2, "tail", "Unknown role 'tail'"),
            (4, "1.2.3", "must be numbers"),
            (9, "#REF!", "must be numbers"),
            (10, "2", "valid is '2'"),
            (10, "1,1", "more columns"),
        ]
    ),
)
def test_a_spoilt_cell_is_refused_with_its_line_and_cause(line, spoilt):
    column, cell, cause = spoilt
    rows = [[k / 30, at, "", *pose, 1] for k, frame in enumerate(logs.walk()[:8]) for at, pose in enumerate(frame)]
    rows[line - 2][column] = cell
    logs.write(HEADER, rows)
    with pytest.raises(LivetrackError, match=f"line {line}\\. .*{cause}"):
        logs.read()


@settings(max_examples=25)
@given(
    seed=st.integers(0, 1000), devices=st.integers(2, 6), has_column=st.booleans(), per_metre=st.sampled_from([1, 1000])
)
def test_devices_in_any_order_are_never_merged(seed, devices, has_column, per_metre):
    rng = np.random.default_rng(seed)
    rows = [
        [k / 30 + turn / 10_000, f"w{at}" if has_column else "w", *per_metre * frame[at, :3], *frame[at, 3:]]
        for k, frame in enumerate(logs.walk())
        for turn, at in enumerate(rng.permutation(devices))
    ]
    logs.write("time,what,x,y,z,qx,qy,qz,qw", rows)
    message = logs.refusal()
    assert "alternate between" in message and ("'what' tells them apart" in message) == has_column
    if has_column:
        write_draft(logs.PATH, LogOptions(), Path("mapping.toml"))
        last = logs.read(unit="m", columns="mapping.toml")[0][-1]
        Path("mapping.toml").unlink()
        order = np.argsort([device.serial for device in last.devices])
        assert_allclose(last.positions[order], per_metre * logs.walk()[-1, :devices, :3], rtol=1e-6)


@settings(max_examples=80)
@given(serials=st.lists(AWKWARD, min_size=1, max_size=3, unique=True))
def test_any_serial_is_one_harmless_cell_and_comes_back(serials):
    devices = tuple(map(Device, serials))
    write_csv(logs.PATH, [Frame(frame.time, devices, frame.samples[: len(devices)]) for frame in demo()[1][:2]])
    lines = logs.PATH.read_text("utf-8").split("\n")[1:-1]
    assert len(lines) == 2 * len(serials) and {len(row) for row in csv.reader(lines)} == {11}
    cells = [cell for line in lines for cell in (next(csv.reader([line]))[1], *line.split(";")[1:])]
    assert not [cell for cell in cells if cell.lstrip(' "').startswith(tuple("=+-@\t\r")) and cell[:1] != '"']
    assert not set("\0\x1b\u202e\r") & set("".join(lines))
    assert [device.serial for device in logs.read()[0][-1].devices] == serials


@pytest.mark.parametrize("serial", ["=cmd", "-1", "'quoted'", "100%", "a,b", 'say "hi"', "two\nlines", "a;b", "'%41"])
def test_a_serial_that_the_last_release_wrote_raw_reads_as_it_is(serial):
    with Path("old.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [HEADER.split(","), *([k / 90, serial, "head", 0, 1.6, 0, 0, 0, 0, 1, 1] for k in range(3))]
        csv.writer(file, lineterminator="\n").writerows(rows)
    assert [frame.devices[0].serial for frame in read_frames("old.csv")] == [serial] * 3
