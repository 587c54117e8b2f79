"""Logs as ROS, the engines, scripts and spreadsheets write them are read as they stand, or as a draft proposes."""

import math
from datetime import datetime, timedelta

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from livetrack import LivetrackError
from livetrack.offline.describe import describe_file
from tests.formats import foreign_logs as logs

EPOCH_S = 1_700_000_000
UNITY_POSE = "{name}PosX,{name}PosY,{name}PosZ,{name}RotX,{name}RotY,{name}RotZ,{name}RotW"
TF = "{0}translation.x,{0}translation.y,{0}translation.z,{0}rotation.x,{0}rotation.y,{0}rotation.z,{0}rotation.w"


def just_the_pose(_time, _at, pose):
    return pose


def nanoseconds(time):
    return EPOCH_S * 10**9 + round(time * 1e9)


def test_a_ros_1_tf_export():
    stem = "field.transforms0."
    header = f"%time,{stem}header.seq,{stem}header.stamp,{stem}header.frame_id,{stem}child_frame_id,"
    logs.write_long(
        header + TF.format(f"{stem}transform."),
        lambda t, at, pose: [nanoseconds(t) + 60_000 * at, 0, nanoseconds(t), "world", f"tracker_{at}", *pose],
        logs.in_axes("ros"),
    )
    logs.assert_is_the_walk(logs.read(axes="ros")[0])
    assert "Z seems to be up" in logs.read()[1] and "--input-axes ros" in logs.read()[1]
    assert describe_file(logs.PATH)["rate_hz"] == pytest.approx(30, abs=0.01)


def test_a_ros_1_export_with_several_transforms_in_a_row():
    stem = "field.transforms{number}."
    logs.write_wide(
        "%time",
        f"{stem}header.frame_id,{stem}child_frame_id," + TF.format(f"{stem}transform."),
        lambda t: [nanoseconds(t)],
        lambda _, at, pose: ["world", logs.NAMES[at], *pose],
    )
    frames, _ = logs.read()
    logs.assert_is_the_walk(frames)
    assert tuple(device.role for device in frames[0].devices) == logs.ROLES


def test_ros_2_gives_seconds_and_nanoseconds_apart():
    logs.write_long(
        "header.stamp.sec,header.stamp.nanosec,header.frame_id,child_frame_id," + TF.format("transform."),
        lambda t, at, pose: [*divmod(nanoseconds(t), 10**9), "world", f"vive_{at}", *pose],
    )
    logs.assert_is_the_walk(logs.read()[0])


def test_topics_that_take_turns_in_a_wide_table():
    header = ",".join(TF.format(f"/{name}/") for name in logs.NAMES)
    logs.write_long(
        f"__time,{header}", lambda t, at, pose: [t + 1e-4 * at, *[""] * 7 * at, *pose, *[""] * 7 * (5 - at)]
    )
    assert "sparse = true" in logs.read()[1]
    frames, said = logs.read(columns=logs.mapping("sparse = true"))
    assert not said
    logs.assert_is_the_walk(frames)
    assert np.isfinite([frame.poses for frame in frames]).all()


@pytest.mark.parametrize(("separator", "quote"), [(",", ""), (",", '"'), (";", ""), ("\t", "")])
def test_unitys_vectors_in_brackets(separator, quote):
    def vector(numbers):
        return f"{quote}({', '.join(f'{each:.6f}' for each in numbers)}){quote}"

    header = separator.join(["Time", "Name", "Position", "Rotation"])
    logs.write_long(
        header, lambda t, at, p: [t, logs.NAMES[at], vector(p[:3]), vector(p[3:])], logs.in_axes("unity"), separator
    )
    frames, said = logs.read(axes="unity")
    logs.assert_is_the_walk(frames)
    assert not said


@pytest.mark.parametrize("word", ["Rot", "Euler", "EulerAngles."])
def test_unitys_euler_angles(word):
    def cells(_time, _at, pose):
        y, x, z = np.mod(logs.euler("yxz", pose), 360)  # Unity turns about z, then x, then y of the world
        return [*pose[:3], x, y, z]

    group = ",".join(f"{{name}}{part}{axis}" for part in ("Pos", word) for axis in "XYZ")
    logs.write_wide("Time", group, lambda t: [t], cells, logs.in_axes("unity"))
    logs.assert_is_the_walk(logs.read(axes="unity")[0])
    with pytest.raises(LivetrackError, match=r"Euler angles \(Head.*--input-axes unity"):
        logs.read()
    assert describe_file(logs.PATH)["frames"] == 60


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
                logs.NAMES[at],
                "X={:f} Y={:f} Z={:f}".format(*location),
                "P={:f} Y={:f} R={:f}".format(*rotator(pose)),
            ]
        return [time, logs.NAMES[at], *location, *rotator(pose)]

    header = "GameTime,Name," + ("Location,Rotation" if as_strings else "LocX,LocY,LocZ,Pitch,Yaw,Roll")
    logs.write_long(header, row, logs.in_axes("unreal"))
    logs.assert_is_the_walk(logs.read(axes="unreal")[0])


