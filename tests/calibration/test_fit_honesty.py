"""What a fit says of its own errors, and how it treats several takes."""

from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from livetrack.body.limbs import LEFT_LEG
from livetrack.calibration.fit.body_fit import fit_body
from livetrack.calibration.fit.verdict import fit_if_informative
from livetrack.calibration.measures import SPREADS_IN_90_PERCENT, measures
from livetrack.calibration.same_person import known_body_of
from livetrack.geometry.rotations import difference, from_rotation_vector, multiply, rotate
from livetrack.offline.calibrate import fit_to_frames
from livetrack.pipeline.glimpses import collect_glimpses
from livetrack.tracking.roles import GAIT_RIG, LAYOUTS
from testkit.fit_trials import limb_error_m, run_trial, short_clips
from testkit.worn_rig import calibrate, worn_anyhow
from tests.support import REAL_RECORDINGS, demo, demo_motion, real_recording, shared


@cache
def take(layout=6):
    worn = worn_anyhow(demo_motion(), LAYOUTS[layout], seed=1)
    start = calibrate(worn.frames)
    return worn, start, collect_glimpses(worn.frames, start)[::2]


def spreads_m(calibration):
    return np.sqrt(np.diag(calibration.shape_covariance))


def test_a_take_that_is_given_twice_counts_once():
    _, start, glimpses = take()
    (once,) = fit_body([(start, glimpses)]).calibrations
    _, twice = fit_body([(start, glimpses)] * 2).calibrations
    assert_allclose(spreads_m(twice), spreads_m(once), rtol=0.05)
    assert_allclose(twice.body.offsets, once.body.offsets, atol=0.006)


def test_a_take_that_is_fed_again_and_again_changes_little_and_gains_little():
    _, start, glimpses = take()
    (first,) = fit_body([(start, glimpses)]).calibrations
    last = first
    for _ in range(4):
        (last,) = fit_body([(start, glimpses)], known_body_of(last)).calibrations
    assert_allclose(last.body.offsets, first.body.offsets, atol=0.008)
    assert (spreads_m(last) > 0.75 * spreads_m(first)).all() and (spreads_m(last) <= 1.001 * spreads_m(first)).all()


def test_the_mounts_alone_can_be_fitted():
    worn, start, glimpses = take(10)
    (good,) = fit_body([(start, glimpses)]).calibrations
    spoiled = replace(good, mounts=start.mounts)
    (fitted,), report = fit_if_informative([(spoiled, glimpses)], keep_body=True)
    assert fitted.body is good.body and fitted.shape_covariance is good.shape_covariance
    assert limb_error_m(worn, fitted) < 0.85 * limb_error_m(worn, spoiled)
    assert "mounts" in report


def test_a_still_take_gets_the_mounts_of_another_but_for_the_strap_that_moved():
    _, start, glimpses = take(10)
    *others, last = start.mounts
    moved = replace(last, rotation=multiply(from_rotation_vector([0.0, 0.0, 1.2]), last.rotation))
    moving, still = fit_body([(start, glimpses), (replace(start, mounts=(*others, moved)), [])]).calibrations
    before, fitted, shared_out = (np.array([mount.position for mount in c.mounts[:-1]]) for c in (start, moving, still))
    assert abs(fitted - before).max() > 0.015
    assert_allclose(shared_out, fitted, atol=0.002)
    assert np.linalg.norm(difference(still.mounts[-1].rotation, moving.mounts[-1].rotation)) > 0.7


def test_takes_without_any_movement_are_still_given_one_body():
    _, start, _ = take()
    other = replace(start, body=replace(start.body, offsets=1.02 * start.body.offsets))
    (first, second), _ = fit_if_informative([(start, []), (other, [])])
    assert_array_equal(first.body.offsets, second.body.offsets)


def test_a_gait_rig_keeps_the_zero_of_its_flexion_and_abduction():
    _, frames = demo(GAIT_RIG)
    start = calibrate(frames)
    (fitted,), _ = fit_to_frames([frames], [start])
    assert fitted is not start
    for before, after in zip(start.mounts, fitted.mounts, strict=True):
        assert rotate(from_rotation_vector(difference(after.rotation, before.rotation)), (0, 1, 0))[1] > 1 - 1e-9


@pytest.mark.slow
@pytest.mark.parametrize("layout", [6, 10])
def test_the_truth_lies_inside_the_90_percent_interval_about_that_often(layout):
    trials = [run_trial(clip, layout, [seed]) for seed, clip in enumerate(short_clips(shared("data/motion")))]
    assert 0.8 <= np.mean([trial.is_inside for trial in trials]) <= 0.97
    assert np.mean([trial.limbs_after_m - trial.limbs_before_m for trial in trials]) < 0.0


@pytest.mark.slow
def test_fits_of_one_real_performer_agree_and_keep_the_knee_below_the_thighs_tracker():
    found = []
    for name in REAL_RECORDINGS:
        frames = real_recording(name)
        (fitted,), _ = fit_to_frames([frames], [calibrate(frames)])
        found.append(np.array(list(measures(known_body_of(fitted)).values())))
        on_thighs = [slot for slot, device in enumerate(frames[0].devices) if device.role.endswith("knee")]
        assert fitted.body.rest_positions[LEFT_LEG.lower, 1] < frames[10].positions[on_thighs, 1].mean() - 0.04
    for one, other in combinations(found, 2):
        assert (abs(one[:, 0] - other[:, 0]) < SPREADS_IN_90_PERCENT * (one[:, 1] + other[:, 1])).all()
