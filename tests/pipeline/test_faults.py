import numpy as np
import pytest

from livetrack.body.humanoid import both_sides
from livetrack.offline.faults import list_faults
from livetrack.pipeline.presets import ANIMATION, UNLOCKED
from livetrack.simulation.trackers import track
from livetrack.tracking.frame import Frame
from livetrack.tracking.roles import LAYOUTS
from testkit.legs import slide_speeds, truly_planted
from testkit.mocap_rigs import read_humanoid
from testkit.worn_rig import calibrate, solve, worn_frames
from tests.support import copied, demo, demo_motion, positions_of, shared, solve_all, wear, with_noise

START, STOP = 400, 445


def spoil(frames, slot, kind):
    frames = copied(frames)
    for frame in frames[START:STOP]:
        sample = frame.samples[slot : slot + 1]
        if kind == "frozen":
            sample["position"], sample["rotation"] = (
                frames[START - 1].positions[slot],
                frames[START - 1].rotations[slot],
            )
        elif kind == "lost":
            sample["status"], sample["position"] = 1, 0.5
        elif kind == "flipped":
            sample["rotation"] = sample["rotation"][:, [3, 2, 1, 0]] * (1, 1, -1, -1)
        else:
            sample["position"] = {"zero": 0.0, "nan": np.nan, "away": sample["position"] + (1.2, 0.8, -0.7)}[kind]
    return frames


@pytest.mark.parametrize("slot", range(6))
@pytest.mark.parametrize(
    ("kind", "label"),
    [
        ("lost", "lost"),
        ("frozen", "frozen"),
        ("zero", "invalid"),
        ("nan", "invalid"),
        ("away", "jumped"),
        ("flipped", "jumped"),
    ],
)
def test_a_fault_never_reaches_the_body_leaves_no_pop_and_is_listed(slot, kind, label):
    calibration, clean = demo()[0], with_noise(demo()[1][:560])
    frames = spoil(clean, slot, kind)
    errors = positions_of(solve_all(frames, calibration)) - positions_of(solve_all(clean, calibration))
    assert np.linalg.norm(errors, axis=-1).max() < 0.55
    assert np.linalg.norm(np.diff(errors, axis=0), axis=-1).max() < 0.07
    assert np.linalg.norm(errors[-20:], axis=-1).max() < 0.03
    (fault,) = list_faults(frames, calibration)
    assert (fault["role"], fault["fault"]) == (LAYOUTS[6][slot], label)
    assert fault["start_s"] == pytest.approx(START / 90, abs=0.025)
    assert fault["end_s"] == pytest.approx(STOP / 90, abs=0.025)


@pytest.mark.parametrize("from_the_start", [False, True])
def test_a_device_that_drifts_away_smoothly_or_was_never_there_is_dropped(from_the_start):
    calibration, clean = demo()[0], demo()[1][:500]
    frames = copied(clean)
    for index, frame in enumerate(frames):
        frame.samples["position"][3, 0] += 4.0 if from_the_start else max(index - 200, 0) * 0.02
    errors = positions_of(solve_all(frames, calibration)) - positions_of(solve_all(clean, calibration))
    assert np.linalg.norm(errors[-50:], axis=-1).mean() < 0.06
    assert list_faults(frames, calibration)[-1]["role"] == "left_foot"


@pytest.mark.parametrize(("slots", "shift_m"), [([1], 0.6), ([3], 0.6), ([3], 1.0), ([3, 4], 6.0), ([1, 5], 2.0)])
def test_devices_that_stay_away_count_for_no_more_than_lost_ones(slots, shift_m):
    calibration, away, lost = demo()[0], with_noise(demo()[1][:1300]), with_noise(demo()[1][:1300])
    for flown, missing in zip(away[1100:1230], lost[1100:1230], strict=True):
        flown.samples["position"][slots] += (0.0, 0.0, -shift_m)
        missing.samples["status"][slots] = 1
    assert abs(positions_of(solve_all(away, calibration)) - positions_of(solve_all(lost, calibration))).max() < 0.01
    assert len(list_faults(away, calibration)) == len(slots)


def test_a_hole_in_the_recording_is_listed():
    calibration, frames = demo()
    (fault,) = list_faults(frames[:91] + frames[135:200], calibration)
    assert (fault["fault"], fault["start_s"], fault["end_s"]) == ("no samples", 1.0, 1.5)


def test_two_trackers_left_on_a_desk_do_not_condemn_the_rest():
    calibration, frames = demo()[0], copied(demo()[1][:500])
    for frame in frames:
        frame.samples["position"][3:5] = (6.0, 0.8, 0.0), (6.0, 0.8, 0.2)
    assert {fault["role"] for fault in list_faults(frames, calibration)} == {"left_foot", "right_foot"}


def test_with_every_device_gone_the_body_holds_its_pose_and_then_blends_back():
    calibration, frames = demo()[0], copied(demo()[1][:450])
    for frame in frames[300:360]:
        frame.samples["status"] = 1
    positions = positions_of(solve_all(frames, calibration))
    assert (positions[300:360] == positions[299]).all()
    assert np.linalg.norm(np.diff(positions, axis=0), axis=-1).max() < 0.12
    assert abs(positions[-1] - solve_all(demo()[1][:450], calibration)[-1].positions).max() < 0.03


@pytest.mark.parametrize("clip", ["135_04", "135_07", "02_05", "0007_Cartwheel001", "0005_JumpRope001"])
def test_kicks_punches_and_cartwheels_are_no_faults(clip):
    motion = read_humanoid(shared(f"data/motion/validation/{clip}.bvh"))
    calibration = wear(motion.skeleton, LAYOUTS[11])
    assert list_faults(with_noise(track(motion, calibration.mounts)), calibration) == []


def test_locking_stills_a_wobbling_foot():
    frames, planted = worn_frames(demo_motion(), LAYOUTS[6], 0), truly_planted(demo_motion())
    calibration = calibrate(frames)
    free, locked = (positions_of(solve(frames, calibration, lock)) for lock in (UNLOCKED, ANIMATION))
    assert slide_speeds(locked, 1 / 90)[planted].mean() < 0.5 * slide_speeds(free, 1 / 90)[planted].mean()
    assert abs(locked - free)[:, both_sides("Foot")].max() < 0.04


def test_a_device_that_its_source_stops_listing_is_a_fault():
    calibration, frames = demo()
    fewer = frames[0].devices[:5]
    frames = [Frame(f.time, fewer, f.samples[:5].copy()) if 1.0 <= f.time < 1.5 else f for f in frames[:180]]
    listed = [(row["role"], row["fault"], row["start_s"]) for row in list_faults(frames, calibration)]
    assert listed == [("waist", "disconnected", 1.0)]
