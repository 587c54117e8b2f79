"""Ways to divide the devices among figures, each found as one linear assignment to all of the figures' roles."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from livetrack.arrays import Floats, Ints
from livetrack.calibration.company.figures import PERSON_COST, Figure, Work
from livetrack.calibration.company.members import FEWEST_DEVICES
from livetrack.limits import MOST_PERFORMERS
from livetrack.tracking.roles import WORN_ROLES

Group = frozenset[int]  # one person's devices, as indices in the stance
Division = frozenset[Group]

_SLACK = 30.0  # a division that gains less than the best by more than this is not proposed
_NEAREST_PEOPLE_M = 0.3  # between their axes
_BEAM = 6  # so many sets of each size are extended by a further figure
_MOST_DIVISIONS = 16
_ASSIGNMENTS_IN_A_PIECE = 10
_NOBODY = -1


def divisions_among(figures: list[Figure], spare_costs: Floats) -> Work[list[Division]]:
    """Return the division that gains the most, and those that come near it, the best first."""
    sets = yield from _best_sets(figures, spare_costs)
    gains: dict[Division, float] = {}
    tries = 0
    for gain, chosen in sets:
        if gain < sets[0][0] - _SLACK:
            break
        for own_gain, owners in _variations([figures[at] for at in chosen], spare_costs):
            groups = (frozenset(np.flatnonzero(owners == owner).tolist()) for owner in range(len(chosen)))
            division = frozenset(group for group in groups if len(group) >= FEWEST_DEVICES)
            gains[division] = max(own_gain, gains.get(division, -np.inf))
            tries += 1
            if tries % _ASSIGNMENTS_IN_A_PIECE == 0:
                yield
    best = sorted(gains, key=lambda division: -gains[division])[:_MOST_DIVISIONS]
    return [division for division in best if gains[division] > gains[best[0]] - _SLACK]


def _best_sets(figures: list[Figure], spare_costs: Floats) -> Work[list[tuple[float, frozenset[int]]]]:
    """Return sets of figures that can stand together, with their gains, the best first (a beam search)."""
    are_apart = np.array([[_are_apart(one, other) for other in figures] for one in figures])
    yield
    gains: dict[frozenset[int], float] = {}
    beam: list[frozenset[int]] = [frozenset()]
    for _ in range(MOST_PERFORMERS + 1):  # one more, to notice that there are too many
        larger: dict[frozenset[int], float] = {}
        for chosen in beam:
            for at in np.flatnonzero(are_apart[list(chosen)].all(axis=0)).tolist():
                hope = gains.get(chosen, 0.0) + figures[at].gain
                if len(larger) >= _BEAM and hope < sorted(larger.values())[-_BEAM]:
                    break
                if (extended := chosen | {at}) not in larger:
                    costs = _joint_costs([figures[each] for each in sorted(extended)], spare_costs)
                    larger[extended] = _assigned(costs, spare_costs)[0]
                    if len(larger) % _ASSIGNMENTS_IN_A_PIECE == 0:
                        yield
        gains |= larger
        beam = sorted(larger, key=lambda chosen: -larger[chosen])[:_BEAM]
    return sorted(((gain, chosen) for chosen, gain in gains.items()), key=lambda each: -each[0])[: 2 * _BEAM]


def _are_apart(one: Figure, other: Figure) -> bool:
    if set(one.pair.tolist()) & set(other.pair.tolist()):
        return False
    return bool(np.hypot(*(one.axis_m - other.axis_m)) > _NEAREST_PEOPLE_M)


def _joint_costs(figures: Sequence[Figure], spare_costs: Floats) -> Floats:
    """Return each device's cost in each role of each figure, and then in a column of its own for being left out."""
    left_out = np.where(np.eye(len(spare_costs), dtype=bool), spare_costs, np.inf)
    costs = np.hstack([*(figure.costs for figure in figures), left_out])
    rows = np.concatenate([figure.pair for figure in figures])
    columns = [at * len(WORN_ROLES) + end for at, figure in enumerate(figures) for end in figure.ends]
    of_arms = costs[rows, columns]
    costs[rows] = np.inf
    costs[:, columns] = np.inf
    costs[rows, columns] = of_arms
    return costs


def _assigned(costs: Floats, spare_costs: Floats) -> tuple[float, Ints]:
    """Return the gain of the cheapest assignment, and the figure that it gives each device to."""
    rows, columns = linear_sum_assignment(costs)
    is_worn = columns < costs.shape[1] - len(spare_costs)
    people = (costs.shape[1] - len(spare_costs)) // len(WORN_ROLES)
    gain = float(spare_costs.sum() - costs[rows, columns].sum()) - people * PERSON_COST
    return gain, np.where(is_worn, columns // len(WORN_ROLES), _NOBODY)


def _variations(figures: Sequence[Figure], spare_costs: Floats) -> Iterator[tuple[float, Ints]]:
    """Give the cheapest assignment, and the cheapest in which each device that another figure could use goes there."""
    costs = _joint_costs(figures, spare_costs)
    gain, owners = _assigned(costs, spare_costs)
    yield gain, owners
    roles = len(WORN_ROLES)
    least_costs = costs[:, : len(figures) * roles].reshape(len(costs), len(figures), roles).min(axis=2)
    for device, figure in np.argwhere(least_costs < spare_costs[:, None] + 0.5 * _SLACK):
        if figure != owners[device]:
            own = np.s_[device, figure * roles : (figure + 1) * roles]
            forced = costs.copy()
            forced[device] = np.inf
            forced[own] = costs[own]
            yield _assigned(forced, spare_costs)
