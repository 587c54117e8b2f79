"""Telling several people's devices apart from their calibration poses."""

import numpy as np

from livetrack.simulation.population.holding import T_POSE
from livetrack.tracking.roles import LAYOUTS
from testkit.companies import Staging, draw_company, watched


def company_of(seed=0, **staging):
    return draw_company(np.random.default_rng(seed), Staging(**staging))


def test_two_people_with_overlapping_arms_are_sorted_and_the_headsets_wearer_is_first():
    company = company_of(arrangement="side by side", arms=T_POSE, layouts=[LAYOUTS[6], LAYOUTS[6][1:]], spares=2)
    watch, _ = watched(company.frames, 2)
    assert [member.serials for member in watch.members] == company.truth
    assert len(watch.unclaimed()) == 2
