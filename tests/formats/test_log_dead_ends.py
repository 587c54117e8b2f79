"""A log that cannot be solved as it stands is described, and its draft or the flag that is named leads on."""

import json
import re

import pytest
from numpy.testing import assert_allclose

from livetrack.formats.recordings import Recording
from tests.formats import foreign_logs as logs
from tests.support import demo, livetrack

CLASSES = ("HMD", "Controller", "Controller", *["GenericTracker"] * 3)


def described():
    return json.loads(livetrack("info", logs.PATH, "--json").stdout)


@pytest.mark.parametrize("is_wide", [False, True])
def test_positions_alone_are_described_and_their_refusal_offers_no_mapping(is_wide):
    if is_wide:
        logs.write_wide("time", "{name}_x,{name}_y,{name}_z", lambda t: [t], lambda t, at, pose: pose[:3])
    else:
        logs.write_long("time,device,x,y,z", lambda t, at, pose: [t, logs.NAMES[at], *pose[:3]])
    info = described()
    assert (info["frames"], info["rate_hz"]) == (60, 30.0)
    assert tuple(device["role"] for device in info["devices"]) == logs.ROLES
    (warning,) = info["warnings"]
    for message in (warning, livetrack("solve", logs.PATH, "-o", "out.bvh", code=2).stderr):
        assert "cannot be solved from positions alone" in message
        assert "mapping" not in message


@pytest.mark.parametrize(
    ("header", "rotation"),
    [("x,y,z,i,j,k,real", '["i", "j", "k", "real"]'), ("world_x,world_y,world_z,qx,qy,qz,qw", "[6, 7, 8, 9]")],
)
def test_a_draft_has_all_but_the_rotation_that_was_not_found(header, rotation):
    logs.write_long(f"time_ms,tag,{header}", lambda t, at, pose: [1000 * t, at, *pose])
    draft = logs.drafted(logs.refusal())
    assert "one rotation" in logs.refusal(columns="mapping.toml")
    logs.assert_is_the_walk(logs.read(columns=logs.with_key(draft, f"quaternion = {rotation}"))[0])


def test_a_draft_has_the_position_of_a_device_that_was_left_out():
    group = ",".join(f"{{name}}_{part}" for part in logs.POSE.split(","))
    logs.write_wide("time", group, lambda t: [t], lambda t, at, pose: pose)
    logs.PATH.write_text(logs.PATH.read_text().replace("Hips_qx,Hips_qy,Hips_qz,Hips_qw", "a,b,c,d"))
    livetrack("info", logs.PATH, "--draft", "mapping.toml")
    logs.assert_is_the_walk(logs.read(columns="mapping.toml")[0], devices=5)
    kept, _, left_out = logs.PATH.with_name("mapping.toml").read_text().partition("each line below.")
    added = re.sub("(?m)^# ", "", left_out).replace("[7, 8, 9, 10]", '["a", "b", "c", "d"]')
    logs.assert_is_the_walk(logs.read(columns=logs.mapping(kept + added))[0])


def test_the_angles_of_blender_by_their_own_name():
    names = ",".join(f"{kind}.{axis}" for kind in ("location", "rotation_euler") for axis in "xyz")
    logs.write_long(
        f"time,name,{names}",
        lambda t, at, pose: [t, at, *pose[:3], *logs.euler("zyx", pose, degrees=False)[::-1]],
        logs.in_axes("blender"),
    )
    logs.assert_is_the_walk(logs.read(axes="blender")[0])


def test_a_draft_answers_every_unknown_role_at_once_and_info_describes_the_log():
    logs.write_long(f"time,serial,role,{logs.POSE}", lambda t, at, pose: [t, at, CLASSES[at], *pose])
    info = described()
    assert len(info["devices"]) == 6
    assert "Unknown role 'Controller'" in info["warnings"][0]
    logs.drafted(logs.refusal())
    frames, _ = logs.read(columns="mapping.toml")
    logs.assert_is_the_walk(frames)
    assert [device.role for device in frames[0].devices] == ["head", "", "", "", "", ""]


def test_the_role_flag_outranks_an_unknown_word():
    words = (*logs.ROLES[:4], "Fuß", "Gürtel")
    frames = demo()[1][:200:3]
    rows = ([f.time, f"T{at}", words[at], *pose] for f in frames for at, pose in enumerate(f.poses.tolist()))
    logs.write(f"time,device,role,{logs.POSE}", rows)
    solve = ("solve", logs.PATH, "-o", "out.bvh")
    assert "--role T4=ROLE" in livetrack(*solve, code=2).stderr
    assert "--role T5=ROLE" in livetrack(*solve, "--role", "T4=right_foot", code=2).stderr
    assert "6 devices" in livetrack(*solve, "--role", "T4=right_foot", "--role", "T5=waist").stderr
    first = next(Recording(logs.PATH, {"T4": "right_foot", "T5": "waist"}).frames())
    assert tuple(device.role for device in first.devices) == logs.ROLES
    assert_allclose(first.poses, frames[0].poses, atol=1e-6)


def test_devices_that_share_a_role_word_are_told_apart_by_the_draft():
    words = ("Head", "LeftHand", "RightHand", "-", "-", "-")
    logs.write_long(f"time,uniqueID,role,{logs.POSE}", lambda t, at, pose: [t, 9100 + at, words[at], *pose])
    assert 'device = "uniqueID"' in logs.drafted(logs.refusal())
    logs.assert_is_the_walk(logs.read(columns="mapping.toml")[0])


@pytest.mark.parametrize(
    ("names", "flags", "is_said"),
    [("abcdef", (), True), (logs.NAMES, (), False), ("abcdef", ("--input-axes", "openvr"), False)],
)
def test_the_reading_says_when_a_mirror_may_not_show(names, flags, is_said):
    logs.write_long(f"time,tag,{logs.POSE}", lambda t, at, pose: [t, names[at], *pose])
    assert ("a mirror may not show" in livetrack("info", logs.PATH, *flags).stderr) == is_said