def test_triad_openvrs_angles_and_quaternions():
    def row(time, at, pose):
        m = Rotation.from_quat(pose[3:]).as_matrix()
        angles = np.arctan2([m[1, 0], m[2, 0], m[2, 1]], [m[0, 0], m[0, 0], m[2, 2]])
        return [time, f"tracker_{at}", *pose[:3], *np.degrees(angles)]

    logs.write_long("time,device,x,y,z,yaw,pitch,roll", row)
    logs.assert_is_the_walk(logs.read(euler="triad")[0])
    logs.write_long("time,device,x,y,z,r_w,r_x,r_y,r_z", lambda t, at, p: [t, at, *p[:3], p[6], *p[3:6]])
    logs.assert_is_the_walk(logs.read()[0])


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
    logs.write_wide("", group, lambda _: [], lambda t, at, pose: [f"T{at}", t + at / 1000, *pose])
    frames, _ = logs.read()
    logs.assert_is_the_walk(frames)
    assert frames[0].samples["time"].tolist() == [at / 1000 for at in range(6)]
    if "name" not in group:
        assert [device.serial for device in frames[0].devices] == [f"T{at}" for at in range(6)]


def test_columns_that_end_in_the_devices_name_need_a_mapping():
    logs.write_wide(
        "time",
        ",".join(f"{part}_{{name}}" for part in ["pos_x", "pos_y", "pos_z", "rot_x", "rot_y", "rot_z", "rot_w"]),
        lambda t: [t],
        just_the_pose,
    )
    assert "no three columns are named like a position" in logs.refusal() and "pos_x_Hips" in logs.drafted(
        logs.refusal()
    )
    pose = """[[poses]]
    name = "{0}"
    position = ["pos_x_{0}", "pos_y_{0}", "pos_z_{0}"]
    quaternion = ["rot_x_{0}", "rot_y_{0}", "rot_z_{0}", "rot_w_{0}"]
    """
    frames, _ = logs.read(columns=logs.mapping("".join(map(pose.format, logs.NAMES))))
    logs.assert_is_the_walk(frames)
    assert tuple(device.role for device in frames[0].devices) == logs.ROLES


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("delta_time_ms", lambda t: [1000 * t]),
        ("deltaTime", lambda _: [1 / 30]),
        ("dt,SessionTimestampSeconds", lambda t: [0.5, t]),
        ("IsoTimestamp", lambda t: [(datetime(2024, 1, 1) + timedelta(seconds=t)).isoformat()]),
        ("SystemTime,Time.realtimeSinceStartup", lambda t: [f"10:00:0{int(t)}", t]),
        ("timeScale,ReactionTime,UnixTimeMillis", lambda t: [1, 0, 1000 * (EPOCH_S + t)]),
        ("Timestamp,UnityTime", lambda t: [EPOCH_S + int(t), t]),
        ("Clock", lambda t: [f"2024/01/02 10:00:0{int(t)}:{round(t % 1 * 1000):03}"]),
        ("Date,time_since_start", lambda t: ["01/02/2024", t]),
    ],
)
def test_the_time_is_found_by_its_name_and_its_values(header, cells):
    logs.write_wide(header, UNITY_POSE, cells, just_the_pose)
    logs.assert_is_the_walk(logs.read()[0])


def test_dotnets_ticks_are_asked_for():
    logs.write_wide("Ticks", UNITY_POSE, lambda t: [638_400_000_000_000_000 + round(t * 1e7)], just_the_pose)
    assert "time_unit = 1e-7 for .NET's ticks" in logs.refusal()
    logs.assert_is_the_walk(logs.read(columns=logs.with_key(logs.drafted(logs.refusal()), "time_unit = 1e-7"))[0])


@pytest.mark.parametrize("column", ["object", "Source", "k"])
@pytest.mark.parametrize("one_after_another", [False, True])
def test_a_column_of_any_name_that_tells_rows_apart_is_proposed_as_the_device(column, one_after_another):
    rows = [[k / 30, "Lab", at + 10, k, *pose] for k, frame in enumerate(logs.walk()) for at, pose in enumerate(frame)]
    logs.write(
        f"time,room,{column},count,{logs.POSE}", sorted(rows, key=lambda row: row[2]) if one_after_another else rows
    )
    assert f"No column is named like a device, but '{column}' tells them apart" in logs.refusal()
    assert f'\ndevice = "{column}"' in logs.drafted(logs.refusal())
    frames, said = logs.read(columns="mapping.toml")
    logs.assert_is_the_walk(frames)
    assert not said


@pytest.mark.parametrize("own_id", [lambda *_: "P01", lambda t, _: round(30 * t), lambda t, at: round(180 * t) + at])
def test_an_id_of_the_person_the_frame_or_the_row_is_no_device(own_id):
    logs.write_long(f"id,time,body,{logs.POSE}", lambda t, at, pose: [own_id(t, at), t, logs.NAMES[at], *pose])
    message = logs.refusal()
    assert "'body' tells them apart" in message
    logs.assert_is_the_walk(logs.read(columns=logs.with_key(logs.drafted(message), 'device = "body"'))[0])


def test_a_column_that_only_notes_something_names_no_device():
    logs.write(
        f"time,object,{logs.POSE}",
        ([k / 30, ("wall", "door")[k // 7 % 2], *pose] for k, pose in enumerate(logs.walk()[:, 0])),
    )
    frames, said = logs.read()
    logs.assert_is_the_walk(frames, devices=1)
    assert not said


def test_a_position_beside_a_3x3_matrix():
    cells = ",".join(f"r{row}{column}" for row in "123" for column in "123")
    logs.write_long(
        f"t,tag,tx,ty,tz,{cells}", lambda t, at, p: [t, at, *p[:3], *Rotation.from_quat(p[3:]).as_matrix().flat]
    )
    logs.assert_is_the_walk(logs.read()[0])
