"""A calibration that is wrong is said to be, soon and once, and one that is sound never is."""

from functools import cache

import numpy as np
import pytest

from livetrack.body.motion import Motion
from livetrack.calibration.checks.misfit import Cause
from livetrack.offline.faults import list_faults
from livetrack.simulation.population.holding import A_POSE, ARMS_DOWN, T_POSE
from livetrack.simulation.trackers import track
from livetrack.tracking.frame import Status
from livetrack.tracking.roles import LAYOUTS, WITH_ANKLES, place_of
from testkit.mishaps import backwards, inexact, misfits_in, resized, shifted, swapped
from testkit.mocap_rigs import read_humanoid
from testkit.worn_rig import STANDING, calibrate, worn_anyhow
from tests.support import REAL_RECORDINGS, demo_motion, held_pose, real_recording, shared, with_noise

MOTIONS = {"still": lambda: held_pose(STANDING, seconds=12), "moving": lambda: demo_motion().part(slice(240, 1320))}


def at_30_hz(motion):
    stride = round(1 / 30 / motion.frame_time_s)
    return Motion(motion.skeleton, motion.translations[::stride], motion.local_rotations[::stride], 1 / 30)


@cache
def rig(roles, doing="moving"):
    """Twelve seconds of motion, and the true calibration of devices worn anyhow."""
    motion = at_30_hz(MOTIONS[doing]())
    return motion, worn_anyhow(motion.part(slice(1)), roles, seed=3).truth


@cache
def real(name):
    return real_recording(name)[::2]


def six_of(frames, lacking=()):
    unworn = ("knee", "wrist", *lacking)
    slots = [at for at, device in enumerate(frames[0].devices) if place_of(device.role) not in unworn]
    devices = tuple(frames[0].devices[slot] for slot in slots)
    return [frame.with_samples(frame.samples[slots], devices) for frame in frames]


def between(start_s, end_s, motion, usual, unusual):
    """Frames in which the devices are on the unusual mounts for a time."""
    pairs = zip(track(motion, usual), track(motion, unusual), strict=True)
    return with_noise([one.with_samples(other.samples) if start_s <= one.time < end_s else one for one, other in pairs])


def only_misfit(frames, calibration, by_s=3.0):
    ((noticed_s, misfit),) = misfits_in(frames, calibration)
    assert noticed_s <= by_s
    return misfit


@pytest.mark.parametrize("doing", MOTIONS)
@pytest.mark.parametrize("keeps_rotation", [False, True])
@pytest.mark.parametrize(
    ("roles", "first", "second"),
    [
        (WITH_ANKLES, "left_ankle", "right_ankle"),
        (LAYOUTS[6], "left_foot", "right_foot"),
        (LAYOUTS[6], "left_hand", "right_hand"),
        (LAYOUTS[6], "left_foot", "waist"),
        (LAYOUTS[10], "left_knee", "right_knee"),
        (LAYOUTS[10], "left_elbow", "right_elbow"),
    ],
)
def test_a_swap_is_named_and_its_mend_has_the_true_rotations(roles, first, second, keeps_rotation, doing):
    motion, calibration = rig(roles, doing)
    worn = swapped(calibration.mounts, first, second, keeps_rotation)
    misfit = only_misfit(track(motion, worn), calibration)
    assert (misfit.cause, [mount.role for mount in misfit.mounts]) == (Cause.SWAPPED, [first, second])
    assert misfit.start_s < 0.5
    for mended, true in zip(misfit.mended.mounts, worn, strict=True):
        assert (mended.device, mended.role) == (true.device, true.role)
        assert abs(mended.rotation @ true.rotation) == pytest.approx(1.0)


def test_a_whole_legs_devices_swapped_with_the_others_are_one_misfit():
    motion, calibration = rig(LAYOUTS[10])
    worn = swapped(swapped(calibration.mounts, "left_knee", "right_knee", True), "left_foot", "right_foot", True)
    assert only_misfit(track(motion, worn), calibration).mended.roles == {mount.device: mount.role for mount in worn}


