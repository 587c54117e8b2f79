"""No log is a dead end: each refusal names its cause, and its remedy is followed here."""

import inspect
import json
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack import Editor, read_frames
from livetrack.formats.logs.options import LogOptions
from livetrack.tracking.frame import Status
from tests.formats import foreign_logs as logs
from tests.support import ROOT, livetrack

COLUMNS = 'position = ["x", "y", "z"]\nquaternion = ["qx", "qy", "qz", "qw"]'


def test_a_mapping_of_version_1():
    folder = ROOT / "tests/formats/log-mapping-version-1"
    first, second = read_frames(folder / "log.txt", columns=folder / "mapping.toml")
    assert [(each.serial, each.role) for each in first.devices] == [("visor", "head"), ("B7", "left_foot")]
    assert (first.time, second.time) == pytest.approx((0.1, 0.12))
    assert_allclose(first.poses[0], [-0.2, 1.6, -0.1, 0, np.sqrt(0.5), 0, np.sqrt(0.5)], atol=1e-6)
    assert_allclose(first.poses[1], [-0.3, 0.1, 0.0, 0, 0, 0, 1], atol=1e-6)
    assert second.samples["status"].tolist() == [Status.OK, Status.LOST]


def test_a_log_without_a_header_is_drafted_with_its_columns_and_a_template():
    logs.write_long("", lambda t, at, pose: [t, logs.NAMES[at], logs.ROLES[at], *pose, 1], separator=" ")
    message = logs.refusal()
    assert "no header" in message
    draft = logs.drafted(message)
    assert re.search(r"2 +Head \| LeftHand \| RightHand", draft)
    top, template = draft.split("# [[poses]]")
    logs.assert_is_the_walk(
        logs.read(columns=logs.with_key(top + "[[poses]]" + template.replace("\n# ", "\n"), "time = 1"))[0]
    )


def test_a_header_in_another_language_below_a_title():
    logs.write_long(
        "Versuch 3\n\nZeit;Gerät;Ort 1;Ort 2;Ort 3;Gier;Nick;Rollen",
        lambda t, at, p: [
            str(cell).replace(".", ",") for cell in (t, at, *p[:3], *logs.euler("yxz", p, degrees=False))
        ],
        separator=";",
    )
    assert "lacks x, y and z" in logs.refusal()
    assert re.search("7 +Nick", logs.drafted(logs.refusal()))
    text = 'time = "Zeit"\neuler = "yxz"\n[[poses]]\ndevice = "Gerät"\nposition = ["Ort 1", "Ort 2", "Ort 3"]\n'
    logs.assert_is_the_walk(logs.read(columns=logs.mapping(text + 'yaw_pitch_roll = ["Gier", "Nick", "Rollen"]'))[0])


def test_several_rows_of_header_as_optical_systems_write():
    header = "Format Version,1.23\n,,Head,Head,Head,Head,Head,Head,Head\nFrame,Time (Seconds),X,Y,Z,W,X,Y,Z"
    logs.write(header, ([k, k / 30, *pose[3:], *pose[:3]] for k, pose in enumerate(logs.walk()[:, 0])))
    assert "--draft" in logs.refusal()
    text = '[[poses]]\nname = "Head"\nquaternion = [3, 4, 5, 6]\nposition = [7, 8, 9]'
    logs.assert_is_the_walk(logs.read(columns=logs.mapping(text))[0], devices=1)


def test_a_matrix_column_by_column():
    def row(time, at, pose):
        matrix = np.vstack([np.column_stack([Rotation.from_quat(pose[3:]).as_matrix(), pose[:3]]), [0, 0, 0, 1]])
        return [time, at, *matrix.T.flat]

    logs.write_long("time,device," + ",".join(f"m{at}" for at in range(16)), row)
    assert "valid pose" in logs.read()[1]
    columns = [3 + row + 4 * column for row in range(3) for column in range(4)]
    logs.assert_is_the_walk(logs.read(columns=logs.mapping(f'[[poses]]\ndevice = "device"\nmatrix = {columns}'))[0])


def test_rows_that_alternate_with_no_column_to_tell_them_apart():
    logs.write_long(f"time,{logs.POSE}", lambda t, at, pose: [t + at / 10_000, *pose])
    message = logs.refusal()
    assert "alternate between 6 devices" in message and "No one column names the device" in message
    draft = logs.drafted(message)
    assert "alternate" in logs.read(columns="mapping.toml")[1]
    frames, said = logs.read(columns=logs.mapping(f"{draft}name = {json.dumps(logs.NAMES)}"))
    logs.assert_is_the_walk(frames)
    assert not said


@pytest.mark.parametrize("in_turn", [True, False])
def test_two_people_in_one_log_are_not_merged(in_turn):
    rows = [
        [k / 30, who, logs.NAMES[at], *(pose + shift)]
        for k, frame in enumerate(logs.walk())
        for who, shift in (("P1", 0.0), ("P2", np.eye(7)[0]))
        for at, pose in enumerate(frame)
    ]
    logs.write(f"time,player,device,{logs.POSE}", rows if in_turn else sorted(rows, key=lambda row: row[1]))
    message = logs.refusal()
    only = re.search(r"only = \{.*\}", message)[0]
    assert "'player'" in message
    logs.assert_is_the_walk(logs.read(columns=logs.with_key(logs.drafted(message), only))[0])


