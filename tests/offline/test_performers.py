"""Recordings of several performers, through the commands that read them."""

import csv
import json
from dataclasses import replace
from datetime import datetime
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from livetrack.animation.performance import Performance
from livetrack.calibration.cast import CastMember
from livetrack.formats.bvh.reader import read_bvh
from livetrack.formats.bvh.writer import write_bvh
from livetrack.formats.logs.tracker_csv import write_csv
from livetrack.formats.recordings import Recording, load_calibration
from livetrack.formats.take.writer import TakeWriter
from livetrack.offline.route import Route
from livetrack.offline.solve import SolveOptions
from livetrack.simulation.demo import perform
from livetrack.simulation.layouts import PRESETS
from livetrack.simulation.troupe import troupe_frames
from livetrack.tracking.frame import Device, Frame
from livetrack.tracking.grips import WAND, hand_from_controller
from livetrack.tracking.selection import DeviceChoice
from tests.support import livetrack, shared

RATE_HZ = 30.0
WRISTS = ("LeftHand", "RightHand")
FIRST = {tracker.serial for tracker in PRESETS["6"].trackers}
SECOND = {f"{serial}-2" for serial in FIRST}


@cache
def pair():
    """Two of the demo's performers, in the T-pose and for a few steps, with fingers and faces."""
    return troupe_frames(PRESETS["6"], 2, has_details=True, rate_hz=RATE_HZ)[:80]


def unnamed(frames):
    devices = tuple(Device(device.serial) for device in frames[0].devices)
    return [Frame(frame.time, devices, frame.samples) for frame in frames]


def write_rows(path, rows):
    with Path(path).open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def write_take(path, frames, performers=(), calibration=None):
    writer = TakeWriter(Path(path), "test", datetime.now().astimezone(), performers=performers)
    if calibration:
        writer.add_calibration(calibration)
    for frame in frames:
        writer.add_frame(frame)
    writer.close()


def cast():
    return [CastMember("Anna", tuple(FIRST)), CastMember("Ben", tuple(SECOND))]


def assert_same_file(one, other):
    assert Path(one).read_bytes() == Path(other).read_bytes()


@pytest.fixture
def both_csv():
    write_csv(Path("both.csv"), unnamed(pair()))
    return "both.csv"


@pytest.fixture
def uneven_csv():
    """The second performer's devices are sampled at other times than the first's, begin later and lack the head."""
    write_csv(Path("even.csv"), unnamed(pair()))
    header, *rows = csv.reader(Path("even.csv").read_text().splitlines())
    first = [row for row in rows if row[1] in FIRST]
    second = [[f"{float(row[0]) + 0.111:.6f}", *row[1:]] for row in rows if row[1] in SECOND - {"SIM-head-2"}]
    write_rows("first.csv", [header, *first])
    write_rows("second.csv", [header, *second])
    write_rows("both.csv", [header, *sorted(first + second, key=lambda row: float(row[0]))])
    return "both.csv"


@pytest.mark.parametrize("flags", [(), pytest.param(("--refine",), marks=pytest.mark.slow)])
def test_each_performer_of_a_log_is_solved_exactly_as_alone(uneven_csv, flags):
    said = livetrack("solve", uneven_csv, "-o", "both.bvh", "--performers", 2, *flags).stderr
    for number, name in enumerate(["first", "second"], 1):
        livetrack("solve", f"{name}.csv", "-o", f"{name}.bvh", *flags)
        assert_same_file(f"both.{number}.bvh", f"{name}.bvh")
    assert "both.2.bvh begins 0.111 s into the log. --line-up" in said
    assert not Path("both.bvh").exists()


def test_line_up_starts_both_at_the_logs_first_sample_as_their_one_performance_does(uneven_csv):
    livetrack("solve", uneven_csv, "-o", "both.bvh", "--performers", 2, "--line-up")
    second = read_bvh(Path("both.2.bvh")).motion
    assert len(second) == round(60 * (79 / RATE_HZ + 0.111)) + 1
    performance = Route(SolveOptions(60.0), print, performer_count=2).performance(Recording(Path(uneven_csv)))
    assert [(actor.name, len(actor.motion)) for actor in performance.actors] == [("1", len(second)), ("2", len(second))]
    hips_cm = 100 * performance.actors[1].motion.translations[:, 0]
    np.testing.assert_allclose(hips_cm, second.translations[:, 0], atol=0.01)


def test_a_take_of_several_needs_no_flag_and_each_is_solved_as_alone_with_their_own_fingers():
    write_take("both.mcap", pair(), cast())
    second = [
        replace(frame, channels={key: each for key, each in frame.channels.items() if each.device in SECOND})
        for frame in map(DeviceChoice(SECOND), pair())
    ]
    write_take("ben.mcap", second)
    livetrack("solve", "both.mcap", "-o", "both.bvh")
    livetrack("solve", "ben.mcap", "-o", "alone.bvh")
    livetrack("solve", "both.mcap", "-o", "picked.bvh", "--performer", "ben")
    assert_same_file("both.Ben.bvh", "alone.bvh")
    assert_same_file("picked.bvh", "alone.bvh")
    assert "LeftIndexProximal" in Path("both.Anna.bvh").read_text()