@pytest.mark.parametrize("doing", MOTIONS)
@pytest.mark.parametrize(
    ("layout", "role", "change", "cause"),
    [
        (6, "waist", {"turn_deg": (0, 80, 0)}, "turned"),
        (6, "waist", {"turn_deg": (0, 180, 0)}, "turned"),
        (6, "left_foot", {"turn_deg": (0, 0, 75)}, "turned"),
        (6, "waist", {"slide_m": (0, -0.28, 0)}, "slipped"),
        (10, "right_knee", {"turn_deg": (0, 100, 0)}, "turned"),
        (10, "left_knee", {"slide_m": (0, -0.25, 0)}, "slipped"),
    ],
)
def test_a_strap_is_a_misfit_from_when_it_moves_until_it_is_put_back(layout, role, change, cause, doing):
    motion, calibration = rig(LAYOUTS[layout], doing)
    frames = between(2.0, 7.0, motion, calibration.mounts, shifted(calibration.mounts, role, **change))
    only_misfit(frames, calibration, by_s=5.0)
    (row,) = (row for row in list_faults(frames, calibration) if row["fault"] == "misfit")
    assert (row["role"], row["cause"]) == (role, cause)
    assert (row["start_s"], row["end_s"]) == pytest.approx((2.0, 7.0), abs=0.7)


def test_a_swap_in_the_middle_of_a_take_is_not_taken_for_jumps():
    motion, calibration = rig(LAYOUTS[6])
    frames = between(4.0, 99.0, motion, calibration.mounts, swapped(calibration.mounts, "waist", "left_foot", False))
    only_misfit(frames, calibration, by_s=7.0)
    (row,) = list_faults(frames, calibration)
    assert (row["fault"], row["cause"], row["role"]) == ("misfit", "swapped", "left_foot waist")
    assert (row["start_s"], row["end_s"]) == pytest.approx((4.0, frames[-1].time), abs=0.5)


def test_a_swap_is_mostly_mended_though_another_strap_has_moved_too_and_then_that_is_reported():
    motion, _ = rig(LAYOUTS[10])
    afterwards = []
    for seed in range(8):
        calibration = worn_anyhow(motion.part(slice(1)), LAYOUTS[10], seed).truth
        worn = shifted(swapped(calibration.mounts, "left_foot", "right_foot", False), "waist", turn_deg=(0, 60, 0))
        frames = track(motion, worn)
        if mended := only_misfit(frames, calibration).mended:
            afterwards += [misfit.headline for _, misfit in misfits_in(frames, mended)]
    assert afterwards.count("waist turned") >= 5


def test_a_misfit_outlasts_its_devices_drop_outs():
    motion, calibration = rig(LAYOUTS[6])
    frames = with_noise(track(motion, swapped(calibration.mounts, "left_foot", "right_foot", False)))
    for frame in frames[120:180] + frames[240:270]:
        frame.samples["status"][3:5] = Status.LOST
    only_misfit(frames, calibration)


def test_a_strap_that_is_then_put_on_the_other_leg_is_offered_the_exchange():
    motion, calibration = rig(WITH_ANKLES)
    dangling = shifted(calibration.mounts, "left_ankle", turn_deg=(0, 0, 120))
    frames = between(4.0, 99.0, motion, dangling, swapped(calibration.mounts, "left_ankle", "right_ankle", True))
    (_, first), (_, second) = misfits_in(frames, calibration)
    assert (first.mended, second.cause) == (None, Cause.SWAPPED)
    assert not misfits_in(frames[180:], second.mended)


@pytest.mark.parametrize("doing", MOTIONS)
@pytest.mark.parametrize("layout", [6, 10])
@pytest.mark.parametrize(("ratio", "cause"), [(0.82, Cause.TALLER), (1.22, Cause.SHORTER)])
def test_someone_elses_calibration(ratio, cause, layout, doing):
    motion, calibration = rig(LAYOUTS[layout], doing)
    assert only_misfit(track(motion, calibration.mounts), resized(calibration, ratio)).cause == cause


