"""Lasting shifts of the space and offsets of one device: what is listed, and how well the body is mended."""

import json
import pickle
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from livetrack_drivers.playback import looped
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from livetrack import Pipeline
from livetrack.formats.logs.tracker_csv import write_csv
from livetrack.offline.faults import FaultList, list_faults
from livetrack.pipeline.pipeline import PerformerPipeline
from livetrack.tracking.frame import Frame, Status
from livetrack.tracking.roles import LAYOUTS
from testkit.shifts import displaced
from testkit.worn_rig import calibrate
from tests.scripted import run_scripted
from tests.support import (
    REAL_RECORDINGS,
    bvh_positions,
    copied,
    demo,
    livetrack,
    positions_of,
    real_recording,
    solve_all,
    with_noise,
)

HEADSET = [0, 1, 2]
LEFT_FOOT, WAIST = 3, 5
START_S = 4.0
LAST_S = 7.9667


@cache
def walk(layout):
    """The true calibration, eight seconds of the demo at 30 Hz, and their solve."""
    calibration, frames = demo(LAYOUTS[layout])
    frames = with_noise(frames[:720:3])
    return calibration, frames, solved(frames, calibration)[0]


def solved(frames, calibration):
    """The joints' positions, and the rows of the faults but for losses."""
    faults = FaultList()
    positions = []
    for result in map(PerformerPipeline(calibration).step, frames):
        faults.add(result)
        positions.append(result.solution.positions)
    return np.array(positions), [row for row in faults.rows(calibration) if row["fault"] != "lost"]


def last_error_m(positions, truth):
    return np.linalg.norm(positions - truth, axis=-1)[-45:].mean()


def summary(rows):
    return [(row["fault"], row["cause"], row["start_s"], row["end_s"]) for row in rows]


def lasting(fault, cause="", start_s=START_S, end_s=LAST_S, within_s=0.04):
    return (fault, cause, pytest.approx(start_s, abs=within_s), pytest.approx(end_s, abs=within_s))


MOVES = [((1.0, 0.0, 0.0), 0), ((0.0, 0.0, -0.15), 0), ((0.0, 0.3, 0.0), 0), ((0.3, 0.0, 0.2), 70), ((0, 0, 0), 180)]


@pytest.mark.parametrize(("by_m", "yaw_degrees"), MOVES)
@pytest.mark.parametrize(
    ("layout", "cause"),
    [(3, "space"), (6, "space"), (10, "space"), (5, "headset"), (6, "headset"), (10, "headset"), (6, "trackers")],
)
def test_a_shift_is_listed_once_to_the_end_and_never_reaches_the_body(layout, cause, by_m, yaw_degrees):
    calibration, frames, truth = walk(layout)
    slots = {"space": range(layout), "headset": HEADSET, "trackers": range(3, layout)}[cause]
    positions, rows = solved(displaced(frames, slots, START_S, by_m, yaw_degrees), calibration)
    assert summary(rows) == [lasting("shifted", cause)]
    assert last_error_m(positions, truth) < 0.03
    assert np.linalg.norm(np.diff(positions - truth, axis=0), axis=-1).mean(axis=1).max() < 0.03


@pytest.mark.parametrize("slots", [HEADSET, range(6)])
def test_a_shift_ends_when_it_is_undone_and_leaves_nothing_behind(slots):
    calibration, frames, truth = walk(6)
    positions, rows = solved(displaced(frames, slots, START_S, (0.5, 0.0, 0.0), 40, end_s=6.0), calibration)
    assert summary(rows) == [lasting("shifted", rows[0]["cause"], end_s=6.0)]
    assert last_error_m(positions, truth) < 0.003


@pytest.mark.parametrize(("lost_s", "yaw_degrees"), [(0.2, 0), (0.5, 0), (1.2, 0), (0.5, 90)])
@pytest.mark.parametrize(("layout", "most_m"), [(5, 0.12), (6, 0.05), (10, 0.03)])
def test_a_headset_that_is_recentred_during_a_loss_is_mended_by_the_body(layout, most_m, lost_s, yaw_degrees):
    calibration, frames, truth = walk(layout)
    positions, rows = solved(displaced(frames, HEADSET, START_S, (0.6, 0, 0), yaw_degrees, lost_s=lost_s), calibration)
    assert summary(rows) == [lasting("shifted", "headset")]
    assert last_error_m(positions, truth) < most_m


