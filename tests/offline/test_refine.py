import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from livetrack import load_calibration
from livetrack.animation.hindsight import smooth
from livetrack.formats.bvh.reader import read_bvh
from livetrack.formats.logs.tracker_csv import write_csv
from livetrack.offline.solver_plugins import Refine
from livetrack.tracking.roles import LAYOUTS
from testkit.worn_rig import worn_frames
from tests.support import (
    bvh_positions,
    copied,
    demo,
    demo_motion,
    livetrack,
    positions_of,
    running,
    solve_all,
    with_noise,
)


def errors(positions, frames=slice(None)):
    return np.linalg.norm(positions - demo_motion().world_poses()[0][: len(positions)], axis=-1)[frames]


def test_smoothing_has_no_lag_and_keeps_peaks():
    times = np.arange(300) / 100
    wave = np.sin(6 * times)
    smoothed = smooth(wave + np.random.default_rng(0).normal(0, 0.05, 300), 0.01, 0.05)
    assert abs(smoothed - wave)[10:-10].max() < 0.06


@pytest.mark.parametrize("layout", [3, 6, 10])
def test_it_is_no_worse_than_live_on_clean_data(layout):
    calibration, frames = demo(LAYOUTS[layout])
    live, refined = (
        positions_of(solve_all(frames, calibration)),
        Refine().solve(frames, calibration, 90).world_poses()[0],
    )
    assert errors(refined).mean() <= errors(live).mean()


def test_gaps_are_filled_from_both_sides():
    calibration, frames = demo()[0], copied(demo()[1][:700])
    for slot, start in ((3, 280), (1, 380), (4, 500)):
        for frame in frames[start : start + 30]:
            frame.samples["status"][slot] = 1
    live, refined = (
        positions_of(solve_all(frames, calibration)),
        Refine().solve(frames, calibration, 90).world_poses()[0],
    )
    gaps = np.r_[280:320, 380:420, 500:540], np.repeat([12, 9, 20], 40)
    assert errors(refined, gaps).mean() < 0.5 * errors(live, gaps).mean()


def test_jitter_is_removed():
    calibration, frames = demo()[0], with_noise(demo()[1][:700], metres=0.002)
    live, refined = (
        positions_of(solve_all(frames, calibration)),
        Refine().solve(frames, calibration, 90).world_poses()[0],
    )
    assert abs(np.diff(refined, 3, axis=0)).mean() < 0.3 * abs(np.diff(live, 3, axis=0)).mean()


@pytest.mark.parametrize(("count", "fps"), [(1, 60), (2, 60), (100, 24), (101, 120), (302, 1), (150, 29.97)])
def test_it_gives_the_frames_that_the_live_solve_does(count, fps):
    calibration, frames = demo()
    assert len(Refine().solve(frames[:count], calibration, fps)) == int((count - 1) / 90 * fps + 0.5) + 1


@pytest.mark.slow
def test_several_takes_are_refined_onto_one_skeleton_and_calibrate_fits_it_too():
    for seed, name in enumerate("ab"):
        write_csv(Path(f"{name}.csv"), worn_frames(demo_motion(), LAYOUTS[10], seed))
    assert "upper arm" in livetrack("solve", "a.csv", "b.csv", "-o", "out", "--refine", "--fps", 90).stderr
    assert read_bvh(Path("out/a.bvh")).hierarchy == read_bvh(Path("out/b.bvh")).hierarchy
    livetrack("solve", "a.csv", "-o", "live.bvh", "--fps", 90)
    assert errors(bvh_positions("out/a.bvh")).mean() < errors(bvh_positions("live.bvh")).mean()
    livetrack("calibrate", "a.csv", "b.csv", "-o", "me.json")
    offsets = dict(
        zip(*(getattr(read_bvh(Path("out/a.bvh")).motion.skeleton, k) for k in ("names", "offsets")), strict=True)
    )
    assert_allclose(100 * load_calibration("me.json").body.offsets[12], offsets["LeftFoot"], atol=1e-3)
    assert "a folder" in livetrack("solve", "a.csv", "b.csv", "-o", "both.bvh", code=2).stderr


@pytest.mark.slow
def test_the_live_fit_is_prompted_saved_and_comes_before_the_bvh():
    arguments = "--source", "demo", "--layout", 10, "--loop", "--speed", 4, "--duration", 200, "--fit-body"
    with running(*arguments, "--record", "take", "--save-calibration", "me.json") as process:
        for awaited in (b"move about", b"Fitted the body", b"Calibrated"):
            assert any(awaited in line for line in process.stdout)
    fitted = load_calibration("me.json")
    assert fitted.uncertainty_m < 0.02
    assert_allclose(load_calibration("take.mcap").body.offsets, fitted.body.offsets, atol=1e-9)
    bvh = read_bvh(Path("take.bvh")).motion
    assert_allclose(bvh.skeleton.offsets[1], 100 * fitted.body.offsets[1], atol=1e-3)
    assert json.loads(livetrack("info", "take.mcap", "--json").stdout)["duration_s"] > bvh.duration_s + 12


def test_a_run_that_ends_during_the_fit_still_gets_its_bvh():
    livetrack("run", "--source", "demo", "--duration", 1.2, "--fit-body", "--record", "take")
    assert len(bvh_positions("take.bvh")) == 61


def test_faults_are_said_live_and_listed_from_the_take():
    frames = with_noise(demo()[1][:360])
    for frame in frames[200:230]:
        frame.samples["position"][3] += 2.0
    write_csv(Path("in.csv"), frames)
    assert (
        "(left_foot): jumped" in livetrack("run", "--source", "replay:in.csv", "--speed", 9, "--record", "take").stdout
    )
    (fault,) = json.loads(livetrack("faults", "take.mcap", "--json").stdout)["faults"]
    assert fault == {
        "start_s": 2.222,
        "end_s": 2.544,
        "device": "SIM-left_foot",
        "role": "left_foot",
        "fault": "jumped",
        "cause": "",
        "note": "",
    }
