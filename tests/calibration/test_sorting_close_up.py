"""People who stand so close that a wrong sorting fits the pose about as well as the right one."""

import numpy as np
import pytest

from livetrack.calibration.sorting.claims import Claim, certain_among
from livetrack.calibration.sorting.members import Found
from livetrack.calibration.sorting.waiting import why_waiting
from testkit.companies import Staging, draw_company, watched


def outcome(number, people, spacing_m):
    company = draw_company(np.random.default_rng([2029, number]), Staging(people, spacing_m, spares=2))
    watch, _ = watched(company.frames, people)
    return {member.serials for member in watch.members if member.is_sorted}, set(company.truth), watch


@pytest.mark.slow
@pytest.mark.parametrize(
    "number", [2, 7, 8], ids=["elbows in one spot", "hands at a waist and a chest", "a waist between two people"]
)
def test_a_crowded_trio_is_not_mixed_and_is_told_to_move_apart(number):
    found, truth, watch = outcome(number, 3, 0.6)
    assert found <= truth
    assert watch.is_done or "move further apart" in watch.explain_failure("it")


@pytest.mark.slow
@pytest.mark.parametrize("number", [1, 10], ids=["a neighbour's head", "a spare on a table"])
def test_a_device_that_is_not_raised_with_the_other_hand_is_no_hand(number):
    found, truth, _ = outcome(number, 4, 1.0)
    assert found == truth


def claim(serials, in_reach="", is_odd=False):
    nothing = frozenset()
    return Claim(Found(frozenset(serials), False), False, is_odd, nothing, nothing, frozenset(in_reach), nothing)


def test_a_high_device_in_reach_that_is_nobodys_holds_a_claim_up_while_someone_is_missing_or_odd():
    near, plain, odd = claim("abc", in_reach="x"), claim("def"), claim("def", is_odd=True)
    assert certain_among([near, plain], "abcdefx", 2, True) == [near, plain]
    assert certain_among([near, plain], "abcdefx", 3, True) == [plain]
    assert certain_among([near, odd], "abcdefx", 2, True) == []
    assert "--role x=prop" in why_waiting(None, [near, odd], 2).reason
    assert certain_among([near, odd], "abcdef", 2, True) == [near, odd]
