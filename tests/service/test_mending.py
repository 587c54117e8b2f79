"""What a user is told of a misfit or of a missing tracker, and that each remedy works when it is followed."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from livetrack import load_calibration
from livetrack.formats.documents.calibration_json import save_calibration
from livetrack.formats.documents.remembered_calibrations import Remembered, last_for, remember
from livetrack.formats.logs.tracker_csv import write_csv
from livetrack.geometry.rotations import from_rotation_vector
from livetrack.monitor.headlines import Headline, main_headline
from livetrack.monitor.scene import Scene
from livetrack.offline.faults import list_faults
from livetrack.outputs.native import status_message
from livetrack.simulation.trackers import track
from livetrack.tracking.frame import Device, Status
from livetrack.tracking.roles import LAYOUTS
from testkit.mishaps import resized, shifted, swapped
from tests.scripted import run_scripted
from tests.standin import runtime
from tests.support import (
    bvh_positions,
    copied,
    decode,
    demo,
    demo_motion,
    held_pose,
    livetrack,
    positions_of,
    solve_all,
)

LEFT_FOOT = LAYOUTS[6].index("left_foot")
FEET = "SIM-left_foot (left_foot) and SIM-right_foot (right_foot)"


def worn_as(mounts, motion=None):
    """The demo's first seven seconds, on these mounts, from devices that still claim their usual roles."""
    frames = track(motion or demo_motion().part(slice(630)), mounts)
    return [frame.with_samples(frame.samples, demo()[1][0].devices) for frame in frames]


def with_swapped_feet():
    """Yesterday's calibration, whose feet's trackers are turned differently, and today's frames."""
    usual = demo()[0]
    mounts = list(usual.mounts)
    mounts[LEFT_FOOT] = replace(mounts[LEFT_FOOT], rotation=from_rotation_vector((0.0, 1.0, 0.0)))
    return replace(usual, mounts=tuple(mounts)), worn_as(
        swapped(mounts, "left_foot", "right_foot", keeps_rotation=True)
    )


def error_m(positions, frames):
    """The mean distance of joints from the demo's own, which are at 90 a second."""
    return np.linalg.norm(positions - demo_motion().world_poses()[0][frames], axis=-1).mean()


def banner(tick):
    scene = Scene("here", 0.0, 0.0)
    ((address, values),) = decode([status_message(tick)])
    scene.hear(address, values, 0.0)
    return main_headline(scene)


def test_live_a_swap_is_heard_and_shown_until_one_command_mends_it():
    calibration, frames = with_swapped_feet()
    commands = (0.2, "swap"), (3.0, "swap")
    said, played, ticks = run_scripted(frames, *commands, calibration_in_force=calibration, record=Path("a"))
    assert "No swap has been found" in said
    assert said.count("MISFIT") == played.count("misfit") == 1
    assert f"MISFIT: {FEET} seem to be swapped. Press S or send swap" in said
    assert banner(ticks[260]) == Headline("MISFIT: left foot and right foot swapped. Press S", "alarm")
    assert banner(ticks[-1]).level == "well"
    assert error_m(positions_of(tick.lead.step.solution for tick in ticks[150:260]), slice(150, 260)) > 0.05
    assert error_m(positions_of(tick.lead.step.solution for tick in ticks[300:]), slice(300, 630)) < 0.02
    assert load_calibration("a.mcap").roles["SIM-left_foot"] == "left_foot"
    assert load_calibration("a-002.mcap").roles["SIM-left_foot"] == "right_foot"


@pytest.mark.parametrize("cause", ["turned", "someone else"])
def test_live_calibrating_again_ends_a_misfit(cause):
    usual = demo()[0]
    mounts = shifted(usual.mounts, "waist", turn_deg=(0, 120, 0)) if cause == "turned" else usual.mounts
    calibration = usual if cause == "turned" else resized(usual, 0.8)
    frames = worn_as(mounts, held_pose(seconds=7))
    said, played, ticks = run_scripted(frames, (3.0, "calibrate"), calibration_in_force=calibration)
    assert re.search(f"MISFIT: .*{cause}.*ress C or send calibrate", said)
    assert banner(ticks[260]).text.endswith(f"{cause}. Press C")
    assert played.count("misfit") == 1 and "seems to have slipped" not in said
    assert ticks[-1].lead.step.calibration is not calibration and not ticks[-1].misfit


def test_live_a_strap_that_is_put_back_ends_its_misfit():
    usual = demo()[0]
    frames = worn_as(shifted(usual.mounts, "waist", turn_deg=(0, 90, 0)))[:270] + demo()[1][270:630]
    said, _, ticks = run_scripted(frames, calibration_in_force=usual)
    assert said.count("The misfit (waist turned) has ended.") == 1 and not ticks[-1].misfit