@pytest.mark.parametrize("has_roles", [False, True])
def test_two_people_without_the_flag_are_refused_with_the_flag(has_roles):
    write_csv(Path("both.csv"), pair() if has_roles else unnamed(pair()))
    assert "Pass --performers 2" in livetrack("solve", "both.csv", "-o", "out.bvh", code=2).stderr
    assert not list(Path().glob("*.bvh"))


@pytest.mark.parametrize("clips", [("18_01", "19_01"), ("20_11", "21_11")], ids=["handshake", "high five"])
def test_two_people_who_touch_are_sorted_without_a_false_doubt_and_their_wrists_meet_as_they_did(clips):
    first, second = (shared(f"data/performance/pairs/{name}.bvh") for name in clips)
    # A pose is read as real hands hold wands. The presets have their controllers 5 cm nearer to the wrist.
    offsets_m = {role: hand_from_controller(WAND, role)[:3].tolist() for role in ("left_hand", "right_hand")}
    wands = [f'[[tracker]]\nrole = "{role}"\noffset_m = {offset_m}' for role, offset_m in offsets_m.items()]
    Path("rig.toml").write_text("\n".join(["base = 6", *wands]))
    livetrack("simulate", first, "--partner", second, "--layout", "rig.toml", "-o", "named.csv", "--truth", "true.bvh")
    write_csv(Path("both.csv"), unnamed(list(Recording(Path("named.csv")).frames())))
    said = livetrack("solve", "both.csv", "-o", "solved.bvh", "--performers", 2, "--fps", 24).stderr
    assert "--input-axes" not in said
    assert f"Performer 1 has {', '.join(sorted(FIRST))}. Performer 2 has {', '.join(sorted(SECOND))}." in said
    livetrack("solve", "both.csv", "-o", "known.bvh", "--calibration", "named.csv.calibration.json", "--fps", 24)

    def gaps_cm(stem):
        motions = (read_bvh(Path(f"{stem}.{number}.bvh")).motion for number in (1, 2))
        ours, theirs = (each.world_poses()[0][:, [each.skeleton.names.index(n) for n in WRISTS]] for each in motions)
        return np.linalg.norm(ours[:, :, None] - theirs[:, None], axis=-1).min(axis=(1, 2))

    contact = gaps_cm("true").argmin()
    assert gaps_cm("known")[contact] == pytest.approx(gaps_cm("true")[contact], abs=0.5)
    assert gaps_cm("solved")[contact] == pytest.approx(gaps_cm("true")[contact], abs=4.0)


def test_a_take_that_calibrated_one_of_two_people_says_so_and_can_be_sorted_afterwards():
    write_csv(Path("first.csv"), map(DeviceChoice(FIRST), pair()))
    livetrack("calibrate", "first.csv", "-o", "first.json", "--no-fit")
    write_take("both.mcap", pair(), calibration=load_calibration("first.json"))
    assert "with --performers N" in livetrack("solve", "both.mcap", "-o", "one.bvh").stderr
    livetrack("solve", "both.mcap", "-o", "both.bvh", "--performers", 2)
    assert sorted(path.name for path in Path().glob("both.*.bvh")) == ["both.1.bvh", "both.2.bvh"]


def test_a_prop_is_in_the_performance_of_several_and_a_spare_device_is_named():
    devices = (*unnamed(pair())[0].devices, Device("sword", "prop"), Device("spare"))
    frames = [
        Frame.from_poses(
            frame.time,
            devices,
            [*frame.positions, (2.0, 1.0, frame.time), (3.0, 0.03, 3.0)],
            [*frame.rotations, (0, 0, 0, 1), (0, 0, 0, 1)],
        )
        for frame in pair()
    ]
    write_csv(Path("both.csv"), frames)
    said = []
    performance = Route(SolveOptions(RATE_HZ), said.append, performer_count=2).performance(Recording(Path("both.csv")))
    np.testing.assert_allclose(performance.props["sword"][:, 2], np.arange(80) / RATE_HZ, atol=1e-5)
    assert any(line.startswith("Nobody has spare.") for line in said)


def test_each_performer_may_be_given_the_same_role_but_only_once(both_csv):
    roles = ["--role", "SIM-waist=waist", "--role", "SIM-waist-2=waist"]
    livetrack("calibrate", both_csv, "-o", "cal.json", "--performers", 2, "--no-fit", *roles)
    assert "repeats a device or a role" in livetrack("solve", both_csv, "-o", "out.bvh", *roles, code=2).stderr


