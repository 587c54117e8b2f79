"""Ways to divide the devices among figures, each found as one linear assignment to all of the figures' roles.

A division's gain is what it saves against leaving every device out. Any two devices fit the arms of some figure, so
supposing that there is a person costs about what those two would gain.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from livetrack.arrays import Bools, Floats, Ints
from livetrack.calibration.sorting.figures import GOOD_FIT_COST, Figure, Work
from livetrack.calibration.sorting.members import FEWEST_DEVICES
from livetrack.limits import MOST_PERFORMERS
from livetrack.tracking.roles import WORN_ROLES

Group = frozenset[int]  # one person's devices, as indices in the stance
Division = frozenset[Group]

LEFT_OUT_COST = 25.0  # of a device: most of those in a room are worn
PERSON_COST = 46.0
_SLACK = 26.0  # a division that gains less than the best by more than this is not proposed
_NEAREST_PEOPLE_M = 0.3  # between their axes
_BEAM = 8  # so many sets of each size are extended by a further figure
_MOST_DIVISIONS = 12
_ASSIGNMENTS_IN_A_PIECE = 25
_NOBODY = -1


def divisions_among(figures: list[Figure]) -> Work[list[Division]]:
    """Return the division that gains the most, and those that come near it, the best first."""
    sets = yield from _best_sets(figures)
    yield
    set_gains = [_assigned(_joint_costs(each, LEFT_OUT_COST), LEFT_OUT_COST, PERSON_COST)[0] for each in sets]
    yield
    gains: dict[Division, float] = {}
    tries = 0
    for chosen in (each for each, gain in zip(sets, set_gains, strict=True) if gain > max(set_gains) - _SLACK):
        for gain, owners in _variations(chosen):
            groups = (frozenset(np.flatnonzero(owners == owner).tolist()) for owner in range(len(chosen)))
            division = frozenset(group for group in groups if len(group) >= FEWEST_DEVICES)
            gains[division] = max(gain, gains.get(division, -np.inf))
            tries += 1
            if tries % _ASSIGNMENTS_IN_A_PIECE == 0:
                yield
    best = sorted(gains, key=lambda division: -gains[division])[:_MOST_DIVISIONS]
    return [division for division in best if gains[division] > gains[best[0]] - _SLACK]


def _best_sets(figures: list[Figure]) -> Work[list[list[Figure]]]:
    """Return the sets of figures, of each size, that gain the most from devices that fit well (a beam search)."""
    are_apart = _are_apart(figures)
    gains: dict[frozenset[int], float] = {}
    beam: list[frozenset[int]] = [frozenset()]
    best: list[frozenset[int]] = []
    tries = 0
    for _ in range(MOST_PERFORMERS + 1):  # one more, to notice that there are too many
        larger: dict[frozenset[int], float] = {}
        for chosen in beam:
            for at in np.flatnonzero(are_apart[list(chosen)].all(axis=0)).tolist():
                hope = gains.get(chosen, 0.0) + figures[at].gain
                if len(larger) >= _BEAM and hope < sorted(larger.values())[-_BEAM]:
                    break
                if (extended := chosen | {at}) not in larger:
                    costs = _joint_costs([figures[each] for each in sorted(extended)], GOOD_FIT_COST)
                    larger[extended] = _assigned(costs, GOOD_FIT_COST, 2.0 * GOOD_FIT_COST)[0]
                    tries += 1
                    if tries % _ASSIGNMENTS_IN_A_PIECE == 0:
                        yield
        gains |= larger
        beam = sorted(larger, key=lambda chosen: -larger[chosen])[:_BEAM]
        best += beam
    return [[figures[at] for at in sorted(chosen)] for chosen in best]


def _are_apart(figures: list[Figure]) -> Bools:
    """Return whether each two figures can both be people: they stand apart, and have different arms."""
    pairs = np.array([figure.pair for figure in figures])
    axes_m = np.array([figure.axis_m for figure in figures])
    share_a_device = (pairs[:, None, :, None] == pairs[:, None]).any(axis=(2, 3))
    return (np.linalg.norm(axes_m[:, None] - axes_m, axis=-1) > _NEAREST_PEOPLE_M) & ~share_a_device


def _joint_costs(figures: Sequence[Figure], left_out_cost: float) -> Floats:
    """Return each device's cost in each role of each figure, and then in as many columns for being left out."""
    count = len(figures[0].costs)
    costs = np.hstack([*(figure.costs for figure in figures), np.full((count, count), left_out_cost)])
    rows = np.concatenate([figure.pair for figure in figures])
    columns = [at * len(WORN_ROLES) + end for at, figure in enumerate(figures) for end in figure.ends]
    of_arms = costs[rows, columns]
    costs[rows] = np.inf
    costs[:, columns] = np.inf
    costs[rows, columns] = of_arms
    return costs


def _assigned(costs: Floats, left_out_cost: float, person_cost: float) -> tuple[float, Ints]:
    """Return the gain of the cheapest assignment, and the figure that it gives each device to."""
    rows, columns = linear_sum_assignment(costs)
    people = (costs.shape[1] - len(rows)) // len(WORN_ROLES)
    gain = len(rows) * left_out_cost - float(costs[rows, columns].sum()) - people * person_cost
    owners = columns // len(WORN_ROLES)
    return gain, np.where(owners < people, owners, _NOBODY)


def _variations(figures: Sequence[Figure]) -> Iterator[tuple[float, Ints]]:
    """Give the cheapest assignment, and the cheapest in which each device that another figure could use goes there."""
    costs = _joint_costs(figures, LEFT_OUT_COST)
    gain, owners = _assigned(costs, LEFT_OUT_COST, PERSON_COST)
    yield gain, owners
    roles = len(WORN_ROLES)
    least_costs = costs[:, : len(figures) * roles].reshape(len(costs), len(figures), roles).min(axis=2)
    for device, figure in np.argwhere(least_costs < LEFT_OUT_COST + 0.25 * _SLACK):
        if figure != owners[device]:
            own = np.s_[device, figure * roles : (figure + 1) * roles]
            forced = costs.copy()
            forced[device] = np.inf
            forced[own] = costs[own]
            yield _assigned(forced, LEFT_OUT_COST, PERSON_COST)
