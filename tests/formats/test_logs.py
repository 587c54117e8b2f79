"""One recording, saved in every way that people and other tools save it."""

import json
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack import LivetrackError, read_frames
from livetrack.offline.describe import describe_file
from tests.support import (
    REAL_RECORDINGS,
    SHARED,
    bvh_positions,
    demo,
    livetrack,
    positions_of,
    real_recording,
    shared,
    solve_all,
)

PATH = Path("Übung 1 é.csv")
HEADER = ["time", "device", "role", "x", "y", "z", "qx", "qy", "qz", "qw", "valid"]
OTHER_NAMES = [
    ["Timestamp", "Serial Number", "Tracker Role", "posX", "posY", "posZ", "rotX", "rotY", "rotZ", "rotW", "IsValid"],
    ["t (s)", "tracker", "body part", "px [m]", "py [m]", "pz [m]", "quat_x", "quat_y", "quat_z", "quat_w", "tracked"],
]
OTHER_ROLES = {"left_foot": "Left Foot", "right_foot": "rFoot", "waist": "Hips", "head": "HMD", "left_hand": "hand.L"}
# Written out from the engines' definitions: each takes our axes to theirs.
ENGINES = {
    "unity": np.diag([1.0, 1.0, -1.0]),
    "unreal": np.array([[0, 0, -1.0], [1, 0, 0], [0, 1, 0]]),
    "blender": np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]),
}


@cache
def truth():
    """Rows of values, and the poses (frames, devices, 7)."""
    frames = demo()[1][150:180]
    rows = [
        [k / 90, d.serial, d.role, *p, 1]
        for k, f in enumerate(frames)
        for d, p in zip(f.devices, f.poses.tolist(), strict=True)
    ]
    return rows, np.array([frame.poses for frame in frames], float)


def write(rows):
    PATH.write_text("".join(",".join(map(str, row)) + "\n" for row in rows), encoding="utf-8")


