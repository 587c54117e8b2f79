from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from livetrack.body.humanoid import both_sides, humanoid
from livetrack.body.motion import Motion
from livetrack.calibration.fit.body_fit import fit_body
from livetrack.calibration.fit.report import measurements
from livetrack.calibration.fit.verdict import fit_if_informative
from livetrack.geometry.rotations import from_rotation_vector, multiply
from livetrack.pipeline.glimpses import MOST_GLIMPSES, collect_glimpses
from livetrack.tracking.roles import LAYOUTS
from testkit.worn_rig import calibrate, worn_frames
from tests.support import demo, demo_motion, positions_of, solve_all

LIMBS = both_sides("LowerArm", "Hand", "UpperLeg", "LowerLeg", "Foot")


@cache
def odd_performer():
    """The demo by someone with long shins and short forearms, who also moves every joint about."""
    motion = demo_motion()
    rest = motion.skeleton.rest_positions
    rest[both_sides("LowerLeg"), 1] += 0.04
    rest[both_sides("LowerArm"), 0] *= 1.08
    times = np.arange(len(motion))[:, None, None] / 90
    waves = np.sin(times * np.random.default_rng(0).uniform(1, 3, (22, 3))) * np.clip(times - 1.2, 0, 1)
    amounts = np.zeros((22, 1))
    amounts[both_sides("UpperArm", "Hand", "UpperLeg", "Foot")] = 0.3
    turns = amounts * waves
    elbows = both_sides("LowerArm")
    turns[:, elbows, 1] = waves[:, elbows, 1] ** 2 * (-1.5, 1.5)
    rotations = multiply(motion.local_rotations, from_rotation_vector(turns))
    return Motion.rigid(
        humanoid(rest), motion.translations[:, 0] + np.clip(times[:, 0] - 1.2, 0, 1) * (0, 0.1, 0), rotations, 1 / 90
    )


def take(seed=0):
    frames = worn_frames(odd_performer(), LAYOUTS[10], seed)
    return frames, calibrate(frames)


def limb_error(frames, calibration):
    errors = positions_of(solve_all(frames, calibration)) - odd_performer().world_poses()[0]
    return np.linalg.norm(errors[:, LIMBS], axis=-1).mean()


def true_length(joint):
    return np.linalg.norm(odd_performer().skeleton.offsets[both_sides(joint)[0]])


@pytest.mark.slow
@pytest.mark.parametrize("glitches", [False, True])
def test_it_measures_the_limbs_and_knows_how_well(glitches):
    frames, start = take()
    glimpses = collect_glimpses(frames, start)
    for glimpse in glimpses[::6] if glitches else ():
        glimpse.positions[6] += 0.15
    fit = fit_body([(start, glimpses)])
    for name, joint in (("shin", "Foot"), ("forearm", "Hand")):
        length, spread = measurements(fit)[name]
        assert abs(length - true_length(joint)) < min(0.025, 3 * spread) and spread < 0.02  # few are built so oddly
    assert limb_error(frames, fit.calibrations[0]) < 0.65 * limb_error(frames, start)


def test_it_is_less_sure_of_what_the_devices_cannot_show():
    frames, start = take()
    six = replace(start, mounts=tuple(mount for mount in start.mounts if mount.role in LAYOUTS[6]))
    ten_spread, six_spread = (
        measurements(fit_body([(c, collect_glimpses(frames, c))]))["thigh"][1] for c in (start, six)
    )
    assert six_spread > 1.3 * ten_spread


def test_takes_with_different_straps_share_one_body():
    takes = [take(seed) for seed in (1, 2)]
    fitted, report = fit_if_informative([(start, collect_glimpses(frames, start)) for frames, start in takes])
    assert (fitted[0].body.offsets == fitted[1].body.offsets).all() and "+/-" in report
    assert all(limb_error(frames, calibration) < 0.02 for (frames, _), calibration in zip(takes, fitted, strict=True))


def test_a_true_calibration_or_a_still_take_changes_nothing_but_a_wrong_one_is_mended():
    truth, frames = demo(LAYOUTS[10])
    assert fit_if_informative([(truth, collect_glimpses(frames, truth))])[0] == [truth]
    frames, start = take()
    assert fit_if_informative([(start, collect_glimpses(frames[:90], start))])[0] == [start]
    claimed = replace(start, uncertainty_m=0.0)
    (mended,), _ = fit_if_informative([(claimed, collect_glimpses(frames, claimed))])
    assert limb_error(frames, mended) < 0.02


def test_a_long_take_gives_a_bounded_number_of_glimpses():
    from itertools import islice

    from livetrack_drivers.playback import looped

    calibration, frames = demo()
    assert (
        MOST_GLIMPSES / 2 <= len(collect_glimpses(islice(looped(lambda: frames), 12000), calibration)) <= MOST_GLIMPSES
    )