def test_offline_the_flags_that_are_offered_mend_a_swap():
    calibration, frames = with_swapped_feet()
    save_calibration(calibration, "yesterday.json")
    write_csv(Path("today.csv"), frames)
    given = "today.csv", "--calibration", "yesterday.json"
    (row,) = json.loads(livetrack("faults", *given, "--json").stdout)["faults"]
    assert (row["fault"], row["cause"], row["start_s"]) == ("misfit", "swapped", 0.0)
    assert row["end_s"] == pytest.approx(frames[-1].time, abs=0.001)

    run = livetrack("solve", *given, "-o", "wrong.bvh", "--fps", 90)
    (flags,) = re.findall(r"MISFIT from 0.0 to 7.0 s: .* pass (--role .*)", run.stdout + run.stderr)
    run = livetrack("solve", *given, "-o", "right.bvh", "--fps", 90, *flags.split())
    assert "MISFIT" not in run.stdout + run.stderr and "despite" not in run.stdout + run.stderr
    assert (
        error_m(bvh_positions("right.bvh"), slice(630)) < 0.02 < 0.05 < error_m(bvh_positions("wrong.bvh"), slice(630))
    )
    assert livetrack("faults", *given, *flags.split()).stdout.endswith("No faults.\n")


def test_offline_a_swap_in_part_of_a_recording_needs_a_second_solve():
    calibration, frames = demo()
    frames = copied(frames[:900])
    feet = [LAYOUTS[6].index(role) for role in ("left_foot", "right_foot")]
    for frame in frames[450:]:
        frame.samples[feet] = frame.samples[feet[::-1]]
    (row,) = [row for row in list_faults(frames, calibration) if row["fault"] == "misfit"]
    assert "a second solve" in row["note"] and "--role SIM-left_foot=right_foot" in row["note"]


def test_offline_roles_that_the_movement_contradicts_leave_a_sound_calibration_alone(demo_csv):
    save_calibration(demo()[0], "me.json")
    roles = "--role", "SIM-left_foot=right_foot", "--role", "SIM-right_foot=left_foot"
    run = livetrack("solve", demo_csv, "--calibration", "me.json", "-o", "a.bvh", "--fps", 90, *roles)
    assert "despite --role" in run.stdout + run.stderr
    assert error_m(bvh_positions("a.bvh"), slice(361)) < 0.02


def test_offline_recalibrating_mends_a_take_that_has_someone_elses_calibration():
    run_scripted(demo()[1][:630], calibration_in_force=resized(demo()[0], 0.8), record=Path("a"))
    assert re.search("misfit +someone else.*pass --recalibrate", livetrack("faults", "a.mcap").stdout)
    assert livetrack("faults", "a.mcap", "--recalibrate").stdout.endswith("No faults.\n")


def remembered(roles):
    return Remembered(demo(tuple(roles))[0], None)


def test_the_last_calibration_is_the_newest_with_most_of_the_devices_though_a_few_are_missing():
    six, five, three, ten = (remembered(LAYOUTS[count]) for count in (6, 5, 3, 10))
    devices = demo()[1][0].devices
    assert last_for(devices[:5], [three, six, five]) is six
    assert last_for(devices[:5], [five, six]) is five
    assert last_for(devices, [ten, five, six]) is six
    assert last_for((*devices[:3], Device("another"), Device("rig")), [six, ten]) is None


def test_the_last_calibration_is_used_with_a_tracker_switched_off(steamvr):
    remember(demo()[0])
    frames = demo()[1][270:520]
    steamvr(*runtime.script_of([frame.with_samples(frame.samples[:5], frame.devices[:5]) for frame in frames]))
    said = livetrack("run", *runtime.ONCE, "--last-calibration", "--record", "a", "--no-sounds", "--rate", 60).stdout
    assert "Using the calibration from" in said and "SIM-waist (waist) is in the calibration but" in said
    assert len(bvh_positions("a.bvh")) > 30


@pytest.mark.parametrize(("role", "is_listed"), [("left_foot", False), ("waist", True)])
def test_a_missing_tracker_is_named_and_then_taken_in_without_a_pop(role, is_listed):
    calibration, whole = demo()[0], demo()[1][:630]
    slot = LAYOUTS[6].index(role)
    others = [at for at in range(6) if at != slot]
    fewer = tuple(whole[0].devices[at] for at in others)
    flat = copied(whole[:400])
    for frame in flat:
        frame.samples["status"][slot] = Status.DISCONNECTED
    frames = flat if is_listed else [frame.with_samples(frame.samples[others], fewer) for frame in flat]
    said, played, ticks = run_scripted(
        frames + whole[400:], speed=2.5, calibration_in_force=calibration, record=Path("a")
    )
    assert re.search(rf"SIM-{role} \({role}\) is in the calibration but has not been .*Solving without it", said)
    assert said.count(f"SIM-{role} ({role}) is tracked now") == 1 and "misfit" not in played
    errors = positions_of(tick.lead.step.solution for tick in ticks) - positions_of(solve_all(whole, calibration))
    assert np.linalg.norm(np.diff(errors[398:], axis=0), axis=-1).max() < 0.04
    assert np.linalg.norm(errors[-20:], axis=-1).max() < 0.02
    assert len(bvh_positions("a.bvh")) == pytest.approx(420, abs=2)
