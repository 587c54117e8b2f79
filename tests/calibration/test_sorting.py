"""Telling several people's devices apart from their calibration poses."""

import numpy as np
import pytest

from livetrack.calibration.sorting.members import Found, Member, numbered, placed
from livetrack.calibration.sorting.watch import SortingWatch
from livetrack.simulation.population.holding import A_POSE, T_POSE
from livetrack.tracking.frame import Frame
from livetrack.tracking.roles import LAYOUTS
from testkit.companies import ARRANGEMENTS, Staging, companies, draw_company, watched
from testkit.held_rigs import finding_in, held_rigs


def company_of(seed=0, **staging):
    return draw_company(np.random.default_rng(seed), Staging(**staging))


def sorted_serials(watch):
    return {member.serials for member in watch.members if member.is_sorted}


def test_two_people_with_overlapping_arms_are_sorted_and_the_headsets_wearer_is_first():
    company = company_of(arrangement="side by side", arms=T_POSE, layouts=[LAYOUTS[6], LAYOUTS[6][1:]], spares=2)
    watch, _ = watched(company.frames, 2)
    assert [member.serials for member in watch.members] == company.truth
    assert len(watch.unclaimed()) == 2


@pytest.mark.parametrize("arrangement", ARRANGEMENTS)
def test_three_people_are_sorted_however_they_stand(arrangement):
    company = company_of(people=3, spacing_m=1.2, arrangement=arrangement, has_roles=True)
    assert sorted_serials(watched(company.frames, 3)[0]) == set(company.truth)


def test_the_order_of_the_devices_changes_nothing():
    frames = company_of(people=3, spacing_m=1.3, arms=A_POSE, layouts=[LAYOUTS[6]] * 3).frames
    devices = frames[0].devices[::-1]
    backwards = [Frame(frame.time, devices, frame.samples[::-1].copy()) for frame in frames]
    (watch, time), (other_watch, other_time) = watched(frames, 3), watched(backwards, 3)
    assert watch.is_done
    assert (watch.members, time) == (other_watch.members, other_time)


@pytest.mark.slow
def test_people_who_pose_in_turn_are_sorted_one_at_a_time():
    company = company_of(spacing_m=1.8, is_in_turn=True, arms=T_POSE)
    watch = SortingWatch(numbered(2))
    batches = [members for frame in company.frames if (members := watch.observe(frame))]
    assert list(map(len, batches)) == [1, 1]
    assert sorted_serials(watch) == set(company.truth)


def test_a_known_performer_is_left_alone_and_one_device_says_who_the_other_is():
    company = company_of(people=3, spacing_m=1.3, arms=T_POSE, has_kinds=True)
    known = Member("Cy", company.truth[2], is_sorted=True)
    watch = SortingWatch([Member("Ben", frozenset([min(company.truth[1])])), known, Member("Anna")])
    newly = [member for frame in company.frames for member in watch.observe(frame)]
    assert {member.name: member.serials for member in newly} == {"Anna": company.truth[0], "Ben": company.truth[1]}
    assert watch.members[1] is known


def test_the_first_place_is_kept_for_a_headset_that_is_still_to_come():
    early = Found(frozenset("a"), has_headset=False)
    assert [member.name for member in placed(numbered(3), [early], is_headset_to_come=True).values()] == ["2"]
    assert [member.name for member in placed(numbered(3), [early], is_headset_to_come=False).values()] == ["1"]


def test_hands_in_one_spot_wait_for_the_arms_to_come_down():
    """Both wear trackers on their hands, which may be turned any way, so nothing in the pose tells them apart."""
    company = company_of(arrangement="side by side", arms=T_POSE, spacing_m=1.5, layouts=[LAYOUTS[6]] * 2)
    frames = [frame for frame in company.frames if frame.time >= company.posed_at_s]
    posed = frames[0]
    slots = [[at for at, device in enumerate(posed.devices) if device.serial in own] for own in company.truth]
    gaps_m = posed.positions[slots[0], None] - posed.positions[slots[1]]
    one, other = np.unravel_index(np.linalg.norm(gaps_m, axis=-1).argmin(), gaps_m.shape[:2])
    for frame in frames:
        frame.samples["position"][slots[1]] += gaps_m[one, other]
        frame.samples["rotation"][[slots[0][one], slots[1][other]]] = (0.0, 0.0, 0.0, 1.0)
    holding, _ = watched([frame for frame in frames if frame.time < company.posed_at_s + 0.9], 2)
    assert not sorted_serials(holding)
    assert "it is not clear who wears" in holding.prompt()
    assert all(posed.devices[slot].serial in holding.prompt() for slot in (slots[0][one], slots[1][other]))
    assert sorted_serials(watched(frames, 2)[0]) == set(company.truth)


def test_more_people_than_were_asked_for_are_refused():
    company = company_of(people=3, spacing_m=2.0, arms=T_POSE, layouts=[LAYOUTS[6]] * 3)
    watch, _ = watched([frame for frame in company.frames if frame.time >= company.posed_at_s], 2)
    assert not sorted_serials(watch)
    assert "3 people pose, and only 2 are wanted. Check the number" in watch.explain_failure("it")


def test_hands_and_feet_alone_are_a_performer():
    for rig in held_rigs(1, 3, LAYOUTS[5][1:], T_POSE):
        finding = finding_in(rig.frames([""] * 4))
        assert rig.truth.roles in [way.calibration.roles for way in (finding, finding.turned_round) if way]


def test_hands_and_feet_in_a_low_a_pose_are_seldom_taken_for_hands_and_knees():
    findings = [finding_in(rig.frames([""] * 4)) for rig in held_rigs(5, 40, LAYOUTS[5][1:], A_POSE)]
    assert sum(map(bool, findings)) >= 38


@pytest.mark.slow
@pytest.mark.parametrize(("people", "least_right"), [(2, 18), (4, 12)])
def test_most_companies_are_sorted_and_none_is_mixed(people, least_right):
    right = 0
    for company in companies(7, 20, Staging(people, spacing_m=1.2, spares=2)):
        watch, _ = watched(company.frames, people)
        assert sorted_serials(watch) <= set(company.truth)
        right += watch.is_done
    assert right >= least_right
