"""People who stand so close that a wrong sorting fits the pose about as well as the right one."""

import numpy as np
import pytest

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
