"""A saved calibration serves offline though one of its trackers is missing, or comes back half way."""

from pathlib import Path

import numpy as np
import pytest

from livetrack import load_calibration
from livetrack.formats.documents.calibration_json import save_calibration
from livetrack.formats.logs.tracker_csv import write_csv
from livetrack.geometry.rotations import difference
from livetrack.tracking.frame import Status
from livetrack.tracking.roles import LAYOUTS
from testkit.mishaps import inexact
from tests.support import bvh_positions, demo, demo_motion, livetrack, with_noise

COUNT = 900
ABSENCES = pytest.mark.parametrize(
    ("role", "is_listed", "returns_at"),
    [("waist", False, COUNT), ("left_foot", True, COUNT), ("left_foot", False, 450), ("waist", True, 450)],
)


def write_take(role, is_listed, returns_at):
    """Write a.csv, in which a tracker is at first either listed as disconnected, or not listed."""
    frames = with_noise(demo()[1][:COUNT])
    slot = LAYOUTS[6].index(role)
    others = [at for at in range(6) if at != slot]
    fewer = tuple(frames[0].devices[at] for at in others)
    for index, frame in enumerate(frames[:returns_at]):
        frame.samples["status"][slot] = Status.DISCONNECTED
        frame.samples["position"][slot] = 0.0
        if not is_listed:
            frames[index] = frame.with_samples(frame.samples[others], fewer)
    write_csv(Path("a.csv"), frames)


def errors_m(path):
    return np.linalg.norm(bvh_positions(path) - demo_motion().world_poses()[0][:COUNT], axis=-1)


@pytest.mark.slow
@ABSENCES
def test_refining_is_no_worse_than_live_and_takes_the_tracker_in(role, is_listed, returns_at):
    write_take(role, is_listed, returns_at)
    save_calibration(demo()[0], "me.json")
    arguments = "solve", "a.csv", "--calibration", "me.json", "--fps", 90
    livetrack(*arguments, "-o", "live.bvh")
    livetrack(*arguments, "-o", "refined.bvh", "--refine")
    live, refined = errors_m("live.bvh"), errors_m("refined.bvh")
    assert refined.mean() < min(live.mean() + 0.002, 0.05)
    assert abs(np.diff(refined, axis=0)).max() < 0.04
    if returns_at < COUNT:
        assert refined[returns_at + 90 :].mean() < 0.02


@ABSENCES
def test_a_fit_keeps_the_trackers_mount(role, is_listed, returns_at):
    write_take(role, is_listed, returns_at)
    truth = demo()[0]
    saved = inexact(truth, np.random.default_rng(0))
    save_calibration(saved, "old.json")
    livetrack("calibrate", "a.csv", "--calibration", "old.json", "-o", "new.json")
    fitted = load_calibration("new.json")
    assert fitted.roles == saved.roles

    def misses_m(calibration):
        return [np.linalg.norm(a.position - b.position) for a, b in zip(calibration.mounts, truth.mounts, strict=True)]

    assert np.mean(misses_m(fitted)) < np.mean(misses_m(saved))
    if returns_at == COUNT:
        before, after = (calibration.mounts[LAYOUTS[6].index(role)] for calibration in (saved, fitted))
        # It only follows what is learned of the body, and of the other side's strap.
        assert np.linalg.norm(after.position - before.position) < 0.02
        assert np.degrees(np.linalg.norm(difference(after.rotation, before.rotation))) < 3.0
