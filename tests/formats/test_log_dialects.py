"""Logs as ROS, the engines, scripts and spreadsheets write them are read without a mapping."""

import math
from datetime import datetime, timedelta

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from livetrack import LivetrackError
from livetrack.offline.describe import describe_file
from tests.formats.foreign_logs import (
    NAMES,
    PATH,
    ROLES,
    assert_is_the_walk,
    euler,
    in_axes,
    read,
    walk,
    write,
    write_long,
    write_wide,
)

EPOCH_S = 1_700_000_000
POSE = "x,y,z,qx,qy,qz,qw"
UNITY_POSE = "{name}PosX,{name}PosY,{name}PosZ,{name}RotX,{name}RotY,{name}RotZ,{name}RotW"
TF = "{0}translation.x,{0}translation.y,{0}translation.z,{0}rotation.x,{0}rotation.y,{0}rotation.z,{0}rotation.w"


def just_the_pose(_time, _at, pose):
    return pose


def nanoseconds(time):
    return EPOCH_S * 10**9 + round(time * 1e9)


def test_a_ros_1_tf_export():
    stem = "field.transforms0."
    header = f"%time,{stem}header.seq,{stem}header.stamp,{stem}header.frame_id,{stem}child_frame_id,"
    write_long(
        header + TF.format(f"{stem}transform."),
        lambda t, at, pose: [nanoseconds(t) + 60_000 * at, 0, nanoseconds(t), "world", f"tracker_{at}", *pose],
        in_axes("ros"),
    )
    assert_is_the_walk(read(axes="ros")[0])
    assert "Z seems to be up" in read()[1] and "--input-axes ros" in read()[1]
    assert describe_file(PATH)["rate_hz"] == pytest.approx(30, abs=0.01)


def test_a_ros_1_export_with_several_transforms_in_a_row():
    stem = "field.transforms{number}."
    write_wide(
        "%time",
        f"{stem}header.frame_id,{stem}child_frame_id," + TF.format(f"{stem}transform."),
        lambda t: [nanoseconds(t)],
        lambda _, at, pose: ["world", NAMES[at], *pose],
    )
    frames, _ = read()
    assert_is_the_walk(frames)
    assert tuple(device.role for device in frames[0].devices) == ROLES


def test_ros_2_gives_seconds_and_nanoseconds_apart():
    write_long(
        "header.stamp.sec,header.stamp.nanosec,header.frame_id," + TF.format("transform."),
        lambda t, at, pose: [*divmod(nanoseconds(t), 10**9), f"vive_{at}", *pose],
    )
    assert_is_the_walk(read()[0])


def test_topics_that_take_turns_in_a_wide_table():
    header = ",".join(TF.format(f"/{name}/") for name in NAMES)
    write_long(f"__time,{header}", lambda t, at, pose: [t + 1e-4 * at, *[""] * 7 * at, *pose, *[""] * 7 * (5 - at)])
    frames, _ = read()
    assert_is_the_walk(frames)
    assert np.isfinite([frame.poses for frame in frames]).all()


@pytest.mark.parametrize(("separator", "quote"), [(",", ""), (",", '"'), (";", ""), ("\t", "")])
def test_unitys_vectors_in_brackets(separator, quote):
    def vector(numbers):
        return f"{quote}({', '.join(f'{each:.6f}' for each in numbers)}){quote}"

    header = separator.join(["Time", "Name", "Position", "Rotation"])
    write_long(header, lambda t, at, p: [t, NAMES[at], vector(p[:3]), vector(p[3:])], in_axes("unity"), separator)
    frames, said = read(axes="unity")
    assert_is_the_walk(frames)
    assert not said


@pytest.mark.parametrize("word", ["Rot", "Euler", "EulerAngles."])
def test_unitys_euler_angles(word):
    def cells(_time, _at, pose):
        y, x, z = np.mod(euler("yxz", pose), 360)  # Unity turns about z, then x, then y of the world
        return [*pose[:3], x, y, z]

    group = ",".join(f"{{name}}{part}{axis}" for part in ("Pos", word) for axis in "XYZ")
    write_wide("Time", group, lambda t: [t], cells, in_axes("unity"))
    assert_is_the_walk(read(axes="unity")[0])
    with pytest.raises(LivetrackError, match=r"Euler angles \(Head.*--input-axes unity"):
        read()
    assert describe_file(PATH)["frames"] == 60


def rotator(pose):
    """Unreal's pitch, yaw and roll, as FQuat::Rotator has them."""
    x, y, z, w = pose[3:]
    pitch = math.asin(2 * (z * x - w * y))
    yaw = math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
    roll = math.atan2(-2 * (w * x + y * z), 1 - 2 * (x * x + y * y))
    return np.degrees([pitch, yaw, roll])


@pytest.mark.parametrize("as_strings", [False, True])
def test_unreals_locations_and_rotators(as_strings):
    def row(time, at, pose):
        location = np.multiply(pose[:3], 100)
        if as_strings:
            return [
                time,
                NAMES[at],
                "X={:f} Y={:f} Z={:f}".format(*location),
                "P={:f} Y={:f} R={:f}".format(*rotator(pose)),
            ]
        return [time, NAMES[at], *location, *rotator(pose)]

    header = "GameTime,Actor," + ("Location,Rotation" if as_strings else "LocX,LocY,LocZ,Pitch,Yaw,Roll")
    write_long(header, row, in_axes("unreal"))
    assert_is_the_walk(read(axes="unreal")[0])