@pytest.mark.parametrize("layout", [3, 6])
def test_a_space_that_shifts_during_a_loss_is_a_cut_unless_a_runner_could_have_done_it(layout):
    calibration, frames, truth = walk(layout)
    positions, rows = solved(displaced(frames, range(layout), START_S, (1.0, 0, 0), lost_s=0.15), calibration)
    assert summary(rows) == [lasting("cut", end_s=START_S)]
    assert last_error_m(positions - (1.0, 0, 0), truth) < 0.03
    assert solved(displaced(frames, range(layout), START_S, (0.4, 0, 0), lost_s=0.25), calibration)[1] == []


@pytest.mark.parametrize("lost_s", [0.2, 1.2])
def test_trackers_that_shift_during_their_own_loss_are_the_ones_to_be_moved(lost_s):
    calibration, frames, truth = walk(6)
    positions, rows = solved(displaced(frames, range(3, 6), START_S, (0.5, 0, 0), lost_s=lost_s), calibration)
    assert summary(rows) == [lasting("shifted", "trackers")]
    assert "as far as the body shows" in rows[0]["note"]
    assert last_error_m(positions, truth) < 0.06


def test_a_headset_that_leaps_without_its_controllers_is_listed_from_then():
    calibration, frames, _ = walk(6)
    rows = solved(displaced(frames, [0], 2.0, (0.45, 0, 0)), calibration)[1]
    assert (rows[0]["role"], rows[0]["fault"], rows[0]["start_s"]) == ("head", "jumped", 2.0)


def test_a_leap_that_overshoots_over_several_samples_is_one_shift():
    calibration, frames = demo()
    frames = with_noise(frames[:540])
    truth = solved(frames, calibration)[0]
    spread = list(frames)
    for step, share in enumerate([0.07, 0.75, 2.2, 1.4, 1.0]):
        spread[360 + step :] = displaced(frames[360 + step :], HEADSET, 0.0, (0.3 * share, 0, 0), 15 * share)
    positions, rows = solved(spread, calibration)
    assert summary(rows) == [lasting("shifted", "headset", end_s=5.99)]
    assert last_error_m(positions, truth) < 0.03


def test_a_gap_in_a_sprint_is_no_shift():
    calibration, frames, _ = walk(6)
    first = frames[0]
    times = [k / 60 for k in range(120) if not 60 <= k < 75]
    travels = [(0.0, 0.0, 6.0 * max(time - 1.0, 0.0) ** 2) for time in times]
    frames = [
        Frame.from_poses(time, first.devices, np.add(first.positions, travel), first.rotations)
        for time, travel in zip(times, travels, strict=True)
    ]
    assert [row["fault"] for row in solved(with_noise(frames), calibration)[1]] == ["no samples"]


def test_a_kept_shift_is_followed_and_still_listed():
    calibration, frames, truth = walk(6)
    frames = displaced(frames, range(6), START_S, (3.0, 0, 0))
    assert (
        last_error_m(positions_of(map(Pipeline(calibration, keep_shifts=True).step, frames)) - (3, 0, 0), truth) < 0.01
    )
    write_csv(Path("teleport.csv"), frames)
    assert "--filter keep_shifts" in livetrack("solve", "teleport.csv", "-o", "undone.bvh").stderr
    said = livetrack("solve", "teleport.csv", "-o", "kept.bvh", "--filter", "keep_shifts").stderr
    assert "From 4.0 to 8.0 s: The whole tracking space has shifted" in said and "undone" not in said
    assert_allclose((bvh_positions("kept.bvh") - bvh_positions("undone.bvh"))[-1, 0], (3, 0, 0), atol=0.02)


