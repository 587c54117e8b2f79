"""Recognising a T-pose, and which device is on which limb in it.

Every pair of devices that could be the arms' ends is tried. A pair gives a `figure`, the figure an `assignment` of
roles, and the roles may meet with `objections`. The cheapest T-pose that is left is taken.
"""

import math
from itertools import permutations

from livetrack.calibration.pose.assignment import assign_roles, settle_close_calls
from livetrack.calibration.pose.figure import (
    SHORTEST_STATURE_M,
    SPAN_IN_STATURES,
    TALLEST_STATURE_M,
    Figure,
    figure_between,
)
from livetrack.calibration.pose.objections import objection_to
from livetrack.calibration.pose.outcome import ARMS_WRONG, NO_ARMS, Check, NoTPose, TPose
from livetrack.calibration.pose.stance import Stance
from livetrack.geometry.rotations import to_matrix
from livetrack.tracking.roles import PROP, place_of

_MOST_ARM_SLOPE = math.tan(math.radians(12))
_LEVEL_HEAD = 0.8  # the least cosine of its tilt
_LOOKING_AHEAD_BONUS = 3.0  # in squared spreads, as the costs of roles are

_ARMS_MOVING = NoTPose(Check.ARMS_STEADY, "the arms are not held still")


def recognise(stance: Stance) -> TPose | NoTPose:
    """Return the likeliest reading of a stance as a T-pose, or why the one that came nearest is none."""
    arm_place = _arm_place(stance)
    if not arm_place:
        return NO_ARMS
    for device in stance.missing:
        if device.role not in ("", PROP):
            reason = f"{device.label} is not tracked (--role {device.serial}=prop leaves it out)"
            return NoTPose(Check.ARMS_STEADY, reason)
    attempts = [_try_arms(stance, left, right, arm_place) for left, right in _arm_pairs(stance, arm_place)]
    poses = [attempt for attempt in attempts if isinstance(attempt, TPose)]
    if poses:
        return min(poses, key=lambda pose: pose.cost)
    misses = [attempt for attempt in attempts if isinstance(attempt, NoTPose)]
    return max(misses, key=lambda miss: miss.failed, default=_ARMS_MOVING)


def _arm_place(stance: Stance) -> str:
    """Return where the arms' outermost devices are: the hands, unless the roles are known and say otherwise."""
    roles = [device.role for device in (*stance.devices, *stance.missing)]
    for place in SPAN_IN_STATURES:
        if sum(place_of(role) in (place, "") for role in roles) >= 2:
            return place
    return ""


def _arm_pairs(stance: Stance, arm_place: str) -> list[tuple[int, int]]:
    """Return each (left, right) pair of still devices that may be the arms' ends. Those named so must be in it."""
    named = [index for index, device in enumerate(stance.devices) if place_of(device.role) == arm_place]
    if not stance.still[named].all():
        return []
    unnamed = [index for index, device in enumerate(stance.devices) if not device.role and stance.still[index]]
    named_in_pair = min(len(named), 2)
    return [pair for pair in permutations(named + unnamed, 2) if len(set(named) & set(pair)) == named_in_pair]


def _try_arms(stance: Stance, left: int, right: int, arm_place: str) -> TPose | NoTPose:
    """Return the T-pose whose arms end at these two devices, or the first check that it fails."""
    across = stance.positions[left] - stance.positions[right]
    span_m = math.hypot(across[0], across[2])
    if not SHORTEST_STATURE_M < span_m / SPAN_IN_STATURES[arm_place] < TALLEST_STATURE_M:
        return NoTPose(Check.ARMS_OUT, ARMS_WRONG)
    if abs(across[1]) > _MOST_ARM_SLOPE * span_m:
        return NoTPose(Check.ARMS_LEVEL, "one arm is higher than the other")
    figure = figure_between(stance, left, right, arm_place)
    worn, roles_cost = assign_roles(figure)
    cost = roles_cost + _facing_cost(figure, worn)
    if math.isinf(cost):
        return NoTPose(Check.ARMS_OUT, "the head does not look ahead")  # most likely left and right are the other way
    if objection := objection_to(figure, worn):
        return NoTPose(Check.SHAPE, objection)
    if not stance.still[list(worn.values())].all():
        return NoTPose(Check.STILLNESS, "the pose is not held still")
    settle_close_calls(figure, worn)
    return TPose(worn=worn, arm_place=arm_place, world_from_body=figure.world_from_body, cost=cost)


def _facing_cost(figure: Figure, worn: dict[str, int]) -> float:
    """Return what the direction of the head's device adds to a figure's cost: infinity if it rules the figure out.

    A headset settles which way is forward. Any other device on the head may point anywhere, so it only hints.
    """
    if "head" not in worn:
        return 0.0
    devices = figure.stance.devices
    head = worn["head"]
    body_from_device = to_matrix(figure.world_from_body).T @ to_matrix(figure.stance.rotations[head])
    looking_ahead = -body_from_device[2, 2]  # a headset looks along its -Z
    is_level = body_from_device[1, 1] > _LEVEL_HEAD
    sides_swapped = any(devices[index].role not in ("", role) for role, index in worn.items())
    if looking_ahead < 0.0 and (sides_swapped or devices[head].kind == "headset"):
        return math.inf
    return -_LOOKING_AHEAD_BONUS * looking_ahead if is_level else 0.0
