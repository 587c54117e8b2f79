"""Telling a small jump of a device's rotation from a fast turn.

With w the rotation vector of a step that took dt, and ω the last step's angular velocity, the step misses by
m = w - ω dt. Kicks and footfalls miss by as much as a jump does, so the size of m alone cannot tell. But a limb builds
up to its turn, and swings the device through space as it goes. With r the device's roughness, which is its largest |m|
of late, a miss of over 9° and 4 r is a jump

    at once,          if it needs an angular acceleration |m| / dt² that only a far rougher movement would have, or
    one sample later, if the device then turns on as it did before, so that the next miss is -m.

At 60 Hz and below a flick may begin just as a jump does, so it mostly takes the later sample to tell.
"""

import math

import numpy as np

from livetrack.arrays import Record
from livetrack.compiling import compiled
from livetrack.geometry.vectors import Vector, add, length, nearest_on_segment, scale, store, subtract, vector

_LEAST_JUMP_RAD = math.radians(9.0)
_LEAST_SURPRISE = 4.0  # |m| / r
_GREAT_SURPRISE = 20.0
_CALM_S = 0.15  # the time constant with which roughness is forgotten
_UNKNOWN_ROUGHNESS_RAD = 0.2
_FINEST_ROUGHNESS_RAD = 1e-3
_FLICK_RAD_S2 = 600.0  # any wrist can do this from rest
_FOOTFALL_RAD_S2 = 1200.0
_MOST_SURPRISING_RAD_S2 = 15000.0  # the acceleration times the surprise; real kicks reach 12,000
_LEAST_LEVER_M = 0.012  # a true turn moves a device as if it were at least this far from the axis
_TIMING_SLACK = 2.0  # a step may really have taken from no time up to this many times dt
_UNDONE_SHARE = 0.25  # two misses cancel if they leave less than this of the first
_DOUBT_S = 0.25

TURNING = np.dtype(
    [
        ("spin", "f8", 3),  # ω
        ("roughness_rad", "f8"),
        ("suspect", "f8", 3),  # the last miss, if the next sample is to decide on it; otherwise zero
        ("jump", "f8", 3),  # the miss of the last jump
        ("doubted_until", "f8"),
    ]
)
_ZERO = (0.0, 0.0, 0.0)


@compiled
def forget_turning(turning: Record) -> None:
    """Start afresh, as after a loss."""
    store(turning.spin, _ZERO)
    store(turning.suspect, _ZERO)
    turning.roughness_rad = _UNKNOWN_ROUGHNESS_RAD
    turning.doubted_until = -math.inf


@compiled
def follow_turning(turning: Record, step: Vector, swerve_m: float, elapsed_s: float, time: float) -> None:
    """Take in a step's rotation vector, and how far its position missed. A jump sets `doubted_until`."""
    expected = scale(vector(turning.spin), elapsed_s)
    miss = subtract(step, expected)
    suspect = vector(turning.suspect)
    store(turning.suspect, _ZERO)

    if time < turning.doubted_until and _cancels(miss, vector(turning.jump)):
        turning.doubted_until = -math.inf
        return
    if _cancels(miss, suspect):
        _doubt(turning, suspect, time)
    elif _is_jump_at_once(turning, step, expected, swerve_m, elapsed_s):
        _doubt(turning, miss, time)
        return
    else:
        turning.roughness_rad = max(turning.roughness_rad * math.exp(-elapsed_s / _CALM_S), length(miss))
    store(turning.spin, scale(step, 1.0 / elapsed_s))


@compiled
def _is_jump_at_once(turning: Record, step: Vector, expected: Vector, swerve_m: float, elapsed_s: float) -> bool:
    """Return whether a step is a jump by itself. One that the next step is to decide on is kept as the suspect."""
    miss = subtract(step, expected)
    miss_rad = length(miss)
    surprise = miss_rad / max(turning.roughness_rad, _FINEST_ROUGHNESS_RAD)
    if miss_rad < _LEAST_JUMP_RAD or surprise < _LEAST_SURPRISE:
        return False
    if length(subtract(step, nearest_on_segment(step, _ZERO, scale(expected, _TIMING_SLACK)))) < _LEAST_JUMP_RAD:
        return False
    acceleration_rad_s2 = miss_rad / elapsed_s**2
    is_on_the_spot = swerve_m < _LEAST_LEVER_M * miss_rad
    if acceleration_rad_s2 > _FLICK_RAD_S2 and acceleration_rad_s2 * surprise > _MOST_SURPRISING_RAD_S2:
        return True
    if acceleration_rad_s2 > _FOOTFALL_RAD_S2 and is_on_the_spot:
        return True
    if is_on_the_spot or surprise > _GREAT_SURPRISE:
        store(turning.suspect, miss)
    return False


@compiled
def _cancels(miss: Vector, earlier: Vector) -> bool:
    return length(add(miss, earlier)) < _UNDONE_SHARE * length(earlier)


@compiled
def _doubt(turning: Record, miss: Vector, time: float) -> None:
    store(turning.jump, miss)
    turning.doubted_until = time + _DOUBT_S
