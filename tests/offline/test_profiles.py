import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pybvh
import pytest
from numpy.testing import assert_allclose

from livetrack import load_calibration, save_calibration
from livetrack.body.humanoid import BONES, stature_of
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.same_person import could_be_one_person, is_same_body, known_body_of
from livetrack.formats.documents.profile_folder import load_profile, profile_names, profile_path
from livetrack.formats.logs.tracker_csv import write_csv
from livetrack.simulation.trackers import track
from testkit.mishaps import swapped
from testkit.worn_rig import calibrate
from tests.performers import bone_error_m, day, lively, start_mistaken_profile
from tests.support import ROOT, bvh_positions, copied, livetrack, real_recording


def recorded(seed, size=1.0, frame_count=None):
    path = Path(f"day{seed}.csv")
    write_csv(path, day(seed, size)[:frame_count])
    return path


def assert_has_skeleton(path, body):
    nodes = {node.name: node for node in pybvh.read_bvh_file(path).nodes}
    assert_allclose([nodes[bone].offset for bone in BONES[1:]], 100 * body.offsets[1:], atol=1e-3)


@pytest.mark.slow
def test_takes_improve_a_profile_once_each_and_the_skeleton_waits_to_be_accepted():
    mistaken = start_mistaken_profile("Anna").in_use.body
    said = livetrack("calibrate", recorded(1), "--profile", "anna", "-o", "today.json").stdout
    taught = load_profile("Anna")
    assert bone_error_m(taught.best.body) < 0.6 * bone_error_m(mistaken) and "livetrack profile accept Anna" in said
    for body in (taught.in_use.body, load_calibration("today.json").body):
        assert_allclose(body.offsets, mistaken.offsets, atol=1e-9)

    stored = profile_path("Anna").read_bytes()
    livetrack("export", "day1.csv", "-o", "copy.csv")
    assert "not counted again" in livetrack("calibrate", "copy.csv", "--profile", "Anna").stderr
    livetrack("solve", recorded(2), "-o", "refined.bvh", "--profile", "Anna", "--refine")
    assert_has_skeleton("refined.bvh", mistaken)
    assert profile_path("Anna").read_bytes() == stored

    livetrack("solve", "day2.csv", "-o", "before.bvh", "--profile", "Anna", "--fps", 90)
    livetrack("profile", "accept", "Anna")
    livetrack("solve", "day2.csv", "-o", "after.bvh", "--profile", "Anna", "--fps", 90)
    assert_has_skeleton("before.bvh", mistaken)
    assert_has_skeleton("after.bvh", taught.best.body)
    truth = lively().world_poses()[0]
    before, after = (np.linalg.norm(bvh_positions(f"{it}.bvh") - truth, axis=-1).mean() for it in ("before", "after"))
    assert after < before


def test_a_takes_own_calibration_is_carried_onto_the_profiles_skeleton():
    take = ROOT / "recordings/demo.mcap"
    body = start_mistaken_profile("Anna").in_use.body
    livetrack("solve", take, "-o", "own.bvh")
    livetrack("solve", take, "-o", "anna.bvh", "--profile", "Anna")
    assert_has_skeleton("anna.bvh", body)
    ends = [BONES.index(bone) for bone in ("Head", "LeftHand", "RightFoot")]
    assert np.linalg.norm(bvh_positions("anna.bvh") - bvh_positions("own.bvh"), axis=-1)[:, ends].mean() < 0.03


def test_a_profile_does_not_learn_from_someone_else():
    start_mistaken_profile("Anna")
    stored = profile_path("Anna").read_bytes()
    child = recorded(1, size=0.75, frame_count=300)
    assert "not that of Anna" in livetrack("calibrate", child, "--profile", "Anna", code=2).stderr
    livetrack("calibrate", child, "-o", "child.json", "--no-fit")
    refusal = livetrack("calibrate", child, "--calibration", "child.json", "--profile", "Anna", code=2).stderr
    assert "someone other" in refusal and profile_path("Anna").read_bytes() == stored
    assert "--height" in livetrack("calibrate", child, "--profile", "Ben", "--height", 190, code=2).stderr
    assert profile_names() == ["anna"]


