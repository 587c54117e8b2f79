"""Logs that invite a wrong reading give the right values, or say what is in doubt."""

import re

import numpy as np
import pytest
from livetrack_drivers.replay import open_replay
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack.formats.logs.mapping import LogMapping, PoseColumns
from tests.formats import foreign_logs as logs
from tests.support import ROOT, demo, livetrack

PLACE = 'position = ["x", "y", "z"]'


def write_turns(order, axes):
    """Write the walk with the angles of these three turns as its yaw, pitch and roll."""
    logs.write_long(
        "time,device,x,y,z,roll,pitch,yaw",
        lambda t, at, p: [t, at, *p[:3], *logs.euler(order, p)[::-1]],
        logs.in_axes(axes),
    )


@pytest.mark.parametrize(
    ("axes", "given", "right"),
    [("ros", "xyz", "zyx"), ("unity", "zxy", "yxz"), ("openvr", "yzx", "yxz"), ("blender", None, "zxy")],
)
def test_a_yaw_pitch_and_roll_are_not_turned_about_other_axes(axes, given, right):
    write_turns(right, axes)
    assert f"Give --input-euler {right}," in logs.refusal(axes=axes, euler=given)
    logs.assert_is_the_walk(logs.read(axes=axes, euler=right)[0])


def test_the_roll_pitch_and_yaw_of_ros_in_a_log_with_y_up():
    write_turns("zyx", "openvr")
    assert "give --input-euler ros" in logs.refusal(euler="xyz")
    logs.assert_is_the_walk(logs.read(euler="ros")[0])
    pose = f'[[poses]]\ndevice = "device"\n{PLACE}\nangles = ["roll", "pitch", "yaw"]'
    logs.assert_is_the_walk(logs.read(euler="zyx", columns=logs.mapping(pose))[0])


@pytest.mark.parametrize(
    ("axes", "angle", "degrees", "is_said"),
    [
        ("unity", 5, 5, True),
        ("unity", 50, 50, False),
        ("ros", 1, 57.29578, False),
        ("ros", 50, 50, True),
        ("openvr", 1, 57.29578, True),
        ("openvr", 50, 50, True),
    ],
)
def test_the_unit_of_angles_goes_unsaid_only_if_the_engine_and_their_size_agree(axes, angle, degrees, is_said):
    logs.write("time,x,y,z,rx,ry,rz", ([k / 30, 0.1, 1.6, 1.6, 0, angle, 0] for k in range(3)))
    frames, said = logs.read(axes=axes, euler="yxz")
    assert np.degrees(2 * np.arccos(frames[0].rotations[0, 3])) == pytest.approx(degrees, abs=1e-3)
    assert ("angle_unit" in said) == is_said


def test_radians_in_unitys_axes_are_read_by_the_key_that_the_warning_gives():
    logs.write_long(
        "time,device,x,y,z,yaw,pitch,roll",
        lambda t, at, p: [t, at, *p[:3], *logs.euler("yxz", p, False)],
        logs.in_axes("unity"),
    )
    key = re.search('angle_unit = "rad"', logs.read(axes="unity")[1])[0]
    logs.assert_is_the_walk(logs.read(axes="unity", columns=logs.mapping(key))[0])


def test_a_quaternion_whose_w_is_misnamed_does_not_pass_for_angles():
    logs.write_long("time,device,x,y,z,rx,ry,rz,scalar", lambda t, at, pose: [t, at, *pose])
    assert "three of a quaternion's four" in logs.refusal()
    assert "angles reach" in logs.read(axes="unity")[1] and "three of a quaternion's four" in logs.read(axes="ros")[1]
    pose = f'[[poses]]\ndevice = "device"\n{PLACE}\nquaternion = ["rx", "ry", "rz", "scalar"]'
    logs.assert_is_the_walk(logs.read(columns=logs.mapping(pose))[0])