def test_too_many_performers_are_refused_with_those_who_were_found(both_csv):
    said = livetrack("solve", both_csv, "-o", "out.bvh", "--performers", 3, code=2).stderr
    assert "Only 2 of 3 performers" in said
    assert "Check the number of performers" in said


def test_a_performers_file_is_not_replaced_and_the_plain_name_is_not_in_the_way(both_csv):
    Path("out.bvh").write_text("mine")
    Path("out.2.bvh").write_text("mine")
    assert "out.2.bvh already exists" in livetrack("solve", both_csv, "-o", "out.bvh", "--performers", 2, code=2).stderr
    assert (Path("out.2.bvh").read_text(), Path("out.1.bvh").exists()) == ("mine", False)


def test_calibrate_writes_a_file_for_each_which_solve_finds_by_their_common_name(both_csv):
    livetrack("calibrate", both_csv, "-o", "cal.json", "--performers", 2, "--no-fit")
    assert [set(load_calibration(f"cal.{number}.json").roles) for number in (1, 2)] == [FIRST, SECOND]
    write_csv(Path("later.csv"), unnamed(pair()[60:]))
    livetrack("solve", "later.csv", "-o", "later.bvh", "--calibration", "cal.json")
    write_csv(Path("alone.csv"), map(DeviceChoice(SECOND), unnamed(pair()[60:])))
    livetrack("solve", "alone.csv", "-o", "alone.bvh", "--calibration", "cal.2.json")
    assert_same_file("later.2.bvh", "alone.bvh")


def test_a_height_needs_the_name_of_whose_it_is():
    write_take("both.mcap", pair(), cast())
    said = livetrack("solve", "both.mcap", "-o", "out.bvh", "--height", 1.6, code=2).stderr
    assert "Anna and Ben. Say whose it is with --performer NAME" in said
    livetrack("solve", "both.mcap", "-o", "out.bvh", "--height", 1.6, "--performer", "Ben")
    assert "Name one, with --performer NAME" in livetrack("compare", "both.mcap", "--twin", code=2).stderr


def test_faults_say_whose_they_are_in_the_logs_own_time(uneven_csv):
    header, *rows = csv.reader(Path(uneven_csv).read_text().splitlines())
    for row in rows:
        if row[1] == "SIM-waist-2" and 2.0 < float(row[0]) < 2.4:
            row[-1] = "0"
    write_rows(uneven_csv, [header, *rows])
    (fault,) = json.loads(livetrack("faults", uneven_csv, "--performers", 2, "--json").stdout)["faults"]
    assert (fault["performer"], fault["device"], fault["role"]) == ("2", "SIM-waist-2", "waist")
    assert (fault["start_s"], fault["end_s"]) == pytest.approx((2.0, 2.4), abs=0.04)


def test_curves_writes_a_table_for_each():
    write_take("both.mcap", pair(), cast())
    livetrack("curves", "both.mcap", "-o", "angles.csv")
    assert sorted(path.name for path in Path().glob("*.csv")) == ["angles.Anna.csv", "angles.Ben.csv"]


def test_info_lists_the_performers_and_whose_each_channel_is():
    write_take("both.mcap", pair(), cast())
    info = json.loads(livetrack("info", "both.mcap", "--json").stdout)
    assert [(each["name"], set(each["devices"].split())) for each in info["performers"]] == [
        ("Anna", FIRST),
        ("Ben", SECOND),
    ]
    bens = [each for each in info["channels"] if each["performer"] == "Ben"]
    assert all(each["source"].startswith("demo 2") for each in bens)
    assert [sum(each[part] for each in bens) for part in ("fingers", "eyes")] == [30, 2]
    assert sum(each["expressions"] for each in bens) > 0


def test_a_simulated_partner_has_their_own_layout_calibration_and_truth():
    for name, stature_m, x_m in [("a.bvh", 1.7, 0.0), ("b.bvh", 1.55, 2.0)]:
        motion = perform(RATE_HZ, stature_m).part(slice(60, 70 + round(10 * x_m)))
        motion.translations[:, 0, 0] += x_m
        write_bvh(Path(name), Performance.of(motion))
    livetrack(
        "simulate", "a.bvh", "--partner", "b.bvh", "--partner-layout", 10, "-o", "both.mcap", "--truth", "true.bvh"
    )
    performers = Recording(Path("both.mcap")).provenance.performers
    assert [len(member.calibration.mounts) for member in performers] == [6, 10]
    livetrack("solve", "both.mcap", "-o", "solved.bvh", "--fps", RATE_HZ)
    for name in "12":
        solved_cm, true_cm = (
            read_bvh(Path(f"{stem}.{name}.bvh")).motion.world_poses()[0] for stem in ("solved", "true")
        )
        assert np.linalg.norm(solved_cm - true_cm, axis=-1).mean() < 3.0
