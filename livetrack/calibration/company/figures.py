"""Where in a roomful of devices someone may be holding a pose.

A figure is one of `pose.assignment`'s templates, laid on a level pair of devices as the ends of its arms. Its gain is
what its cheapest reading saves against leaving every device out, if nobody else wants any of them. Any two devices
fit the arms of some figure, so supposing that there is a person costs about what those two would gain.
"""

from collections.abc import Generator
from typing import NamedTuple, TypeVar

import numpy as np

from livetrack.arrays import Floats, Ints
from livetrack.calibration.pose.assignment import (
    Laid,
    arm_places,
    cheapest_reading,
    lay_templates,
    level_pairs,
    spare_cost,
)
from livetrack.calibration.pose.hints import Hint, doubts
from livetrack.calibration.pose.stance import Stance

_Result = TypeVar("_Result")
Work = Generator[None, None, _Result]  # yields after each piece, of a millisecond or two

HORIZONTAL = [0, 2]
LEFT_OUT_COST = 8.0  # of each device, on top of what one person's reading counts: most devices in a room are worn
PERSON_COST = 46.0
STEADY_M = 0.03  # a hand that strays further in a stance is no part of a pose
_WIDEST_ARMS_M = 2.4
# Some device is on the trunk or the head, and so near the upright axis through the middle of the arms.
_OFF_AXIS_SIDEWAYS_M = 0.28
_OFF_AXIS_AHEAD_M = 0.45
_HIGHEST_ABOVE_ARMS_M = 1.25
_OVERHEAD_M = 0.25  # a device this near to the axis is the same person's
_LOWEST_ON_A_FLOOR_M = (-0.1, 0.3)  # the lowest device shows that the floor is at 0, if the highest is above
_LOWEST_HEAD_M = 0.8
_LOWEST_HANDS_M = 0.33
_COSTS_IN_A_PIECE = 600  # pairs times devices
_WAYS_FOR_A_PAIR = 3
_MOST_FIGURES = 40
_FIGURES_IN_A_PIECE = 6


class Figure(NamedTuple):
    gain: float
    pair: Ints  # the devices at the arms' ends, left and right
    ends: list[int]  # the columns of those two's roles
    costs: Floats  # (devices, roles)
    axis_m: Floats  # x and z of the middle of the arms


def left_out_costs(hints: list[Hint]) -> Floats:
    """Return what it costs to suppose of each device that nobody wears it."""
    return np.array([spare_cost(hint) + LEFT_OUT_COST for hint in hints], np.float32)


def shows_floor(stance: Stance) -> bool:
    """Return whether the devices' heights are those of people on a floor at y = 0, with something near to it."""
    heights_m = stance.positions[:, 1]
    return bool(
        _LOWEST_ON_A_FLOOR_M[0] < heights_m.min() < _LOWEST_ON_A_FLOOR_M[1] and heights_m.max() > _LOWEST_HEAD_M
    )


def figures_in(stance: Stance, hints: list[Hint]) -> Work[list[Figure]]:
    """Return the best figure on each promising pair, those with the most gain first."""
    pairs = _pairs_about_a_trunk(stance, hints)
    spare_costs = left_out_costs(hints)
    hint_doubts = doubts(hints)
    count = max(_COSTS_IN_A_PIECE // len(hints) // 2, 1)
    hopes: list[tuple[float, Laid]] = []
    for place in arm_places(hints):
        for start in range(0, len(pairs), count):
            some = pairs[start : start + count]
            laid = lay_templates(place, np.vstack([some, some[:, ::-1]]), stance.positions, hint_doubts)
            hopes += _most_hopeful(laid, some, spare_costs)
            yield
    figures = []
    for number, (_, laid) in enumerate(sorted(hopes, key=lambda hope: -hope[0])[:_MOST_FIGURES], 1):
        figures.append(_best_figure(laid, stance, hints, spare_costs))
        if number % _FIGURES_IN_A_PIECE == 0:
            yield
    return sorted((figure for figure in figures if figure.gain > 0.0), key=lambda figure: -figure.gain)


def _pairs_about_a_trunk(stance: Stance, hints: list[Hint]) -> Ints:
    """Return each steady, level pair once, if it has another device about its middle and none far above that."""
    pairs = level_pairs(stance.positions, hints)
    pairs = pairs[(pairs[:, 0] < pairs[:, 1]) & (stance.strays_m[pairs] < STEADY_M).all(axis=1)]
    if shows_floor(stance):
        pairs = pairs[stance.positions[pairs, 1].mean(axis=1) > _LOWEST_HANDS_M]
    first_m, second_m = stance.positions[pairs.T]
    across_m = (first_m - second_m)[:, HORIZONTAL]
    spans_m = np.linalg.norm(across_m, axis=-1)
    from_middles_m = stance.positions - 0.5 * (first_m + second_m)[:, None]
    from_axes_m = from_middles_m[..., HORIZONTAL]
    distances_m = np.linalg.norm(from_axes_m, axis=-1)
    sideways_m = (from_axes_m * across_m[:, None]).sum(axis=-1) / spans_m[:, None]
    is_on_trunk = (abs(sideways_m) < _OFF_AXIS_SIDEWAYS_M) & (distances_m**2 - sideways_m**2 < _OFF_AXIS_AHEAD_M**2)
    is_on_trunk[np.arange(len(pairs))[:, None], pairs] = False
    is_far_above = (distances_m < _OVERHEAD_M) & (from_middles_m[..., 1] > _HIGHEST_ABOVE_ARMS_M)
    return pairs[(spans_m < _WIDEST_ARMS_M) & is_on_trunk.any(axis=1) & ~is_far_above.any(axis=1)]


def _most_hopeful(laid: Laid, pairs: Ints, spare_costs: Floats) -> list[tuple[float, Laid]]:
    """Return each pair's most hopeful ways, with the most that they could gain: each device in its cheapest role."""
    ways = np.arange(len(laid.costs))[:, None]
    is_free = np.ones(laid.costs.shape[2], bool)
    is_free[laid.ends] = False
    least_costs = np.minimum(np.moveaxis(laid.costs, 2, 0)[is_free].min(axis=0), spare_costs)
    least_costs[ways, laid.pairs] = laid.costs[ways, laid.pairs, laid.ends]
    hopes = (spare_costs - least_costs).sum(axis=1)
    either_way = np.sort(laid.pairs, axis=1)
    found = []
    for pair in pairs:
        own = np.flatnonzero((either_way == pair).all(axis=1) & np.isfinite(hopes))
        best = own[np.argsort(-hopes[own], kind="stable")[:_WAYS_FOR_A_PAIR]]
        if len(best):
            found.append((float(hopes[best[0]]), Laid(laid.pairs[best], laid.ends, laid.costs[best])))
    return found


def _best_figure(laid: Laid, stance: Stance, hints: list[Hint], spare_costs: Floats) -> Figure:
    reading_costs = [
        cheapest_reading(costs, spare_costs, pair, laid.ends, hints).cost
        for pair, costs in zip(laid.pairs, laid.costs, strict=True)
    ]
    best = int(np.argmin(reading_costs))
    pair = laid.pairs[best]
    axis_m = stance.positions[pair].mean(axis=0)[HORIZONTAL]
    return Figure(
        float(spare_costs.sum()) - reading_costs[best] - PERSON_COST, pair, laid.ends, laid.costs[best], axis_m
    )