@pytest.mark.parametrize("shift_m", [0.0, 0.5])
def test_a_looped_replay_does_not_drift(shift_m):
    calibration, frames, _ = walk(6)
    first = frames[0]
    lap = [
        Frame.from_poses(k / 30, first.devices, np.add(first.positions, (0, 0, k / 30)), first.rotations)
        for k in range(45)
    ]
    lap = displaced(lap, range(6), 0.8, (shift_m, 0, 0))
    hips = positions_of(map(Pipeline(calibration).step, islice(looped(lambda: lap), 45 * 4)))[:, 0]
    assert_allclose(hips[-1], hips[44], atol=0.02)


@pytest.mark.parametrize(("slots", "by_m"), [(range(6), (0, 0.4, 0)), (range(6), (1, 0, 0)), (HEADSET, (0, 0.3, 0))])
@pytest.mark.parametrize("name", ["log.csv", "take.mcap"])
def test_a_space_that_is_put_right_before_the_pose_stays_so(name, slots, by_m):
    _, frames, _ = walk(6)
    walking_back = [frame.shifted(5.0 - 2 * frame.time) for frame in frames[150::-1]]
    frames = walking_back + [frame.shifted(5.0 + 1 / 30) for frame in frames[:90]]
    frames = displaced(frames, slots, 0.0, by_m, end_s=1.0)
    live = solve_all(frames)[-1].positions
    if name == "log.csv":
        write_csv(Path(name), frames)
    else:
        run_scripted(frames, record=Path("take"))
    livetrack("solve", name, "-o", "out.bvh")
    assert_allclose(bvh_positions("out.bvh")[-1, 0], live[0], atol=0.01)
    rows = json.loads(livetrack("faults", name, "--json").stdout)["faults"]
    if slots == HEADSET:  # it takes the body a second or two to show that the leap was for the better
        assert rows and max(row["end_s"] for row in rows) < 3.0
    else:
        assert summary(rows) == [lasting("shifted", "space", 0.0, 1.0)]


@pytest.mark.parametrize(("first", "late", "cause"), [([0], [1, 2], "headset"), (HEADSET, [3, 4, 5], "space")])
def test_devices_may_leap_a_frame_apart(first, late, cause):
    calibration, frames, truth = walk(6)
    frames = displaced(displaced(frames, first, START_S, (0.6, 0, 0)), late, START_S + 0.02, (0.6, 0, 0))
    positions, rows = solved(frames, calibration)
    assert summary(rows) == [lasting("shifted", cause)]
    assert last_error_m(positions, truth) < 0.02


def test_a_headset_that_disagrees_from_the_start_is_mended_until_it_is_lined_up():
    calibration, frames, truth = walk(6)
    positions, rows = solved(displaced(frames, HEADSET, 0.0, (0.5, 0, 0), end_s=START_S), calibration)
    assert summary(rows) == [lasting("shifted", "headset", 0.0, START_S)]
    assert np.linalg.norm(positions - truth, axis=-1)[60:110].mean() < 0.03
    assert last_error_m(positions, truth) < 0.003


def test_lining_up_a_small_disagreement_is_not_undone():
    calibration, frames, truth = walk(6)
    positions, rows = solved(displaced(frames, HEADSET, 0.0, (0.15, 0, 0), end_s=START_S), calibration)
    assert last_error_m(positions, truth) < 0.003
    assert all(row["end_s"] < START_S + 2.0 for row in rows if row["fault"] == "shifted")


def test_the_way_back_to_the_headsets_space_is_given():
    calibration, frames, _ = walk(6)
    frames = displaced(frames[:150], HEADSET, START_S, (0.5, 0, 0), 60)
    *_, last = map(PerformerPipeline(calibration).step, frames)
    pose = last.headset_from_mended
    head = Rotation.from_quat(pose[3:]).apply(last.frame.positions[0]) + pose[:3]
    assert_allclose(head, frames[-1].positions[0], atol=1e-5)


