"""A recording without a calibration is told the true cause, and the remedy works."""

import re
from pathlib import Path

import pytest

from livetrack import Device
from livetrack.body.humanoid import stature_of
from livetrack.formats.logs.options import LogOptions
from livetrack.formats.logs.tracker_csv import write_csv
from livetrack.formats.recordings import Recording
from livetrack.offline.calibrate import NoCalibration, calibration_in
from livetrack.tracking.roles import GAIT_RIG, LAYOUTS
from tests.support import copied, demo

PATH = Path("in.csv")


def save(roles, named=True, lift_m=0.0, part=slice(270, 480, 3)):
    frames = demo(roles)[1][part]
    frames = copied(frames, None if named else tuple(Device(each.serial) for each in frames[0].devices))
    for frame in frames:
        frame.samples["position"][:, 1] += lift_m
    write_csv(PATH, frames)


def calibrate(say=print, roles=None, **options):
    return calibration_in(Recording(PATH, roles or {}, log=LogOptions(**options)).frames(), PATH, say)


def refusal():
    with pytest.raises(NoCalibration) as caught:
        calibrate()
    return str(caught.value)


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("lift_m", [-1.62, -2.4, 1.0])
def test_a_floor_that_is_not_at_zero(named, lift_m):
    save(LAYOUTS[3], named, lift_m)
    message = refusal()
    assert "floor must be at y = 0" in message and "arms" not in message
    floor_m = float(re.search(r"--input-floor (\S+)", message)[1])
    assert floor_m == pytest.approx(lift_m, abs=0.1)
    assert stature_of(calibrate(floor=floor_m).body) == pytest.approx(1.75, abs=0.1)


def test_a_head_at_a_childs_height_is_pointed_out():
    save(LAYOUTS[3], lift_m=-0.5, part=slice(0, 1))
    said = []
    calibrate(said.append)
    assert re.search(r"1\.[12]\d m tall.*--height.*--input-floor", said[-1])


@pytest.mark.parametrize("roles", [("waist", "left_foot", "right_foot"), ("left_ankle", "right_ankle"), GAIT_RIG])
@pytest.mark.parametrize("named", [True, False])
def test_a_gait_rig_is_asked_to_stand_before_it_walks(roles, named):
    save(roles, named)
    message = refusal()
    assert "quiet standing" in message and "arms" not in message
    save(roles, named, part=slice(0, 600, 3))
    assert set(calibrate().roles.values()) == set(roles)


def test_too_few_devices_are_named_and_leaving_one_out_works():
    save(("head", "waist", "left_foot", "right_foot"), part=slice(0, 600, 3))
    message = refusal()
    assert "it has only" in message and "=prop" in message and "hold both arms" not in message
    assert len(calibrate(roles={"SIM-head": "prop"}).mounts) == 3
    save(("waist",))
    assert "it has only" in refusal()


@pytest.mark.parametrize("named", [True, False])
def test_roles_that_were_worked_out_are_shown(named):
    save(LAYOUTS[6], named, part=slice(0, 90, 3))
    said = []
    calibrate(said.append)
    assert bool(re.search("SIM-left_foot as left_foot.* --role", " ".join(said))) != named