def test_triad_openvrs_angles_and_quaternions():
    def row(time, at, pose):
        m = Rotation.from_quat(pose[3:]).as_matrix()
        angles = np.arctan2([m[1, 0], m[2, 0], m[2, 1]], [m[0, 0], m[0, 0], m[2, 2]])
        return [time, f"tracker_{at}", *pose[:3], *np.degrees(angles)]

    write_long("time,device,x,y,z,yaw,pitch,roll", row)
    assert_is_the_walk(read(euler="triad")[0])
    write_long("time,device,x,y,z,r_w,r_x,r_y,r_z", lambda t, at, p: [t, at, *p[:3], p[6], *p[3:6]])
    assert_is_the_walk(read()[0])


@pytest.mark.parametrize(
    "group",
    [
        "TrackerIndex,Time,PositionX,PositionY,PositionZ,RotationX,RotationY,RotationZ,RotationW",
        "id{number},t{number},x{number},y{number},z{number},qx{number},qy{number},qz{number},qw{number}",
        "serial.{number},time.{number},x.{number},y.{number},z.{number},qx.{number},qy.{number},qz.{number},qw.{number}",
        "{name}_serial,{name}_time,{name}_x,{name}_y,{name}_z,{name}_qx,{name}_qy,{name}_qz,{name}_qw",
    ],
)
def test_groups_side_by_side_have_their_own_names_and_times(group):
    write_wide("", group, lambda _: [], lambda t, at, pose: [f"T{at}", t + at / 1000, *pose])
    frames, _ = read()
    assert_is_the_walk(frames)
    assert frames[0].samples["time"].tolist() == [at / 1000 for at in range(6)]
    if "name" not in group:
        assert [device.serial for device in frames[0].devices] == [f"T{at}" for at in range(6)]


def test_a_device_may_be_named_after_its_columns():
    write_wide(
        "time",
        ",".join(f"{part}_{{name}}" for part in ["pos_x", "pos_y", "pos_z", "rot_x", "rot_y", "rot_z", "rot_w"]),
        lambda t: [t],
        just_the_pose,
    )
    frames, _ = read()
    assert_is_the_walk(frames)
    assert tuple(device.role for device in frames[0].devices) == ROLES


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("delta_time_ms", lambda t: [1000 * t]),
        ("deltaTime", lambda _: [1 / 30]),
        ("dt,SessionTimestampSeconds", lambda t: [0.5, t]),
        ("IsoTimestamp", lambda t: [(datetime(2024, 1, 1) + timedelta(seconds=t)).isoformat()]),
        ("SystemTime,Time.realtimeSinceStartup", lambda t: [f"10:00:0{int(t)}", t]),
        ("timeScale,ReactionTime,UnixTimeMillis", lambda t: [1, 0, 1000 * (EPOCH_S + t)]),
        ("Ticks", lambda t: [638_400_000_000_000_000 + round(t * 1e7)]),
        ("Timestamp,UnityTime", lambda t: [EPOCH_S + int(t), t]),
        ("Clock", lambda t: [f"2024/01/02 10:00:0{int(t)}:{round(t % 1 * 1000):03}"]),
        ("Date,time_since_start", lambda t: ["01/02/2024", t]),
    ],
)
def test_the_time_is_found_by_its_name_and_its_values(header, cells):
    write_wide(header, UNITY_POSE, cells, just_the_pose)
    assert_is_the_walk(read()[0])


@pytest.mark.parametrize("column", ["object", "Source", "k"])
@pytest.mark.parametrize("one_after_another", [False, True])
def test_a_column_of_any_name_that_tells_rows_apart_names_the_device(column, one_after_another):
    rows = [[k / 30, "Lab", at + 10, k, *pose] for k, frame in enumerate(walk()) for at, pose in enumerate(frame)]
    write(f"time,room,{column},count,{POSE}", sorted(rows, key=lambda row: row[2]) if one_after_another else rows)
    frames, said = read()
    assert_is_the_walk(frames)
    assert f"column '{column}' tells its rows apart" in said


@pytest.mark.parametrize("own_id", [lambda *_: "P01", lambda t, _: round(30 * t), lambda t, at: round(180 * t) + at])
def test_an_id_of_the_person_the_frame_or_the_row_is_no_device(own_id):
    write_long(f"id,time,body,{POSE}", lambda t, at, pose: [own_id(t, at), t, NAMES[at], *pose])
    assert_is_the_walk(read()[0])


def test_a_column_that_only_notes_something_names_no_device():
    write(f"time,object,{POSE}", ([k / 30, ("wall", "door")[k // 7 % 2], *pose] for k, pose in enumerate(walk()[:, 0])))
    frames, said = read()
    assert_is_the_walk(frames, devices=1)
    assert not said


def test_a_position_beside_a_3x3_matrix():
    cells = ",".join(f"r{row}{column}" for row in "123" for column in "123")
    write_long(f"t,tag,tx,ty,tz,{cells}", lambda t, at, p: [t, at, *p[:3], *Rotation.from_quat(p[3:]).as_matrix().flat])
    assert_is_the_walk(read()[0])