@pytest.mark.parametrize("own_times", [False, True])
def test_times_that_are_rounded_to_seconds_ask_for_the_rate(own_times):
    if own_times:
        logs.write_wide("", f"Time,{logs.POSE}", lambda _: [], lambda t, _, pose: [1_700_000_000 + int(t), *pose])
    else:
        logs.write_long(f"Time,device,{logs.POSE}", lambda t, at, pose: [1_700_000_000 + int(t), at, *pose])
    assert re.search("rounded.* --input-rate 30", logs.refusal())
    assert "rounded" in livetrack("info", logs.PATH).stderr
    logs.assert_is_the_walk(logs.read(rate=30)[0])
    livetrack("info", logs.PATH, "--draft", "mapping.toml")
    logs.assert_is_the_walk(logs.read(columns=logs.with_key(Path("mapping.toml").read_text("utf-8"), "rate = 30"))[0])


@pytest.mark.parametrize(
    ("header", "row", "cause", "line"),
    [
        ("Zeit,device", lambda t, at: [t, at], "No column is named like a time", 'time = "Zeit"'),
        (
            "time,device",
            lambda t, at: [f"01/02/2024 10:00:{t:09.6f}", at],
            "time_format",
            'time_format = "%d/%m/%Y %H:%M:%S.%f"',
        ),
        ("time,device,tracked", lambda t, at: [t, at, "Running_OK"], "valid_values", 'valid_values = ["Running_OK"]'),
        ("time,device,role", lambda t, at: [t, at, "" if at else "Kopf"], "Unknown role", 'roles = {Kopf = "head"}'),
    ],
)
def test_one_key_of_the_draft_answers_a_refusal(header, row, cause, line):
    logs.write_long(f"{header},{logs.POSE}", lambda t, at, pose: [*row(t, at), *pose])
    message = logs.refusal()
    assert cause in message
    logs.assert_is_the_walk(logs.read(columns=logs.with_key(logs.drafted(message), line))[0])


def test_units_of_any_size_and_axes_of_any_kind():
    poses = logs.walk() * [1e4, -1e4, -1e4, 1, -1, -1, 1]  # as a camera has them
    logs.write_long(f"time,device,{logs.POSE}", lambda t, at, pose: [46_000 + t / 86_400, at, *pose], poses)
    assert "a mapping's unit" in logs.refusal()
    given = logs.mapping('unit = 0.0001\naxes = "right down forward"')
    assert "time_unit = 86400 for a spreadsheet's days" in logs.refusal(columns=given)
    logs.assert_is_the_walk(logs.read(columns=logs.mapping(f"{Path(given).read_text()}\ntime_unit = 86400"))[0])


def test_a_draft_of_a_sound_log_reads_the_same_and_flags_outrank_it():
    logs.write_long(
        f"ms,tag,{logs.POSE}", lambda t, at, p: [1000 * t, at, *np.multiply(p[:3], 100), *p[3:]], logs.in_axes("unity")
    )
    livetrack("info", logs.PATH, "--draft", "Map.toml")
    assert "--input-axes unity" in Path("Map.toml").read_text("utf-8")
    assert "already exists" in livetrack("info", logs.PATH, "--draft", "Map.toml", code=2).stderr
    said = livetrack(
        "export", logs.PATH, "-o", "tidy.csv", "--input-columns", "Map.toml", "--input-axes", "Unity"
    ).stderr
    logs.assert_is_the_walk(list(read_frames("tidy.csv")))
    assert not said


@pytest.mark.parametrize(
    "command",
    ["info", "export -o out.csv", "faults", "simulate -o out.csv", "compare log.csv", "run --speed 100 --source"],
)
def test_each_command_shows_its_guesses_and_takes_a_mapping(command):
    logs.write_long(
        f"stamp,tag,note,{logs.POSE}", lambda t, at, pose: [t, logs.NAMES[at], "x", *pose], logs.walk()[:, :3]
    )
    arguments = [*command.split(), f"replay:{logs.PATH}" if "run" in command else logs.PATH]
    code = 2 if "run" in command else 0  # it has no pose
    result = livetrack(*arguments, code=code)
    assert re.search(
        "times from column 'stamp', in s; .*without column 'note'.* --draft", result.stdout + result.stderr
    )
    given = logs.mapping(f'[[poses]]\ndevice = "tug"\n{COLUMNS}')
    assert (
        "Did you mean 'tag'?"
        in livetrack(
            *arguments, "--input-columns", given, "--overwrite" if "-o" in command else "--input-unit=m", code=2
        ).stderr
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("version = 2", "Upgrade"),
        ('format = "livetrack-mapping"', "log-mapping file"),
        ('axis = "unity"', "Did you mean 'axes'"),
        ('axes = "up up back"', "where x, y and z point"),
        ('euler = "xxy"', "three turns"),
        ("unit = -1", "unit is -1"),
        ('separator = ""', "one character"),
        ("time = 99", "no column 99"),
        ("time = 0", "no column 0"),
        ('roles = {a = "tail"}', "Unknown role"),
        ("[[poses]]\nposition = [3, 4, 5]", "one rotation"),
        ("[[poses]]\nposition = [3, 3, 5]\nangles = [6, 7, 8]", "3 different columns"),
        (f'[[poses]]\nname = "a"\n{COLUMNS}\n[[poses]]\nname = "a"\n{COLUMNS}', "same name"),
    ],
)
def test_a_mistake_in_a_mapping_is_named(text, cause):
    logs.write_long(f"time,device,{logs.POSE}", lambda t, at, pose: [t, at, *pose], logs.walk()[:3])
    assert cause in logs.refusal(columns=logs.mapping(text))


def test_the_editor_takes_a_logs_mapping_and_no_option_hides_a_rigs():
    logs.write_long(f"Zeit,tag,{logs.POSE}", lambda t, at, pose: [t, logs.NAMES[at], *pose], logs.walk()[:, :3])
    assert Editor(logs.PATH, columns=logs.mapping('time = "Zeit"')).motion.duration_s == pytest.approx(
        59 / 30, abs=0.01
    )
    assert not vars(LogOptions()).keys() & inspect.signature(Editor).parameters.keys()
