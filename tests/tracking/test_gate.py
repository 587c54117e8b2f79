import numpy as np
import pytest

from livetrack.tracking.frame import Status
from livetrack.tracking.gate import Gate
from tests.support import copied, demo, real_recording, with_noise

FOOT = 3


def verdicts(frames):
    gate, rows = Gate(), []
    gate.follow(frames[0].devices)
    for frame in frames:
        gate.judge(frame)
        rows.append(gate.tracks["health"].copy())
    return np.array(rows)


def test_clean_motion_passes_even_when_perfectly_still():
    assert not verdicts(demo()[1]).any()


@pytest.mark.parametrize(
    ("field", "value", "expected"),
    [
        ("position", np.nan, Status.INVALID),
        ("position", np.inf, Status.INVALID),
        ("position", 0.0, Status.INVALID),
        ("rotation", 0.0, Status.INVALID),
        ("rotation", np.nan, Status.INVALID),
        ("position", 3.0, Status.JUMPED),
        ("status", Status.OUT_OF_RANGE, Status.OUT_OF_RANGE),
    ],
)
def test_exactly_the_bad_samples_are_refused(field, value, expected):
    frames = with_noise(demo()[1][:400])
    for frame in frames[300:310]:
        frame.samples[field][FOOT] = value
    wanted = np.zeros((400, 6))
    wanted[300:310, FOOT] = expected
    assert (verdicts(frames) == wanted).all()


def test_a_noisy_device_that_repeats_itself_is_frozen():
    frames = with_noise(demo()[1][:400])
    for frame in frames[300:350]:
        for field in ("position", "rotation"):
            frame.samples[field][FOOT] = frames[299].samples[field][FOOT]
    health = verdicts(frames)[:, FOOT]
    assert (health[302:350] == Status.FROZEN).all() and not health[:300].any() and not health[350:].any()


@pytest.mark.parametrize("restamped", [False, True])
@pytest.mark.parametrize("rate_hz", [100, 250, 500, 1000])
def test_polling_faster_than_the_device_updates_is_no_freeze(restamped, rate_hz):
    source = with_noise(demo()[1][:600])
    frames = []
    for time in np.arange(0, 6.6, 1 / rate_hz):
        held = source[int(time * 90)]
        frames.append(type(held)(time, held.devices, held.samples.copy()))
        if restamped:  # as OpenVR's are
            frames[-1].samples["time"] = time
    assert not verdicts(frames).any()


def test_a_sample_held_for_long_is_lost():
    frames = copied(demo()[1][:400])
    for frame in frames[300:]:
        frame.samples[FOOT] = frames[299].samples[FOOT]
    health = verdicts(frames)[:, FOOT]
    assert not health[:320].any() and (health[325:] == Status.LOST).all()


def test_an_origin_reset_is_followed_at_once():
    frames = with_noise(demo()[1][:400])
    for frame in frames[300:]:
        frame.samples["position"] += (2.0, 0.0, 1.0)
    assert not verdicts(frames).any()


def test_the_real_faults_are_found():
    frames = real_recording("walking_long")
    knee = [device.role for device in frames[0].devices].index("right_knee")
    far = np.array([np.linalg.norm(frame.positions[knee] - frame.positions[0]) > 2 for frame in frames])
    health = verdicts(frames)
    assert health[1638:1670, knee].all()  # it leaps 1.2 m and glides back
    assert far.any() and health[far, knee].all() and (health != 0).mean() < 0.01
    assert (verdicts(real_recording("sitting"))[1137:1188, 1] == Status.FROZEN).all()
