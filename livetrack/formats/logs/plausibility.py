"""Whether a log's units and axes make sense for a person. Nothing is guessed without a word."""

from collections.abc import Mapping

import numpy as np

from livetrack.arrays import Floats
from livetrack.errors import LivetrackError
from livetrack.formats.logs.options import TIME_UNITS_S, UNITS_M
from livetrack.geometry.rotations import inverse, rotate
from livetrack.progress import Say
from livetrack.tracking.frame import Device
from livetrack.tracking.roles import BONE_OF_ROLE, PROP

Poses = Mapping[Device, Floats]  # each device's first good ones, (n, 7)

# Pairs are the least and the most.
_STEPS_S = (5e-5, 1.0)  # between a device's times, if those are to be taken as seconds
_SLOWEST_STEP_S = 0.11  # that goes without a word
_USUAL_STEPS_S = (1 / 999, 1 / 20)  # which another unit of time must give
_WIDEST_ROOM_M = 15.0
_FARTHEST_M = 40.0  # from the origin, for a lone device
_HEAD_HEIGHTS_M = (0.9, 2.3)
_STANDING_HEAD_M = (1.25, 2.1)
_BODY_SIZES_M = (1.0, 2.8)  # between the two devices that are farthest apart
_SMALLEST_BODY_M = 0.22
_CLEARLY_M = 0.07  # behind or beside the headset
_BELOW_THE_HEAD = ("waist", "left_foot", "right_foot", "left_ankle", "right_ankle")


def is_in_seconds(step: float) -> bool:
    return _STEPS_S[0] <= step < _STEPS_S[1]


def time_unit(step: float, say: Say) -> str:
    """Guess the unit of a log's times from the usual step between one device's."""
    if is_in_seconds(step):
        if step > _SLOWEST_STEP_S:
            say(f"its times go up by {step:g}, which is slow for seconds. If they are not, give --input-time-unit")
        return "s"
    for unit, seconds in TIME_UNITS_S.items():
        if _USUAL_STEPS_S[0] <= step * seconds <= _USUAL_STEPS_S[1]:
            say(f"its times go up by {step:g}, so they are taken as {unit}. --input-time-unit says otherwise")
            return unit
    raise LivetrackError(
        f"Its times go up by {step:g}, which is no usual rate. Give --input-time-unit ({', '.join(TIME_UNITS_S)}), "
        "or --input-rate if they count frames."
    )


def _places(poses: Poses) -> dict[Device, Floats]:
    return {device: np.median(own[:, :3], axis=0) for device, own in poses.items()}


def _spread(places: list[Floats]) -> float:
    return float(np.linalg.norm(np.array(places)[:, None] - places, axis=-1).max()) if places else 0.0


def length_unit(poses: Poses, say: Say) -> str:
    """Guess a log's unit of length: metres, unless the devices would then be farther apart than any room allows."""
    places = _places({device: own for device, own in poses.items() if device.role != PROP} or poses)
    spread = _spread(list(places.values()))
    farthest = max((abs(place).max() for place in places.values()), default=0.0)
    if spread < _WIDEST_ROOM_M and (len(places) > 1 or farthest < _FARTHEST_M):
        return "m"
    heights = [place[1] for device, place in places.items() if device.role == "head"][:1]
    for size, (least, most) in (*((height, _HEAD_HEIGHTS_M) for height in heights), (spread, _BODY_SIZES_M)):
        if len(fitting := [unit for unit in ("cm", "mm", "in") if least <= size * UNITS_M[unit] <= most]) == 1:
            say(f"its positions reach {farthest:.0f}, so they are taken as {fitting[0]}. --input-unit says otherwise")
            return fitting[0]
    raise LivetrackError(
        f"Its positions reach {farthest:.4g}, which is not metres. Give --input-unit ({', '.join(UNITS_M)})."
    )


def _seen_from(head: Floats, other: Floats) -> Floats:
    """Return the usual place of one device in another's frame."""
    count = min(len(head), len(other))
    return np.median(rotate(inverse(head[:count, 3:]), other[:count, :3] - head[:count, :3]), axis=0)