@pytest.mark.parametrize(("ratio", "cause"), [(0.88, Cause.TALLER), (1.15, Cause.SHORTER)])
def test_someone_elses_calibration_shows_in_most_who_stand_and_then_walk(ratio, cause):
    clip = at_30_hz(demo_motion().part(slice(240, 270)))
    named = []
    for seed in range(30):
        _, frames, truth = worn_anyhow(clip, LAYOUTS[6], seed, arms=(T_POSE, A_POSE, ARMS_DOWN)[seed % 3])
        found = misfits_in(frames[:90], resized(inexact(truth, np.random.default_rng(seed)), ratio))
        named.append([misfit.cause for _, misfit in found] == [cause])
    assert np.mean(named) >= 0.85


@pytest.mark.parametrize("lacking", [(), ("waist",)])
@pytest.mark.parametrize("name", ["sitting", "squats"])
def test_a_session_may_begin_with_the_performer_at_their_lowest(name, lacking):
    frames = six_of(real(name), lacking)
    head = [device.role for device in frames[0].devices].index("head")
    start = int(np.argmin([frame.positions[head, 1] for frame in frames]))
    assert misfits_in(frames[max(start - 45, 0) :], calibrate(frames)) == []


@pytest.mark.parametrize("chosen", [six_of, list])
def test_a_body_that_was_calibrated_facing_backwards_gives_itself_away_in_a_squat(chosen):
    frames = chosen(real("squats"))
    misfit = only_misfit(frames, backwards(calibrate(frames)), by_s=8.0)
    assert (misfit.cause, misfit.start_s) == (Cause.BACKWARDS, 0.0)


def test_a_slip_that_is_a_misfit_already_is_only_measured():
    motion, calibration = rig(LAYOUTS[6], "still")
    misfit, slip = list_faults(track(motion, shifted(calibration.mounts, "waist", (0, 90, 0))), calibration)
    assert (misfit["fault"], slip["fault"]) == ("misfit", "slipped")
    assert slip["note"].startswith("by about 90 degrees") and "misfit above" in slip["note"]


@pytest.mark.parametrize("name", REAL_RECORDINGS)
@pytest.mark.parametrize("chosen", [six_of, list])
def test_a_real_recording_has_none_until_its_ankles_are_swapped(name, chosen):
    frames = chosen(real(name))
    calibration = calibrate(frames)
    assert misfits_in(frames, calibration) == []
    order = list(range(len(frames[0].devices)))
    left, right = (slot for slot in order if place_of(frames[0].devices[slot].role) == "ankle")
    order[left], order[right] = right, left
    misfit = only_misfit([frame.with_samples(frame.samples[order]) for frame in frames], calibration)
    assert misfit.true_roles == {"LHR-lFoot": "right_ankle", "LHR-rFoot": "left_ankle"}


@pytest.mark.parametrize(
    "clip", ["validation/0007_Cartwheel001", "validation/0007_Crawling001", "validation-everyday/Male1_A9_LieDown"]
)
@pytest.mark.parametrize("layout", [3, 6, 10])
def test_an_inexact_calibration_with_drop_outs_is_no_misfit(clip, layout):
    _, frames, truth = worn_anyhow(at_30_hz(read_humanoid(shared(f"data/motion/{clip}.bvh"))), LAYOUTS[layout], seed=1)
    for index, frame in enumerate(frames):
        if index % 60 < 40:
            frame.samples["status"][index // 60 % layout] = Status.LOST
    assert misfits_in(frames, inexact(truth, np.random.default_rng(1))) == []


def test_a_device_that_jumps_and_comes_back_is_no_misfit():
    motion, calibration = rig(LAYOUTS[6])
    frames = between(3.0, 5.0, motion, calibration.mounts, shifted(calibration.mounts, "waist", slide_m=(0.7, 0, 0)))
    assert [row["fault"] for row in list_faults(frames, calibration)] == ["jumped"]
