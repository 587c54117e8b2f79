"""Why devices that have each been given a role may still make no T-pose. Lengths are in statures."""

import math

from livetrack.calibration.pose.figure import ARMS_ABOVE_FLOOR, ARMS_ABOVE_FOOT_DEVICES, TALLEST_STATURE_M, Figure
from livetrack.calibration.pose.outcome import ARMS_WRONG
from livetrack.tracking.roles import PROP, place_of, role_sign

_FOOT_DEVICE_HEIGHT = 0.05
_OFF_THE_FLOOR = 0.1
_BODY_RADIUS = 0.38  # a device in the air, this near to the body's axis, is worn
_REACH_RADIUS = 0.7  # a device farther away than this cannot be worn

# Devices lying on a desk are all at one height. On a person, one is at least this far above or below the arms.
_LEAST_HEAD_HEIGHT = 0.07
_LEAST_DEPTH = 0.12

_MOST_LEAN = 0.22  # of the trunk, ahead of the feet or behind them
# How far from the line of the arms the head and the feet may be.
_MOST_HEAD_BEHIND = 0.06
_MOST_HEAD_AHEAD = 0.17
_MOST_FEET_OFFSET = 0.14

_EYE_HEIGHT = 0.935
_SHORTEST_SPAN = 0.78  # of the usual one for the height; anything less is bent arms


def objection_to(figure: Figure, worn: dict[str, int]) -> str:
    """Return, in words for the user, why a figure with these roles is no T-pose; nothing if it is one."""
    return _stray_device(figure, worn) or _misshapen(figure, worn)


def _stray_device(figure: Figure, worn: dict[str, int]) -> str:
    """Object to a device that is missing, or that was left out although it seems to be worn.

    A spare lies still, on the floor or away from the body. Anything else is worn, so it must fit.
    """
    stance = figure.stance
    positions = figure.in_statures
    limb_places = [place_of(role) for role in worn if role_sign(role)]
    lopsided = any(limb_places.count(place) == 1 for place in limb_places)
    if lopsided and stance.missing:
        return f"{stance.missing[0].label} is not tracked"
    foot_heights = [positions[index, 1] for role, index in worn.items() if place_of(role) == "foot"]
    floor = min(foot_heights) - _FOOT_DEVICE_HEIGHT if foot_heights else -ARMS_ABOVE_FLOOR
    for index, device in enumerate(stance.devices):
        if index in worn.values() or device.role == PROP:
            continue
        across, height, ahead = positions[index]
        distance = math.hypot(across, ahead)
        on_body = distance < _BODY_RADIUS and abs(height - floor) > _OFF_THE_FLOOR
        suspect = device.role or lopsided or not stance.still[index]
        if on_body or (suspect and distance < _REACH_RADIUS):
            return f"{ARMS_WRONG}, or {device.label} is out of place (--role {device.serial}=prop leaves it out)"
    return ""


def _misshapen(figure: Figure, worn: dict[str, int]) -> str:
    """Object to worn devices that together are not the shape of a person in a T-pose."""
    head = worn.get("head")
    trunk = [index for role, index in worn.items() if not role_sign(role)]
    feet = [index for role, index in worn.items() if place_of(role) in ("foot", "ankle")]
    ahead = figure.in_statures[:, 2]
    if not _is_a_person(figure, worn, feet):
        return "no device is on the head, or on the waist and legs"
    if feet and any(abs(ahead[trunk] - ahead[feet].mean()) > _MOST_LEAN):
        return "the body is not upright"
    if head is not None and not -_MOST_HEAD_BEHIND < ahead[head] < _MOST_HEAD_AHEAD:
        return ARMS_WRONG
    if feet and abs(ahead[feet].mean()) > _MOST_FEET_OFFSET:
        return ARMS_WRONG
    if _arms_are_bent(figure, head, feet):
        return ARMS_WRONG
    return ""


def _is_a_person(figure: Figure, worn: dict[str, int], feet: list[int]) -> bool:
    """Return whether the devices stand as tall as a person, and are named or many enough to be sure of it."""
    heights = figure.in_statures[:, 1]
    has_head = "head" in worn
    reaches_up = has_head and heights[worn["head"]] > _LEAST_HEAD_HEIGHT
    reaches_down = heights[list(worn.values())].min() < -_LEAST_DEPTH
    all_named = all(figure.stance.devices[index].role for index in worn.values())
    has_lower_body = "waist" in worn and len(feet) >= 2
    return bool(reaches_up or reaches_down) and (all_named or has_head or has_lower_body)


def _arms_are_bent(figure: Figure, head: int | None, feet: list[int]) -> bool:
    """Return whether the arms' span is too short for the height that the feet, or else the head, show."""
    if feet:
        arms_above_feet = -figure.in_statures[feet, 1].mean()
        return bool(_SHORTEST_SPAN * arms_above_feet > ARMS_ABOVE_FOOT_DEVICES)
    if head is None:
        return False
    from_head_m = figure.stance.positions[head, 1] / _EYE_HEIGHT
    return bool(from_head_m < TALLEST_STATURE_M and figure.stature_m < _SHORTEST_SPAN * from_head_m)
