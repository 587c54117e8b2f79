"""Finding the best cycle: a stride if the motion has any, and otherwise a few seconds that end as they began.

A stride runs from a frame until the legs first come back to how they were in it. Left and right are told apart, so
after one step they are furthest from that. Lengths are as they would be on an adult.
"""

import math
from typing import NamedTuple

import numpy as np

from livetrack.animation.loops.traces import Traces
from livetrack.arrays import Bools, Floats, Ints

SHORTEST_CYCLE_S = 0.35
LEAST_FRAMES = 5
_STARTS_HZ = 60.0  # more are not worth trying
_LONGEST_STRIDE_S = 3.5
_LEAST_SWING_M = 0.06  # how far the legs get from where they began
_COME_BACK = 0.5  # the share of that within which they have come back
_GONE_AGAIN = 0.7
_MOST_STANDING = 0.2  # of a stride's frames
_LEAST_FOOT_PATH_M = 0.25  # of each foot in a stride
_WALKING_FOOT_PATH_M = 0.7  # less may be a shuffle in an idle
_LEAST_SHUFFLING = 0.3  # the share of a motion that shorter strides must fill
_PIVOT_RAD = math.radians(30.0)
_PIVOT_RADIUS_M = 0.4  # a stride that turns more than that, more tightly than this, is a turn
# Beside the gap as a share of the swing. In a small room all strides are curved, but for the one that stops.
_COST_OF_TURNING = ((0.0, 0.5, math.pi), (0.0, 0.25, 0.4))  # radians, and their costs
_COST_OF_ODD_SPEED = 0.3  # for twice the usual speed, or none
_COST_OF_ROUGHNESS = 0.015  # of either end
_IDLE_S = (2.0, 8.0)
_IDLE_LENGTHS_HZ = 30.0
_LEAST_SHARE_OF_AN_IDLE = 0.5  # of a clip that is too short for those lengths
_LIVELINESS_M = (0.005, 0.05)  # the spread of poses in an idle counts in its favour, within these
_LEAST_GAP_M = 0.002  # so that the longer of two perfect idles wins
_ARM_M = 0.3  # a turn counts as the distance that it moves a point so far out
_GOOD_STRIDE_GAP = 0.3  # as a share of its swing
_GOOD_IDLE_GAP_M = 0.06


class Cycle(NamedTuple):
    first_frame: int
    frame_count: int  # the frame after them is like the first
    is_stride: bool
    gap_m: float  # between those two: the RMS over the main joints, of their places and of where they are heading
    is_good: bool


def _distances(rows: Floats, starts: Ints, ends: Ints) -> Floats:
    gaps = rows[ends] - rows[starts]
    return np.sqrt(np.einsum("ij,ij->i", gaps, gaps))


def _totals(values: Floats | Bools) -> Floats:
    """Return running sums T, such that T[b] - T[a] is the sum over the frames from a up to b."""
    return np.concatenate([np.zeros((1, *values.shape[1:])), values.cumsum(axis=0)])


def _last_frames(traces: Traces, is_barred: Bools) -> Ints:
    """Return, for each frame, the last that a cycle from it can reach without a barred frame or a leap."""
    frames = np.arange(len(traces))
    stops = np.where(is_barred, frames - 1, np.where(traces.leaps, frames, len(traces) - 1))
    return np.minimum.accumulate(stops[::-1])[::-1]


def _first_returns(traces: Traces, starts: Ints, lasts: Ints) -> tuple[Ints, Floats]:
    """Return the frame at which the legs first come back from each start, or 0, and how far they went meanwhile."""
    ends = np.zeros(len(starts), int)
    swings_m = np.zeros(len(starts))
    gaps_m = np.full(len(starts), np.inf)
    open_ = np.arange(len(starts))
    shortest = max(SHORTEST_CYCLE_S / traces.frame_time_s, LEAST_FRAMES)
    for lag in range(1, round(_LONGEST_STRIDE_S / traces.frame_time_s)):
        open_ = open_[starts[open_] + lag <= lasts[open_]]
        apart_m = _distances(traces.legs, starts[open_], starts[open_] + lag)
        has_left_again = (ends[open_] > 0) & (apart_m > _GONE_AGAIN * swings_m[open_])
        open_ = open_[~has_left_again]
        apart_m = apart_m[~has_left_again]
        swings_m[open_] = np.maximum(swings_m[open_], apart_m)
        is_back = (apart_m < np.minimum(_COME_BACK * swings_m[open_], gaps_m[open_])) & (lag >= shortest)
        is_back &= swings_m[open_] > _LEAST_SWING_M
        back = open_[is_back]
        gaps_m[back] = apart_m[is_back]
        ends[back] = starts[back] + lag
    return ends, swings_m