@pytest.mark.parametrize("missing", [range(10, 30), range(20)])
def test_a_device_that_misses_frames_keeps_the_logs_time_when_that_is_in_steps(missing):
    steps = np.random.default_rng(0).uniform(0.03, 0.036, 60)
    rows = [
        [steps[k], at, *p]
        for k, poses in enumerate(logs.walk())
        for at, p in enumerate(poses)
        if at < 5 or k not in missing
    ]
    logs.write(f"dt,device,{logs.POSE}", rows)
    frames, said = logs.read()
    assert_allclose([frame.time for frame in frames], np.cumsum(steps) - steps[0], atol=1e-9)
    assert_allclose([frame.poses for frame in frames[30:]], logs.walk()[30:], atol=1e-6)
    assert not said


def test_time_steps_of_one_device_after_another():
    logs.write(f"dt,device,{logs.POSE}", ([1 / 30, at, *pose] for at in range(6) for pose in logs.walk()[:, at]))
    logs.assert_is_the_walk(logs.read()[0])


def test_a_tracker_that_jumps_stays_one_device_whatever_another_column_says():
    rows = [
        [k / 30, "LHR", "waist", pose[0] + 0.3 * (k % 2), *pose[1:], 1, ("good", "poor")[k % 2]]
        for k, pose in enumerate(logs.walk()[:, 5])
    ]
    logs.write(f"time,device,role,{logs.POSE},valid,quality", rows)
    frames, said = logs.read()
    assert {device.serial for frame in frames for device in frame.devices} == {"LHR"}
    assert_allclose([frame.poses[0] for frame in frames], [row[3:10] for row in rows], atol=1e-6)
    assert "'quality' tells them apart" in said


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("timestamp_s,timestamp_ns", lambda t: [100 + int(t), round((100 + t) * 1e9)]),
        ("sec,msec", lambda t: [100 + int(t), round(t % 1 * 1e3)]),
        ("stamp.secs,stamp.usec", lambda t: [100 + int(t), round(t % 1 * 1e6)]),
        ("stamp.sec,stamp.nanosec,time", lambda t: [5, 0, 100 + t]),
    ],
)
def test_a_second_time_is_added_to_whole_seconds_only_if_it_is_their_fraction(header, cells):
    logs.write_long(f"{header},device,{logs.POSE}", lambda t, at, pose: [*cells(t), at, *pose])
    frames, _ = logs.read()
    logs.assert_is_the_walk(frames)
    assert frames[0].time == pytest.approx(100)


