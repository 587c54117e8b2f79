"""Small jumps of a rotation are refused, and fast turns are not."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from livetrack.tracking.frame import Device, Frame, Status
from tests.support import real_recording
from tests.tracking.test_gate import verdicts

RATES_HZ = [30, 60, 90, 120, 250]


def health(times, added_degrees, lever_m=0.0):
    """The verdicts on a swaying, noisy device that is also turned by these angles, about an axis this far from it."""
    rng = np.random.default_rng(0)
    added = Rotation.from_rotvec(np.outer(added_degrees, (0.6, 0.0, 0.8)), degrees=True)
    sway = Rotation.from_rotvec(np.outer(0.4 * np.sin(3.0 * times), (0, 1, 0)) + rng.normal(0, 5e-4, (len(times), 3)))
    positions = np.outer(times, (1.0, 0.0, 0.0)) + added.apply((0.0, lever_m, 0.0)) + (0.0, 1.0, 0.0)
    positions += rng.normal(0, 2e-4, positions.shape)
    devices = (Device("one"),)
    poses = zip(times, positions, (added * sway).as_quat(), strict=True)
    return verdicts([Frame.from_poses(time, devices, position, rotation) for time, position, rotation in poses])[:, 0]


@pytest.mark.parametrize("degrees", [12, -12, 40])
@pytest.mark.parametrize("rate_hz", RATES_HZ)
def test_a_jump_of_twelve_degrees_is_not_tracked(rate_hz, degrees):
    times = np.arange(2 * rate_hz) / rate_hz
    found = health(times, degrees * (times >= 1.0))
    first = rate_hz + 1 if rate_hz == 30 else rate_hz  # at 30 Hz, only the next sample tells it from a flick
    assert not found[:rate_hz].any()
    assert (found[first : first + rate_hz // 5] == Status.JUMPED).all()
    assert not found[times > 1.35].any()


def test_a_jump_back_ends_the_doubt():
    times = np.arange(180) / 90
    added = np.zeros(180)
    added[90:99] = 12.0
    assert (health(times, added) == np.where(added, Status.JUMPED, Status.OK)).all()


@pytest.mark.parametrize("lever_m", [0.0, 0.1])
@pytest.mark.parametrize(("degrees", "flick_s"), [(90, 0.1), (60, 0.12), (150, 0.15)])
@pytest.mark.parametrize("rate_hz", RATES_HZ)
def test_a_flick_from_rest_is_tracked_wherever_the_samples_fall(rate_hz, degrees, flick_s, lever_m):
    times = np.arange(round(1.5 * rate_hz)) / rate_hz
    for phase in np.arange(5) / 5:
        share = np.clip((times - 1.0 - phase / rate_hz) / flick_s, 0.0, 1.0)
        least_jerk = 10 * share**3 - 15 * share**4 + 6 * share**5
        assert not health(times, degrees * least_jerk, lever_m).any()


def test_a_real_jump_is_found_and_real_kicks_are_tracked():
    frames = real_recording("walking_long")
    knee = [device.role for device in frames[0].devices].index("right_knee")
    assert verdicts(frames)[2354:2357, knee].tolist() == [Status.OK, Status.JUMPED, Status.JUMPED]
    kicking = real_recording("kicking")
    for stride in (1, 2, 3):
        assert Status.JUMPED not in verdicts(kicking[::stride])