def test_a_run_that_starts_from_rest_in_one_frame_is_no_shift():
    calibration, frames, _ = walk(6)
    still = [Frame.from_poses(k / 30, frames[0].devices, frames[0].positions, frames[0].rotations) for k in range(60)]
    for index, frame in enumerate(still[30:]):
        frame.samples["position"][:, 2] += 0.15 * (index + 1)
    assert solved(with_noise(still), calibration)[1] == []


def test_a_leap_that_is_no_shift_is_listed_as_a_cut():
    calibration, frames, _ = walk(6)
    frames = copied(frames[:150])
    for frame in frames[120:]:
        frame.samples["position"] += np.arange(1, 7)[:, None] * (0.1, 0.0, 0.0) + (0.0, 0.0, 2.0)
    assert summary(solved(frames, calibration)[1]) == [lasting("cut", end_s=START_S)]


@pytest.mark.parametrize(
    ("layout", "slot", "by_m"),
    [
        (6, WAIST, (0.12, 0.0, 0.0)),
        (6, WAIST, (0.0, 0.0, -0.3)),
        (6, LEFT_FOOT, (0.3, 0.0, 0.0)),
        (6, LEFT_FOOT, (0.0, 0.12, 0.0)),
        (5, LEFT_FOOT, (0.3, 0.0, 0.0)),
        (10, 6, (0.0, 0.0, 0.1)),
        (10, 8, (0.15, 0.0, 0.0)),
    ],
)
def test_a_tracker_that_comes_back_with_a_lasting_offset_is_listed(layout, slot, by_m):
    calibration, frames, _ = walk(layout)
    rows = solved(displaced(frames, [slot], START_S, by_m, lost_s=0.5), calibration)[1]
    offsets = [row for row in rows if row["fault"] not in ("misfit", "slipped")]
    assert summary(offsets) == [lasting("offset")]
    assert offsets[0]["role"] == LAYOUTS[layout][slot]
    told_cm = float(offsets[0]["note"].split("about ")[1].split()[0])
    assert told_cm == pytest.approx(100 * np.linalg.norm(by_m), rel=0.4)


def test_a_foot_that_leaps_unturned_while_the_body_stays_is_listed():
    calibration, frames, _ = walk(6)
    rows = solved(displaced(frames, [LEFT_FOOT], START_S, (0.15, 0, 0), lost_s=0.3), calibration)[1]
    assert [(row["fault"], row["role"]) for row in rows] == [("offset", "left_foot")]


def test_an_offset_ends_when_the_tracker_is_back_in_its_place():
    calibration, frames, _ = walk(6)
    rows = solved(displaced(frames, [WAIST], 2.0, (0.15, 0, 0), end_s=5.0, lost_s=0.5), calibration)[1]
    assert summary(rows) == [lasting("offset", start_s=2.0, end_s=5.0, within_s=0.2)]


@pytest.mark.parametrize("slots", [*([slot] for slot in range(6)), HEADSET, range(6)])
@pytest.mark.parametrize("lost_s", [0.2, 1.0])
def test_devices_that_come_back_where_they_are_were_only_lost(slots, lost_s):
    calibration, frames, _ = walk(6)
    assert solved(displaced(frames, slots, START_S, (0, 0, 0), lost_s=lost_s), calibration)[1] == []


def test_faults_are_in_the_takes_own_time():
    calibration, frames, _ = walk(6)
    frames = displaced(frames, HEADSET, START_S, (0.5, 0, 0))
    frames[30].samples["status"][LEFT_FOOT] = Status.LOST
    rows = list_faults([frame.shifted(58.0) for frame in frames], calibration)
    assert summary(rows) == [lasting("lost", start_s=1.0, end_s=1.0), lasting("shifted", "headset")]


@pytest.mark.slow
@pytest.mark.parametrize("name", REAL_RECORDINGS)
def test_real_recordings_have_no_shift_offset_or_cut(name):
    frames = real_recording(name)
    assert {row["fault"] for row in list_faults(frames, calibrate(frames))} <= {"jumped", "frozen"}


def test_a_calibration_that_was_pickled_for_another_process_brings_no_shift():
    calibration, frames, _ = walk(6)
    assert solved(frames[:10], pickle.loads(pickle.dumps(calibration)))[1] == []