def test_a_whole_time_that_starts_like_a_fraction_is_not_added():
    logs.write(f"time_s,time_ms,{logs.POSE}", ([k // 500, 2 * k, *logs.walk()[0, 0]] for k in range(600)))
    assert "'time_ms' is over a second" in logs.refusal()
    logs.drafted(logs.refusal())
    assert_allclose([frame.time for frame in logs.read(columns="mapping.toml")[0]], np.arange(600) / 500)


@pytest.mark.parametrize("order", ["by time", "by device", "newest first"])
def test_times_of_day_that_pass_midnight(order):
    rows = [
        [f"{'23:59:59' if k < 30 else '00:00:00'}.{k % 30 * 33_333:06}", at, *pose]
        for k, poses in enumerate(logs.walk())
        for at, pose in enumerate(poses)
    ]
    logs.write(
        f"time,device,{logs.POSE}",
        {"by time": rows, "by device": sorted(rows, key=lambda row: row[1]), "newest first": rows[::-1]}[order],
    )
    frames, _ = logs.read()
    assert_allclose([frame.time - frames[0].time for frame in frames], logs.TIMES, atol=1e-4)
    assert_allclose([np.sort(frame.positions[:, 1]) for frame in frames], np.sort(logs.walk()[..., 1]), atol=1e-6)


def test_an_order_of_quaternions_does_not_overrule_the_mappings_own():
    logs.write_long("time,device,x,y,z,a,b,c,d", lambda t, at, p: [t, at, *p[:3], p[6], *p[3:6]])
    pose = f'[[poses]]\ndevice = "device"\n{PLACE}\nquaternion = '
    assert "given twice" in logs.refusal(columns=logs.mapping(f'quaternions = "xyzw"\n{pose}["b", "c", "d", "a"]'))
    assert "given twice" in logs.refusal(columns=logs.mapping(f'{pose}["b", "c", "d", "a"]'), quaternions="wxyz")
    logs.assert_is_the_walk(logs.read(columns="mapping.toml")[0])
    logs.assert_is_the_walk(logs.read(columns=logs.mapping(f'{pose}["a", "b", "c", "d"]'), quaternions="wxyz")[0])


def test_a_draft_keeps_the_order_of_quaternions_that_outranks_their_names():
    logs.write_long("time,device,x,y,z,qw,qx,qy,qz", lambda t, at, pose: [t, at, *pose])
    livetrack("info", logs.PATH, "--draft", "mapping.toml", "--input-quaternions", "XYZW")
    logs.assert_is_the_walk(logs.read(columns="mapping.toml")[0])


def test_a_key_that_has_no_effect_is_pointed_out():
    logs.write_long(f"time,device,{logs.POSE}", lambda t, at, pose: [t, f"LHR-{at}", *pose])
    assert re.search("roles name lhr-5, .*LHR-5", logs.read(columns=logs.mapping('roles = {lhr-5 = "waist"}'))[1])
    frames, said = logs.read(columns=logs.mapping('roles = {LHR-5 = "waist"}'))
    assert frames[0].devices[5].role == "waist" and not said
    assert "no column is read as valid" in logs.read(columns=logs.mapping('valid_values = ["OK"]'))[1]


def test_a_mapping_may_say_that_a_guessed_time_is_a_step():
    logs.write_long(f"time,device,{logs.POSE}", lambda _, at, pose: [1 / 30, at, *pose])
    logs.assert_is_the_walk(logs.read(columns=logs.mapping("time_is_step = true"))[0])


@pytest.mark.parametrize(("floor", "lift_m"), [({}, 1.0), ({"input_floor": "0"}, 0.0)])
def test_a_replays_floor_of_zero_outranks_the_mappings(floor, lift_m):
    logs.write_long(f"time,device,{logs.POSE}", lambda t, at, pose: [t, at, *pose])
    source = open_replay(str(logs.PATH), input_columns=logs.mapping("floor = -1"), **floor)
    assert_allclose(source.poll(0.0).positions[:, 1], logs.walk()[0, :, 1] + lift_m, atol=1e-6)


def test_the_manual_has_each_key_of_a_mapping_and_no_other():
    section = (ROOT / "docs/formats.md").read_text("utf-8").partition("### Log mappings")[2].partition("\n## ")[0]
    keys = {key for cell in re.findall(r"(?m)^\| (`.*?) \|", section) for key in re.findall(r"`(\w+)`", cell)}
    assert keys | {"poses"} == LogMapping.model_fields.keys() | PoseColumns.model_fields.keys()


def write_moving(header, rotation_cells):
    """Write the whole demo, in which the performer turns, and return its poses."""
    poses = np.array([frame.poses for frame in demo()[1][::3]], float)
    logs.write_long(
        f"time,device,x,y,z,{header}",
        lambda t, at, p: [t, logs.NAMES[at], *p[:3], *rotation_cells(Rotation.from_quat(p[3:]))],
        poses,
    )
    return poses


VECTOR = f'[[poses]]\ndevice = "device"\n{PLACE}\nrotation_vector = ["rx", "ry", "rz"]'


@pytest.mark.parametrize(
    ("header", "cells", "wrong", "advice", "right"),
    [
        ("qx,qy,qz,qw", lambda r: r.as_quat(scalar_first=True), {}, "--input-quaternions wxyz", 'quaternions = "wxyz"'),
        (
            "qx,qy,qz,qw",
            lambda r: r.as_quat(),
            {"quaternions": "wxyz"},
            "--input-quaternions xyzw",
            'quaternions = "xyzw"',
        ),
        ("qx,qy,qz,qw", lambda r: r.inv().as_quat(), {}, "inverse = true", "inverse = true"),
        ("rx,ry,rz", lambda r: r.as_euler("YXZ")[[1, 0, 2]], {"euler": "zxy"}, "--input-euler yxz", 'euler = "yxz"'),
        ("yaw,pitch,roll", lambda r: r.as_euler("ZYX"), {"euler": "yxz"}, "--input-euler ros", 'euler = "ros"'),
        ("rx,ry,rz", lambda r: r.as_rotvec(), {"euler": "xyz"}, "rotation_vector", VECTOR),
    ],
)
def test_rotations_that_do_not_turn_with_the_body_are_doubted_and_the_advice_mends_them(
    header, cells, wrong, advice, right
):
    poses = write_moving(header, cells)
    assert advice in logs.read(**wrong)[1]
    frames, said = logs.read(columns=logs.mapping(right))
    assert_allclose(
        abs((np.array([frame.rotations for frame in frames]) * poses[..., 3:]).sum(axis=-1)), 1.0, atol=1e-5
    )
    assert "read otherwise" not in said and "other end" not in said


def test_the_order_in_unitys_manual_is_doubted_even_in_a_short_log():
    header = "time,device,x,y,z,rx,ry,rz"
    logs.write_long(
        header, lambda t, at, p: [t, at, *p[:3], *np.take(logs.euler("yxz", p), [1, 0, 2])], logs.in_axes("unity")
    )
    assert "leave out --input-euler" in logs.read(axes="unity", euler="zxy")[1]
    logs.assert_is_the_walk(logs.read(axes="unity")[0])


def test_unreals_axes_serve_a_log_in_metres():
    logs.write_long(f"time,device,{logs.POSE}", lambda t, at, pose: [t, logs.NAMES[at], *pose], logs.in_axes("unreal"))
    assert "--input-axes unreal" in logs.read()[1]
    frames, said = logs.read(axes="unreal")
    logs.assert_is_the_walk(frames)
    assert "taken as m" in said


def test_a_misread_log_is_blamed_before_the_performer():
    poses = logs.walk() * np.repeat([1 / 0.3048, 1.0], [3, 4])
    logs.write_long(f"time,device,{logs.POSE}", lambda t, at, pose: [t, logs.NAMES[at], *pose], poses)
    last_line = livetrack("solve", logs.PATH, "-o", "out.bvh", code=2).stderr.splitlines()[-1]
    assert re.search("seems to be misread.*give --input-unit ft.*record again", last_line, re.IGNORECASE)
    logs.assert_is_the_walk(logs.read(unit="ft")[0])


def test_a_rate_outranks_times_whose_column_is_only_a_guess():
    logs.write_long(f"SessionTimestamp,device,{logs.POSE}", lambda t, at, pose: [2 * t, at, *pose])
    frames, said = logs.read(rate=30)
    logs.assert_is_the_walk(frames)
    assert "replaces column 'SessionTimestamp'" in said


def test_no_rate_is_made_up_for_times_that_are_all_the_same():
    logs.write_long(f"time,device,{logs.POSE}", lambda _, at, pose: ["1.70E+12", at, *pose])
    assert re.search(r"hardly change.*--input-rate\.", logs.refusal())
    logs.assert_is_the_walk(logs.read(rate=30)[0])


def test_a_quaternion_that_is_named_unlike_its_position_is_not_said_to_be_lacking():
    logs.write_long("time,device,world_x,world_y,world_z,qx,qy,qz,qw", lambda t, at, pose: [t, at, *pose])
    assert "lacks" not in logs.refusal()
    assert "named as that device's rotation. If others hold it ('qx', 'qy', 'qz' and 'qw' are" in logs.refusal()
    pose = "[[poses]]\ndevice = 2\nposition = [3, 4, 5]\nquaternion = [6, 7, 8, 9]"
    logs.assert_is_the_walk(logs.read(columns=logs.mapping(pose))[0])


def test_valid_values_may_be_numbers():
    logs.write_long(f"time,device,valid,{logs.POSE}", lambda t, at, pose: [t, at, 201 if at else 200, *pose])
    frames, _ = logs.read(columns=logs.mapping("valid_values = [200]"))
    assert frames[0].samples["status"].tolist() == [0, 1, 1, 1, 1, 1]
