"""A log that no person could have made is doubted, and one of an unusual person is not."""

import re

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from livetrack.tracking.roles import LAYOUTS
from testkit.worn_rig import validation_clips, worn_anyhow
from tests.formats.foreign_logs import NAMES, PATH, assert_is_the_walk, euler, in_axes, read, walk, write_long
from tests.support import demo, shared

HEADER = "time,device,x,y,z,qx,qy,qz,qw"


def said_of(poses, named=True, **options):
    write_long(HEADER, lambda t, at, pose: [t, NAMES[at] if named else at, *pose], poses)
    return read(**options)[1]


def turned(poses, rotation, shift=(0.0, 0.0, 0.0)):
    flat = poses.reshape(-1, 7)
    moved = np.hstack([rotation.apply(flat[:, :3]) + shift, (rotation * Rotation.from_quat(flat[:, 3:])).as_quat()])
    return moved.reshape(poses.shape)


def remounted(poses, slot, rotation):
    poses = poses.copy()
    poses[:, slot, 3:] = (Rotation.from_quat(poses[:, slot, 3:]) * rotation).as_quat()
    return poses


def tpose():
    return np.array([frame.poses for frame in demo()[1][:90:3]], float)


@pytest.mark.parametrize("axes", ["unity", "unreal", "blender", "ros"])
@pytest.mark.parametrize("devices", [3, 6])
@pytest.mark.parametrize("named", [True, False])
def test_other_axes_are_named_and_the_flag_settles_them(axes, devices, named):
    said = said_of(in_axes(axes)[:, :devices], named)
    mirror_images = ["unreal", "ros"]  # which only a named left or right tells apart
    wanted = mirror_images if axes in mirror_images and not named else [axes]
    assert re.findall(r"--input-axes (\w+)", said) == wanted
    frames, said = read(axes=axes, unit="m")
    assert_is_the_walk(frames, devices)
    assert not said


def test_a_left_handed_log_shows_in_a_tpose_alone_and_with_a_tracker_on_the_head():
    assert "--input-axes unity" in said_of(in_axes("unity", tpose())[:, :3])
    on_its_side = remounted(walk(), 0, Rotation.from_euler("x", 90, degrees=True))
    assert "--input-axes unity" in said_of(in_axes("unity", on_its_side))


@pytest.mark.parametrize("named", [True, False])
def test_a_tracker_on_the_head_may_be_turned_any_way(named):
    for rotation in Rotation.random(12, rng=np.random.default_rng(0)):
        assert not said_of(remounted(walk(), 0, rotation), named)


def test_a_tracker_that_faces_backwards_and_swapped_sides_are_no_other_axes():
    assert not said_of(remounted(walk(), 0, Rotation.from_euler("y", 180, degrees=True)))
    assert not said_of(walk()[:, [0, 2, 1, 4, 3, 5]])


@pytest.mark.parametrize("heading", [0, 90, 180, 270])
@pytest.mark.parametrize("height_m", [0.15, 0.7])
@pytest.mark.parametrize("named", [True, False])
def test_lying_on_the_floor_or_a_bed_raises_no_doubt(heading, height_m, named):
    lying = turned(tpose(), Rotation.from_euler("xy", [-90, heading], degrees=True), (0.0, height_m, 0.0))
    assert not said_of(lying, named)


@pytest.mark.parametrize("heading", [0, 90, 180, 270])
@pytest.mark.parametrize("devices", [3, 6])
@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("origin", [(0.0, -1.62, 0.0), (1.0, -2.3, 0.9), (0.9, -2.3, 1.6)])
def test_an_origin_off_the_floor_is_no_other_axes(heading, devices, named, origin):
    assert not said_of(turned(tpose()[:5, :devices], Rotation.from_euler("y", heading, degrees=True), origin), named)


def test_walking_backwards_in_a_headset_raises_no_doubt():
    assert not said_of(walk()[::-1])


@pytest.mark.parametrize("scale", [0.43, 1 / 0.3048])
@pytest.mark.parametrize("named", [True, False])
def test_a_body_of_no_human_size_is_doubted(scale, named):
    assert "--input-unit" in said_of(walk() * np.repeat([scale, 1.0], [3, 4]), named)


@pytest.mark.parametrize(("unit", "per_metre"), [("cm", 100), ("mm", 1000), ("in", 1 / 0.0254)])
@pytest.mark.parametrize("axes", ["openvr", "blender"])
@pytest.mark.parametrize("devices", [3, 6])
def test_the_unit_is_the_one_that_makes_a_person(unit, per_metre, axes, devices):
    assert f"taken as {unit}." in said_of(in_axes(axes)[:, :devices] * np.repeat([per_metre, 1], [3, 4]), axes=axes)
    assert_is_the_walk(read(axes=axes)[0], devices)


def test_a_speed_that_nobody_has_is_doubted():
    write_long(HEADER, lambda t, at, pose: [t, at, *pose])
    assert "m/s" in read(time_unit="ms")[1]


def test_angles_in_radians_are_checked_as_radians():
    write_long(
        "time,device,x,y,z,yaw,pitch,roll", lambda t, at, p: [t, at, *p[:3], *euler("yxz", p, False)], in_axes("unity")
    )
    assert "--input-axes unity" in read(euler="yxz")[1]


def test_positions_that_unity_rounded_are_pointed_out():
    assert "rounded to 10 cm" in said_of(np.concatenate([walk()[..., :3].round(1), walk()[..., 3:]], axis=-1))


def test_a_device_with_no_pose_and_a_row_of_totals_are_pointed_out():
    poses = walk().copy()
    poses[:, 4, 1] = np.nan
    assert "RightFoot has no pose" in said_of(poses)
    with PATH.open("a") as file:
        file.write("59,Total,1,2,3,4,5,6,7\n")
    assert "Total is only on line 362" in read()[1]


def test_time_steps_from_row_to_row_are_pointed_out():
    write_long("dt" + HEADER.removeprefix("time"), lambda _, at, pose: [0.001 if at else 0.028, at, *pose])
    assert "add up differently" in read()[1]
    assert_is_the_walk(read(rate=30)[0])


@pytest.mark.slow
def test_real_movement_in_rigs_worn_anyhow():
    """Every clip opens with a careless pose. A fifth of the rigs have trackers in place of controllers."""
    clips = validation_clips(shared("data/motion"))
    rigs = [worn_anyhow(clip, LAYOUTS[6], seed).frames for seed, (_, clip) in enumerate(clips)]
    takes = [
        np.array([f.poses for f in frames[:: round(1 / 30 / (frames[1].time - frames[0].time))]]) for frames in rigs
    ]
    assert [said for poses in takes if (said := said_of(poses.astype(float)))] == []
    for axes, least_share in (("unity", 0.75), ("blender", 0.9)):
        assert np.mean([axes in said_of(in_axes(axes, poses.astype(float))) for poses in takes]) >= least_share
