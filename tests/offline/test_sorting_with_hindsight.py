"""Sorting a log by the movement after its pose, and solving the others when one performer's pose is refused."""

from pathlib import Path

import numpy as np
import pytest

from livetrack.calibration.sorting.closeness import Closeness
from livetrack.calibration.sorting.hindsight import watch_recording
from livetrack.calibration.sorting.members import numbered
from livetrack.calibration.sorting.watch import SortingWatch
from livetrack.formats.logs.tracker_csv import write_csv
from livetrack.simulation.population.holding import ARMS_DOWN, T_POSE
from livetrack.tracking.roles import LAYOUTS
from livetrack.tracking.selection import DeviceChoice
from testkit.companies import Staging, draw_company
from tests.support import livetrack

ONE, OTHER = frozenset({0, 1, 2}), frozenset({3, 4, 5})


def closeness_of_two(lowered_s):
    """Two heads and four hands in a row, 1 m apart. Each one's inner hand is held out at the other's head."""
    posed_m, lowered_m = np.zeros((2, 6, 3))
    posed_m[:, 0] = (-0.8, 0.0, 0.8, 0.2, 1.0, 1.8)
    lowered_m[:, 0] = (-0.2, 0.0, 0.2, 0.8, 1.0, 1.2)
    closeness = Closeness(posed_m)
    closeness.follow(np.array([posed_m, lowered_m]), np.array([60.0, lowered_s]))
    return closeness


def test_arms_that_overlap_say_nothing_however_long_they_are_held():
    closeness = closeness_of_two(lowered_s=0.0)
    assert closeness.divisions() == []
    assert closeness.costs_of([ONE, OTHER]).sum() < 1.0


def test_lowered_arms_propose_the_people_and_count_against_exchanged_hands():
    closeness = closeness_of_two(lowered_s=1.0)
    assert {ONE, OTHER} in closeness.divisions()
    assert closeness.costs_of([ONE, OTHER]).tolist() == [0.0, 0.0]
    assert closeness.costs_of([ONE ^ {2, 3}, OTHER ^ {2, 3}]).min() > 15.0


@pytest.mark.slow
@pytest.mark.parametrize("number", [5, 11], ids=["a hand for an elbow", "three devices among thirty"])
def test_four_people_whose_pose_misleads_are_sorted_by_their_movement(number):
    spacing_m, spares = {5: (1.2, 0), 11: (1.0, 2)}[number]
    company = draw_company(np.random.default_rng([2, number]), Staging(4, spacing_m, spares=spares))
    watch = SortingWatch(numbered(4))
    watch_recording(watch, company.frames)
    assert {member.serials for member in watch.members} == set(company.truth)


def test_a_number_of_performers_that_is_too_high_is_not_made_up_by_guessing():
    company = draw_company(np.random.default_rng(0), Staging(2, 1.5, "in file", ARMS_DOWN, [LAYOUTS[6]] * 2))
    watch = SortingWatch(numbered(3))
    watch_recording(watch, company.frames)
    assert watch.guess_the_rest() == []
    assert "Check the number of performers, since there seem to be 2." in watch.explain_failure("it")


def test_someone_who_never_keeps_still_does_not_cost_the_other_their_bvh():
    staging = Staging(2, 1.5, "in file", T_POSE, [LAYOUTS[6]] * 2)
    frames, (still, restless), _ = draw_company(np.random.default_rng(0), staging)
    slots = [at for at, device in enumerate(frames[0].devices) if device.serial in restless]
    for frame in frames:
        frame.samples["position"][slots, 0] += 0.02 * np.sin(25.0 * frame.time)
    write_csv(Path("both.csv"), frames)
    said = livetrack("solve", "both.csv", "-o", "both.bvh", "--performers", 2, code=2).stderr
    assert f"Performer 2 has {', '.join(sorted(restless))}." in said
    assert "Performer 2: No T-pose" in said
    assert "The other performers' files are written." in said
    write_csv(Path("alone.csv"), map(DeviceChoice(still), frames))
    livetrack("solve", "alone.csv", "-o", "alone.bvh")
    assert Path("both.1.bvh").read_bytes() == Path("alone.bvh").read_bytes()
    assert not Path("both.2.bvh").exists()