def _stands_along(places: list[Floats], axis: int) -> bool:
    heights = [place[axis] for place in places]
    return bool(_STANDING_HEAD_M[0] < max(heights) < _STANDING_HEAD_M[1] and min(heights) > -0.15)


def _worn(poses: Poses) -> dict[str, Floats]:
    """Return the worn devices' poses by role. If no head is named, head, waist and feet are told by their places."""
    worn = {device.role: own for device, own in poses.items() if device.role in BONE_OF_ROLE}
    places = _places({device: own for device, own in poses.items() if not device.role})
    if "head" not in worn and len(places) >= 3 and _stands_along(list(places.values()), 1):
        rising = sorted(places, key=lambda device: places[device][1])
        feet = {role: poses[d] for role, d in zip(_BELOW_THE_HEAD[1:3], rising, strict=False) if places[d][1] < 0.4}
        below = {device: places[device] - places[rising[-1]] for device in rising}
        middle = [d for d, (x, y, z) in below.items() if -0.85 < y < -0.5 and np.hypot(x, z) < 0.3]
        worn = {"head": poses[rising[-1]], **feet} | ({"waist": poses[middle[0]]} if len(middle) == 1 else {}) | worn
    return worn


def doubt(poses: Poses, has_axes: bool) -> str:
    """Return what is wrong with poses that should be in metres and our axes by now, if anything is."""
    size = np.median(np.linalg.norm(np.concatenate([np.eye(4), *(own[:, 3:] for own in poses.values())]), axis=1))
    if abs(size - 1.0) > 0.03:
        return "its rotations are no unit quaternions, nor matrices row by row. Check its columns"
    places = [place for device, place in _places(poses).items() if device.role != PROP]
    worn = _worn(poses)
    spread = _spread([np.median(own[:, :3], axis=0) for own in worn.values()])
    if spread > _BODY_SIZES_M[1] or (len(worn) > 2 and spread < _SMALLEST_BODY_M):
        return f"the devices on the body are {spread:.2f} m apart. If that is wrong, check --input-unit"
    if len(places) > 2 and _stands_along(places, 2) and not _stands_along(places, 1):
        return (
            "Z seems to be up. If it is, give --input-axes blender for a right-handed log, or unreal for a left-handed"
        )
    if "head" not in worn or len(worn) < 2 or np.median(worn["head"][:, 1]) < 0.5:  # lying, where nothing below holds
        return ""
    if np.median(rotate(worn["head"][:, 3:], np.array([0.0, 1.0, 0.0]))[:, 1]) < 0.3:
        return "the head is not upright. If its device is a headset, check --input-quaternions and --input-axes"
    aside_m, behind_m = _body_from_head(worn)
    if has_axes and (behind_m < -_CLEARLY_M or abs(aside_m) > max(behind_m, _CLEARLY_M)):
        return "the headset does not look the way that the body stands. Check that --input-axes is right for this log"
    if behind_m < -_CLEARLY_M:
        return "the headset looks backwards, as it does in a left-handed log. If it is one, give --input-axes unity"
    return ""


def _body_from_head(worn: Mapping[str, Floats]) -> tuple[float, float]:
    """Return how far the body is to the headset's right, and how far behind it.

    A standing body is behind its headset, and hands are seldom far behind.
    """
    level = worn["head"].copy()
    level[:, [3, 5]] = 0.0
    level[:, 3:] /= np.linalg.norm(level[:, 3:], axis=1, keepdims=True) + 1e-9
    seen = {role: _seen_from(level, own) for role, own in worn.items()}
    body = [
        seen[role] for role in _BELOW_THE_HEAD if role in seen and seen[role][1] < (-0.5 if role == "waist" else -1.25)
    ]
    if body:
        aside_m, _, behind_m = np.mean(body, axis=0).tolist()
        return aside_m, behind_m
    hands = [seen[role][2] for role in ("left_hand", "right_hand") if role in seen]
    return 0.0, -min(hands) if len(hands) == 2 and min(hands) > 0.17 else 0.0
