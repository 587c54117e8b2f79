"""Whether a log's units and axes make sense for a person. Nothing is guessed without a word."""

from collections.abc import Callable, Mapping

import numpy as np

from livetrack.arrays import Floats
from livetrack.errors import LivetrackError
from livetrack.formats.logs.options import TIME_UNITS_S, UNITS_M
from livetrack.geometry.batches import inverted, turn
from livetrack.tracking.frame import Device
from livetrack.tracking.roles import BONE_OF_ROLE, PROP

Say = Callable[[str], None]
Poses = Mapping[Device, Floats]  # each device's first good ones, (n, 7)

_USUAL_STEPS_S, _LONGEST_STEP_S = (1 / 999, 1 / 20), 1.0
_WIDEST_ROOM_M, _FARTHEST_M = 15.0, 40.0
_HEAD_HEIGHTS_M, _BODY_SIZES_M = (0.9, 2.3), (1.0, 2.8)
_BELOW_THE_HEAD = ("waist", "left_foot", "right_foot", "left_ankle", "right_ankle")


def time_unit(step: float, say: Say) -> str:
    """From the usual step between one device's times."""
    if step < _LONGEST_STEP_S:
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
    """Metres, unless the devices would then be farther apart than any room allows."""
    places = _places({device: own for device, own in poses.items() if device.role != PROP} or poses)
    spread, farthest = _spread(list(places.values())), max((abs(place).max() for place in places.values()), default=0.0)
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
    """The usual place of one device in another's frame."""
    count = min(len(head), len(other))
    return np.median(turn(inverted(head[:count, 3:]), other[:count, :3] - head[:count, :3]), axis=0)


def doubt(poses: Poses) -> str:
    """What is wrong with poses that should be in metres and our axes by now, if anything is."""
    worn = {device.role: own for device, own in poses.items() if device.role in BONE_OF_ROLE}
    places = {device.role: place for device, place in _places(poses).items() if device.role in worn}
    size = np.median(np.linalg.norm(np.concatenate([np.eye(4), *(own[:, 3:] for own in poses.values())]), axis=1))
    if abs(size - 1.0) > 0.1:
        return "its rotations are not unit quaternions. Check its columns"
    if (spread := _spread(list(places.values()))) > _BODY_SIZES_M[1]:
        return f"the devices on the body are {spread:.1f} m apart. If that is wrong, give --input-unit"
    if "head" not in worn or len(worn) < 2:
        return ""
    head, below = worn["head"], [role for role in _BELOW_THE_HEAD if role in worn]
    _, rise_y, rise_z = places["head"] - min(places.values(), key=lambda place: place[2])
    is_tall_along_z = _HEAD_HEIGHTS_M[0] < places["head"][2] < _HEAD_HEIGHTS_M[1] and rise_z > 2.0 * abs(rise_y)
    if is_tall_along_z and (rise_z > 0.5 if below else places["head"][1] < _HEAD_HEIGHTS_M[0]):
        return "Z seems to be up. If it is, give --input-axes blender or unreal"
    if places["head"][1] < 0.5:  # lying or crawling, where nothing below holds
        return ""
    if np.median(turn(head[:, 3:], np.array([0.0, 1.0, 0.0]))[:, 1]) < 0.3:
        return "the head is not upright. If its device is a headset, check --input-quaternions and --input-axes"
    if _looks_backwards(head, worn, below):
        return "the headset looks backwards, as it does in a left-handed log. If it is one, give --input-axes unity"
    return ""


def _looks_backwards(head: Floats, worn: Mapping[str, Floats], below: list[str]) -> bool:
    """A standing body is behind its headset, and hands are seldom far behind it."""
    level = head.copy()
    level[:, [3, 5]] = 0.0
    level[:, 3:] /= np.linalg.norm(level[:, 3:], axis=1, keepdims=True) + 1e-9
    hands = [_seen_from(level, worn[role])[2] for role in ("left_hand", "right_hand") if role in worn]
    body = [
        place[2] for role in below if (place := _seen_from(level, worn[role]))[1] < (-0.5 if role == "waist" else -1.25)
    ]
    return bool(np.mean(body) < -0.07 if body else len(hands) == 2 and min(hands) > 0.17)