def test_a_profile_does_not_learn_from_swapped_devices():
    body = start_mistaken_profile("Anna").in_use.body
    mounts = swapped(calibrate(day(1)).mounts, "left_foot", "right_foot", keeps_rotation=False)
    save_calibration(Calibration(body, mounts, uncertainty_m=0.02), "swapped.json")
    said = livetrack("calibrate", recorded(1), "--calibration", "swapped.json", "--profile", "Anna").stderr
    assert "left out" in said and load_profile("Anna").uses_best and not load_profile("Anna").takes


@pytest.mark.slow
def test_a_take_that_taught_nothing_is_not_counted_beside_one_that_did():
    sound = calibrate(day(1))
    save_calibration(sound, "me.json")
    exchanged = swapped(sound.mounts, "left_foot", "right_foot", keeps_rotation=True)
    write_csv(Path("swapped.csv"), track(lively(), exchanged))
    livetrack("calibrate", "swapped.csv", recorded(1), "--calibration", "me.json", "--profile", "Anna")
    assert len(load_profile("Anna").takes) == 1


def test_a_fit_leaves_out_a_misfit_and_says_so():
    sound = calibrate(day(1))
    mounts = swapped(sound.mounts, "left_foot", "right_foot", keeps_rotation=False)
    save_calibration(replace(sound, mounts=mounts), "swapped.json")
    said = livetrack("calibrate", recorded(1), "--calibration", "swapped.json", "-o", "new.json").stderr
    assert "seem to be swapped" in said and is_same_body(load_calibration("new.json").body, sound.body)


def test_two_people_are_not_made_one_in_silence():
    takes = recorded(1, frame_count=300), recorded(2, size=0.75, frame_count=300)
    assert "two people" in livetrack("calibrate", *takes, "--profile", "Two", code=2).stderr
    assert profile_names() == []
    assert "two people" in livetrack("calibrate", *takes, "-o", "two.json").stderr


@pytest.mark.slow
def test_a_real_performer_is_told_from_someone_a_head_shorter():
    frames = real_recording("squats")[:200]
    shorter = copied(frames)
    for frame in shorter:
        frame.positions[:] *= 0.9
    other_day = real_recording("kicking")[:200]
    own, again, stranger = (known_body_of(calibrate(each)) for each in (frames, other_day, shorter))
    assert could_be_one_person(own, again) and not could_be_one_person(own, stranger)


def test_a_take_of_a_few_seconds_teaches_a_profile():
    start_mistaken_profile("Anna")
    livetrack("calibrate", recorded(1, frame_count=450), "--profile", "Anna")
    assert len(load_profile("Anna").takes) == 1


def test_a_released_calibration_starts_a_profile(demo_csv):
    released = ROOT / "tests/formats/version-1/calibration.json"
    livetrack("calibrate", demo_csv, "--calibration", released, "--profile", "Old", "--no-fit")
    assert_allclose(load_profile("Old").in_use.body.offsets, load_calibration(released).body.offsets, atol=1e-9)
    low_m, high_m = json.loads(livetrack("profile", "show", "Old", "--json").stdout)["lengths"]["shin"]["interval_90_m"]
    assert 0.03 < high_m - low_m < 0.1


def test_a_height_reaches_the_calibration():
    path = recorded(1, frame_count=120)
    true_m = stature_of(lively().skeleton)
    found_m = []
    for height_m in (true_m - 0.02, true_m + 0.02):
        livetrack("calibrate", path, "-o", "me.json", "--no-fit", "--overwrite", "--height", f"{100 * height_m:.0f}cm")
        found_m.append(stature_of(load_calibration("me.json").body))
    assert found_m[1] - found_m[0] > 0.005


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (("calibrate",), "--output"),
        (("solve", "-o", "a.bvh", "--height", "5.8"), "5ft8"),
        (("solve", "-o", "a.bvh", "--calibration", "c.json", "--profile", "Anna"), "Leave out --profile"),
        (("solve", "-o", "a.bvh", "--line-up", "--height", "170"), "Leave out --height"),
        (("faults", "--profile", "Anna"), "There is no profile"),
        (("curves", "-o", "a.csv", "--profile", "Anna"), "There is no profile"),
        (("retarget", "-o", "a.glb", "--profile", "Anna"), "There is no profile"),
        (("compare", "--twin", "--profile", "Anna"), "There is no profile"),
    ],
)
def test_flags_that_cannot_act_are_refused(demo_csv, arguments, remedy):
    assert remedy in livetrack(*arguments, demo_csv, code=2).stderr