def read(**options):
    """The frames, and what was said about them."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return list(read_frames(PATH, **options)), " ".join(str(each.message) for each in caught)


def assert_same(frames):
    roles = [device.role for device in demo()[1][0].devices]
    order = [[device.role for device in frames[0].devices].index(role) for role in roles]
    poses, wanted = np.array([frame.poses[order] for frame in frames]), truth()[1]
    assert_allclose([frame.time for frame in frames], np.arange(30) / 90, atol=1e-6)
    assert_allclose(poses[..., :3], wanted[..., :3], atol=1e-6)
    assert_allclose(abs((poses[..., 3:] * wanted[..., 3:]).sum(axis=-1)), 1.0, atol=1e-6)
    assert not any(frame.samples["status"].any() for frame in frames)


@given(
    separator=st.sampled_from(",;\t| "),
    decimal=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r", "\r\r\n"]),
    title=st.sampled_from([[], ["Séance 4, take 2", ""], ["# exported"], ["sep=;"]]),
    header=st.sampled_from([HEADER, *OTHER_NAMES]),
    case=st.sampled_from([str, str.upper, str.lower]),
    columns=st.permutations(range(11)),
    order=st.sampled_from(["time", "device", "newest first"]),
    synonyms=st.booleans(),
    blanks=st.booleans(),
)
def test_any_way_of_saving_gives_the_same_frames(
    separator, decimal, encoding, line_end, title, header, case, columns, order, synonyms, blanks
):
    def cell(value):
        text = repr(value).replace(".", decimal) if isinstance(value, float) else str(value)
        text = case(OTHER_ROLES.get(text, text) if synonyms else text) if text[:3] != "SIM" else text
        return f'"{text}"' if separator in text else text

    rows = truth()[0]
    rows = {"time": rows, "device": sorted(rows, key=lambda row: row[1]), "newest first": rows[::-1]}[order]
    lines = [separator.join(cell(row[at]) for at in columns) for row in (header, *rows)]
    lines[20:20] = ["", separator * 10, lines[0]] * blanks
    PATH.write_bytes(line_end.join([*title, *lines]).encode(encoding))
    frames, said = read()
    assert_same(frames)
    assert not said


def test_a_wide_log_with_w_first_in_centimetres_and_milliseconds_says_what_it_guessed():
    names = ("hmd", "left_controller", "RightController", "leftFoot", "r_foot", "hip")
    parts = ("pos_x", "pos_y", "pos_z", "rot_w", "rot_x", "rot_y", "rot_z")
    numbers = (truth()[1] * np.repeat([100, 1], [3, 4]))[..., [0, 1, 2, 6, 3, 4, 5]].reshape(30, -1)
    write(
        [
            ["timestamp", *(f"{n}_{p}" for n in names for p in parts)],
            *([k / 0.09, *row] for k, row in enumerate(numbers)),
        ]
    )
    frames, said = read()
    assert_same(frames)
    assert "taken as ms. --input-time-unit" in said and "taken as cm. --input-unit" in said
    assert not read(unit="cm", time_unit="ms")[1]


@pytest.mark.parametrize("by_device", [False, True])
def test_matrices_without_times(by_device):
    rows = [[r[2], *np.column_stack([Rotation.from_quat(r[6:10]).as_matrix(), r[3:6]]).ravel()] for r in truth()[0]]
    write(
        [
            ["name", *(f"m{i}{k}" for i in range(3) for k in range(4))],
            *(sorted(rows, key=lambda r: r[0]) if by_device else rows),
        ]
    )
    assert_same(read(rate=90)[0])
    with pytest.raises(LivetrackError, match="--input-rate"):
        read()


def in_axes_of(engine, row):
    axes, scale = ENGINES[engine], 100.0 if engine == "unreal" else 1.0
    rotation = Rotation.from_matrix(axes @ Rotation.from_quat(row[6:10]).as_matrix() @ axes.T)
    return [*row[:3], *scale * axes @ row[3:6], *rotation.as_quat(), 1]


@pytest.mark.parametrize("engine", ENGINES)
def test_an_engines_axes_are_converted_by_flag_and_doubted_without_it(engine):
    write([HEADER, *(in_axes_of(engine, row) for row in truth()[0])])
    frames, said = read(axes=engine)
    assert_same(frames)
    assert not said and engine in read()[1]


def test_quaternions_in_an_order_that_the_header_does_not_give():
    rows = [[*row[:6], row[9], *row[6:9], 1] for row in truth()[0]]
    for header in (HEADER, [*HEADER[:6], "q0", "q1", "q2", "q3", "valid"]):
        write([header, *rows])
        assert_same(read(quaternions="wxyz")[0])
    with pytest.raises(LivetrackError, match="--input-quaternions"):
        read()
    write([HEADER, *rows])
    assert "--input-quaternions" in read()[1]


@pytest.mark.parametrize(
    ("change", "flag"),
    [
        (lambda row: [round(row[0] * 90), *row[1:]], "--input-rate"),
        (lambda row: [46_000 + row[0] / 86_400, *row[1:]], "--input-time-unit"),
        (lambda row: [*row[:3], *np.multiply(row[3:6], 10_000), *row[6:]], "--input-unit"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_flag(change, flag):
    write([HEADER, *map(change, truth()[0])])
    with pytest.raises(LivetrackError, match=flag):
        read()


@pytest.mark.parametrize("engine", ENGINES)
def test_wrong_axes_are_doubted_without_roles_and_with_the_wrong_flag(engine):
    write([HEADER, *([*row[:2], "", *in_axes_of(engine, row)[3:]] for row in truth()[0])])
    assert engine in read()[1] and not read(axes=engine)[1]
    other = {"unity": "openvr", "unreal": "blender", "blender": "unreal"}[engine]
    assert "--input-axes" in read(axes=other, unit="cm" if engine == "unreal" else "m")[1]


def test_a_rate_does_not_replace_sound_times_or_play_rows_backwards():
    write([HEADER, *truth()[0][::-1]])
    frames, said = read(rate=30)
    assert_same(frames)
    assert "does not apply" in said
    write([HEADER, *([round(row[0], 1), *row[1:]] for row in truth()[0][::-1])])
    with pytest.raises(LivetrackError, match="oldest first"):
        read(rate=90)


def test_devices_that_are_sampled_in_turn_give_the_same_body_from_the_first_frame():
    write([HEADER, *([row[0] + 0.0005 * (at % 6), *row[1:]] for at, row in enumerate(truth()[0]))])
    staggered = positions_of(solve_all(read()[0], demo()[0]))
    together = positions_of(solve_all(demo()[1][150:180], demo()[0]))
    assert_allclose(staggered[0], together[0], atol=1e-4)
    assert_allclose(staggered[5::6], together, atol=0.02)


def test_a_wide_logs_misnamed_column_is_pointed_out():
    header = [f"{name}_{part}" for name in ("head", "waist") for part in HEADER[3:10]]
    write(
        [["time", *header[:-1], "waist_ww"], *([k / 90, *poses[[0, 5]].ravel()] for k, poses in enumerate(truth()[1]))]
    )
    assert "waist lacks a column" in read()[1]


def test_a_row_of_units_is_heeded_and_a_spreadsheets_error_is_no_comment():
    rows = [[1000 * row[0], *row[1:3], *np.multiply(row[3:6], 1000), *row[6:]] for row in truth()[0]]
    write([HEADER, ["ms", "-", "", "[mm]", "[mm]", "[mm]", *"-" * 5], ["# a note, with a comma"], *rows])
    frames, said = read()
    assert_same(frames)
    assert not said
    write([HEADER, ["#REF!", *rows[0][1:]], *rows])
    with pytest.raises(LivetrackError, match="line 2"):
        read()


def test_clock_times_and_a_last_line_that_is_cut_short():
    write([HEADER, *([f"00:00:{row[0]:012.9f}", *row[1:]] for row in truth()[0]), ["00:00:01", "SIM-he"]])
    frames, said = read()
    assert_same(frames)
    assert "line, 182, is cut short" in said


@pytest.mark.parametrize("last", ["time", "qw", "valid"])
@pytest.mark.parametrize("zeros", [0, 3 << 20])
def test_a_log_that_is_cut_at_any_byte_of_its_last_line_gives_no_wrong_sample(last, zeros):
    order = sorted(range(11), key=lambda at: HEADER[at] == last)
    rows = [[f"{cell:.6f}" if isinstance(cell, float) else cell for cell in row] for row in truth()[0][:61]]
    write([[row[at] for at in order] for row in (HEADER, *rows)])
    whole = PATH.read_bytes().rstrip()
    for end in range(whole.rindex(b"\n") + 2, len(whole) - (last == "valid"), 29 if zeros else 1):
        PATH.write_bytes(whole[:end] + bytes(zeros))
        frames, said = read()
        assert len(frames) == 10 and "cut short" in said, whole[end - 9 : end]
    PATH.write_bytes(whole)
    assert len(read()[0]) == 11


@pytest.mark.parametrize("feet", [("foot_l", "foot_r"), ("Foot.L", "Foot.R"), ("l_foot", "r_foot")])
def test_a_wide_logs_right_side_is_no_rotation(feet):
    header = [f"{name}_{part}" for name in ("head", *feet) for part in HEADER[3:10]]
    write([["time", *header], *([k / 90, *poses[[0, 3, 4]].ravel()] for k, poses in enumerate(truth()[1]))])
    frames, said = read()
    assert [device.role for device in frames[0].devices] == ["head", "left_foot", "right_foot"] and not said
    assert_allclose(frames[0].poses, truth()[1][0, [0, 3, 4]], atol=1e-6)


@pytest.mark.parametrize(
    ("title", "rate_hz"),
    [
        ("# Baud rate: 115200\n# Freq: 90", 90),
        ("Sample rate: 1 kHz", 1000),
        ("Rate (Hz) = 120", 120),
        ("Session: calibrate 2", None),
        ("fps 60; sampling rate 90", None),
        ("Frequency: 0", None),
    ],
)
def test_a_titles_rate_is_used_if_it_leaves_no_doubt(title, rate_hz):
    write([[title], HEADER[1:], *(row[1:] for row in truth()[0])])
    if rate_hz:
        assert read()[0][1].time == pytest.approx(1 / rate_hz)
    else:
        with pytest.raises(LivetrackError, match="--input-rate"):
            read()


def test_devices_that_share_a_name_are_not_merged():
    write([HEADER, *([row[0], "Vive Tracker", *row[2:]] for row in truth()[0])])
    with pytest.raises(LivetrackError, match="several roles"):
        read()
    write([["tracker", "time", "serial", *HEADER[2:]], *(["Vive Tracker", *row] for row in truth()[0])])
    assert_same(read()[0])


def test_times_that_may_be_misread_or_are_replaced_are_pointed_out():
    write([HEADER, *([80 * row[0], *row[1:]] for row in truth()[0])])
    assert "--input-time-unit" in read()[1]
    write([HEADER, *([1000 * row[0], *row[1:]] for row in truth()[0])])
    assert "replaces its times" in read(rate=250)[1]


@pytest.mark.parametrize("name", REAL_RECORDINGS)
def test_the_real_recordings_load_as_they_stand_and_raise_no_doubt(name):
    with warnings.catch_warnings(action="error"):
        frames, wanted = list(read_frames(shared(f"data/vive/fullbody/{name}.csv"), rate=90)), real_recording(name)
    order = [[f"LHR-{device.serial}" for device in frames[0].devices].index(each.serial) for each in wanted[0].devices]
    assert len(frames) - len(wanted) in (0, 1) and all(device.role for device in frames[0].devices)
    assert_allclose([frame.poses[order] for frame in frames[: len(wanted)]], [frame.poses for frame in wanted])


def test_the_other_real_recordings_load_as_they_stand():
    for path in shared("data/vive/static").glob("*.txt"):
        assert describe_file(path)["frames"] == len(np.loadtxt(path))
    alyx = describe_file(SHARED / "data/vive/other-layouts/who_is_alyx_toolbox_sample.csv")
    assert [device["role"] for device in alyx["devices"]] == ["head", "left_hand", "right_hand"]
    assert 60 < alyx["rate_hz"] < 100 and len(alyx["warnings"]) == 2


def test_the_flags_reach_the_commands():
    path = shared("data/vive/fullbody/squats.csv")
    assert "--input-rate" in livetrack("solve", path, "-o", "é é.bvh", code=2).stderr
    assert json.loads(livetrack("info", path, "--json").stdout)["duration_s"] is None
    livetrack("solve", path, "-o", "é é.bvh", "--input-rate", 90, "--fps", 90)
    livetrack("run", "--source", f"replay:{path}", "--input-rate", 90, "--speed", 100, "--record", "é é/é")
    assert len(bvh_positions("é é.bvh")) == len(list(read_frames("é é/é.mcap")))
