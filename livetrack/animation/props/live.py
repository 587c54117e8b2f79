"""Keeping props in an avatar's hands frame by frame, with no view of what comes next."""

import math

import numpy as np

from livetrack.arrays import Floats, Record, Records
from livetrack.compiling import compiled
from livetrack.geometry.interpolation import position_between
from livetrack.geometry.quaternions import difference, inverse, quaternion, rotate, turned
from livetrack.geometry.vectors import Vector, add, length, scale, store, subtract, vector

_FARTHEST_M = 0.6  # from a palm to the tracker on a prop that it takes
_SMOOTHING_S = 0.04
_MOVING_M_S = 0.08
_SLIP_SHARE = 0.4  # of a prop's speed, below which its speed in a hand counts as steady
_STILL_M = 0.005  # within which a prop has not moved
_LET_GO_M = 0.02  # that a hand may move against a still prop, and still hold it
_THROWN_M = 0.15  # that a moving prop may go farther from a hand than where it was taken
_STRAYING_S = 0.3
_STRAYING_M_S = 0.02  # by which another hand must be steadier, beyond twice as steady, to take it over
_SETTLING_HALF_LIFE_S = 0.06
_FLIGHT_HALF_LIFE_S = 0.2

FOLLOWED_PROP = np.dtype(
    [
        ("row", "i8"),  # among the things
        ("is_held", "i8"),
        ("hand", "i8"),
        ("position", "f8", 3),
        ("velocity", "f8", 3),
        ("grips", "f8", (2, 3)),  # its position in each of the performer's palms' frames
        ("slips", "f8", (2, 3)),  # its velocity there
        ("strays", "f8", 2),  # its speed there, over a longer time
        ("taken_at_m", "f8"),  # its distance from the palm
        ("still_position", "f8", 3),  # where it last moved to
        ("still_grip", "f8", 3),
        ("shift", "f8", 3),  # from its scaled pose to the one that is shown
        ("turn", "f8", 3),  # likewise, as a rotation vector in the world
        ("unsettled_shift", "f8", 3),  # what is left of the way into the hand that took it
        ("unsettled_turn", "f8", 3),
    ]
)


@compiled
def _track(position: Floats, velocity: Floats, now: Vector, elapsed_s: float) -> None:
    """Bring a position and its smoothed velocity up to date."""
    measured = scale(subtract(now, vector(position)), 1.0 / elapsed_s)
    store(velocity, position_between(measured, vector(velocity), math.exp(-elapsed_s / _SMOOTHING_S)))
    store(position, now)


@compiled
def _is_let_go(prop: Record) -> bool:
    grip = vector(prop.grips[prop.hand])
    if length(subtract(vector(prop.position), vector(prop.still_position))) > _STILL_M:
        store(prop.still_position, vector(prop.position))
        store(prop.still_grip, grip)
    is_still = length(vector(prop.velocity)) < _MOVING_M_S
    is_left = is_still and length(subtract(grip, vector(prop.still_grip))) > _LET_GO_M
    other = 1 - prop.hand
    is_outdone = prop.strays[prop.hand] > 2.0 * prop.strays[other] + _STRAYING_M_S
    is_taken_over = is_outdone and length(vector(prop.grips[other])) < _FARTHEST_M
    return bool(is_left or is_taken_over or length(grip) > prop.taken_at_m + _THROWN_M)


@compiled
def _take(prop: Record) -> None:
    """Give a moving prop to the hand in which it is steadiest, if it is steady in one."""
    speed = length(vector(prop.velocity))
    for hand in range(2):
        distance_m = length(vector(prop.grips[hand]))
        is_steady = length(vector(prop.slips[hand])) < _SLIP_SHARE * speed
        is_best = not prop.is_held or prop.strays[hand] < prop.strays[prop.hand]
        if speed > _MOVING_M_S and is_steady and is_best and distance_m < _FARTHEST_M:
            prop.is_held = 1
            prop.hand = hand
            prop.taken_at_m = distance_m
            store(prop.still_grip, vector(prop.grips[hand]))


@compiled
def _follow(prop: Record, position: Vector, own_palms: Floats, palms: Floats, size: float, elapsed_s: float) -> None:
    """Decide who holds a prop, and fill in its shift and turn."""
    _track(prop.position, prop.velocity, position, elapsed_s)
    for hand in range(2):
        grip = rotate(inverse(quaternion(own_palms[hand, 3:])), subtract(position, vector(own_palms[hand])))
        _track(prop.grips[hand], prop.slips[hand], grip, elapsed_s)
        slip = length(vector(prop.slips[hand]))
        prop.strays[hand] = slip + (prop.strays[hand] - slip) * math.exp(-elapsed_s / _STRAYING_S)
    if prop.is_held and math.isfinite(elapsed_s) and _is_let_go(prop):
        prop.is_held = 0
    was_held = prop.is_held
    if not was_held:
        _take(prop)
    if prop.is_held:
        rotation = quaternion(palms[prop.hand, 3:])
        in_hand = add(vector(palms[prop.hand]), rotate(rotation, scale(vector(prop.grips[prop.hand]), size)))
        shift = subtract(in_hand, scale(position, size))
        turn = difference(rotation, quaternion(own_palms[prop.hand, 3:]))
        if not was_held:
            store(prop.unsettled_shift, subtract(vector(prop.shift), shift))
            store(prop.unsettled_turn, subtract(vector(prop.turn), turn))
        kept = 0.5 ** (elapsed_s / _SETTLING_HALF_LIFE_S)
        store(prop.unsettled_shift, scale(vector(prop.unsettled_shift), kept))
        store(prop.unsettled_turn, scale(vector(prop.unsettled_turn), kept))
        store(prop.shift, add(shift, vector(prop.unsettled_shift)))
        store(prop.turn, add(turn, vector(prop.unsettled_turn)))
    elif length(vector(prop.velocity)) > _MOVING_M_S or not math.isfinite(elapsed_s):
        kept = 0.5 ** (elapsed_s / _FLIGHT_HALF_LIFE_S)
        store(prop.shift, scale(vector(prop.shift), kept))
        store(prop.turn, scale(vector(prop.turn), kept))


@compiled
def place_things(props: Records, things: Floats, palms: Floats, size: float, elapsed_s: float) -> None:
    """Scale the world poses (things, 7) in place, and put the props among them in the hands that hold them.

    `palms` (2, 2, 7) are the performer's and then the avatar's. An infinite `elapsed_s` starts afresh.
    """
    for index in range(len(props)):
        position = vector(things[props[index].row])
        if elapsed_s > 0.0 and math.isfinite(length(position)):
            _follow(props[index], position, palms[0], palms[1], size, elapsed_s)
    for row in range(len(things)):
        store(things[row], scale(vector(things[row]), size))
    for index in range(len(props)):
        pose = things[props[index].row]
        store(pose, add(vector(pose), vector(props[index].shift)))
        store(pose[3:], turned(quaternion(pose[3:]), vector(props[index].turn)))