def _best_stride(traces: Traces, starts: Ints, lasts: Ints) -> Cycle | None:
    """Return the stride that closes best, turns least and has the most usual speed, if this is a motion of strides."""
    ends, swings_m = _first_returns(traces, starts, lasts)
    start_count = len(starts)
    counts = ends - starts
    standing = _totals(traces.is_standing)
    foot_paths_m = _totals(traces.foot_speeds * traces.frame_time_s)
    paths_m = (foot_paths_m[ends] - foot_paths_m[starts]).min(axis=1)
    turns_rad = abs(traces.headings_rad[ends] - traces.headings_rad[starts])
    is_pivot = (turns_rad > _PIVOT_RAD) & (_distances(traces.hips, starts, ends) < _PIVOT_RADIUS_M * turns_rad)
    is_stride = (ends > 0) & (paths_m > _LEAST_FOOT_PATH_M) & ~is_pivot
    is_stride &= standing[ends] - standing[starts] <= _MOST_STANDING * counts
    if (is_long := is_stride & (paths_m > _WALKING_FOOT_PATH_M)).any():
        is_stride = is_long
    elif not is_stride.any() or _starts_within(starts, is_stride, counts) < _LEAST_SHUFFLING * start_count:
        return None
    starts, ends, counts = starts[is_stride], ends[is_stride], counts[is_stride]
    gaps_m = _distances(traces.body, starts, ends)
    gap_shares = gaps_m / swings_m[is_stride]
    speeds = paths_m[is_stride] / counts
    costs = gap_shares + np.interp(turns_rad[is_stride], *_COST_OF_TURNING)
    costs += _COST_OF_ODD_SPEED * abs(speeds / np.median(speeds) - 1.0)
    costs += _COST_OF_ROUGHNESS * (traces.roughness[starts] + traces.roughness[ends])
    best = np.argmin(costs)
    is_good = bool(gap_shares[best] < _GOOD_STRIDE_GAP)
    return Cycle(int(starts[best]), int(counts[best]), True, float(gaps_m[best]), is_good)


def _starts_within(starts: Ints, is_stride: Bools, counts: Ints) -> int:
    """Return how many of the starts lie within some stride."""
    reached = np.maximum.accumulate(np.where(is_stride, starts + counts, 0))
    return int((starts < reached).sum())


def _best_idle(traces: Traces, starts: Ints, lasts: Ints) -> Cycle | None:
    """Return the spell whose ends are most alike, for its length and for the life in it."""
    room = int((lasts - starts).max())
    longest = min(round(_IDLE_S[1] / traces.frame_time_s), room)
    shortest = min(_IDLE_S[0] / traces.frame_time_s, _LEAST_SHARE_OF_AN_IDLE * room)
    shortest = math.ceil(max(shortest, SHORTEST_CYCLE_S / traces.frame_time_s, LEAST_FRAMES))
    rows = np.column_stack([traces.body, traces.hips, _ARM_M * traces.headings_rad])
    sums = _totals(traces.body)
    squares = _totals((traces.body**2).sum(axis=1))
    best = None
    least_cost = math.inf
    for count in range(longest, shortest - 1, -max(round(1.0 / (_IDLE_LENGTHS_HZ * traces.frame_time_s)), 1)):
        firsts = starts[starts + count <= lasts]
        ends = firsts + count
        gaps_m = _distances(rows, firsts, ends)
        variances = (squares[ends] - squares[firsts]) / count - (_distances(sums, firsts, ends) / count) ** 2
        liveliness_m = np.clip(np.sqrt(np.maximum(variances, 0.0)), *_LIVELINESS_M)
        costs = (gaps_m + _LEAST_GAP_M) / np.sqrt(liveliness_m * count)
        at = np.argmin(costs)
        if costs[at] < least_cost:
            least_cost = costs[at]
            best = Cycle(int(firsts[at]), count, False, float(gaps_m[at]), bool(gaps_m[at] < _GOOD_IDLE_GAP_M))
    return best


def best_cycle(traces: Traces, is_barred: Bools, strides_only: bool = False) -> Cycle | None:
    """Return the best cycle that has none of the barred frames, or None if there is no room for one."""
    lasts = _last_frames(traces, is_barred)
    starts = np.flatnonzero(~is_barred)[:: max(round(1.0 / (_STARTS_HZ * traces.frame_time_s)), 1)]
    if not len(starts):
        return None
    stride = _best_stride(traces, starts, lasts[starts])
    return stride if stride or strides_only else _best_idle(traces, starts, lasts[starts])
