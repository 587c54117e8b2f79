"""Recognising a T-pose, and which device is on which limb in it."""

import math
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.transform import Rotation

from livetrack.arrays import Floats
from livetrack.calibration.pose.stance import Stance
from livetrack.tracking.roles import BONE_OF_ROLE, PROP, place_of, role_sign

# Place: its usual position in a T-pose and the spread of that. X is in arm reaches from the middle. Y is in statures
# from the height of the arms. Z is in statures ahead of the arms, and is unsigned where a device may be worn behind.
_PLACES = {
    "head": ((0.0, 0.145, 0.06), (0.08, 0.045, 0.055)),
    "chest": ((0.0, -0.04, 0.07), (0.08, 0.04, 0.06)),
    "waist": ((0.0, -0.20, 0.07), (0.12, 0.06, 0.06)),
    "shoulder": ((0.18, 0.04, 0.0), (0.06, 0.035, 0.05)),
    "elbow": ((0.47, 0.04, 0.0), (0.06, 0.035, 0.045)),
    "wrist": ((0.66, 0.03, 0.0), (0.12, 0.035, 0.045)),
    "hand": ((1.0, 0.0, 0.0), (0.10, 0.045, 0.045)),
    "knee": ((0.12, -0.46, 0.03), (0.08, 0.055, 0.06)),
    "ankle": ((0.17, -0.68, 0.0), (0.10, 0.06, 0.06)),
    "foot": ((0.15, -0.74, 0.04), (0.10, 0.06, 0.06)),
}
_ROLES = tuple(BONE_OF_ROLE)
_MEANS = np.array([np.multiply(_PLACES[place_of(role)][0], (role_sign(role), 1, 1)) for role in _ROLES])
_SPREADS = np.array([_PLACES[place_of(role)][1] for role in _ROLES])
_EITHER_SIDE = np.array([place_of(role) in ("chest", "waist") for role in _ROLES])
# What it costs to suppose that a device has a less usual role.
_RARITY = np.array([{"chest": 1.0, "shoulder": 2.0, "ankle": 1.0}.get(place_of(role), 0.0) for role in _ROLES])
_UNWORN_COST, _MISPLACED_COST = 14.0, 30.0  # in squared spreads

# The outermost devices on the arms, and how many statures apart they are.
SPAN_IN_STATURES = {"hand": 0.93, "wrist": 0.68, "elbow": 0.46}
_STATURES_M = (0.9, 2.4)
_ARM_HEIGHT_IN_STATURES, _EYE_HEIGHT_IN_STATURES = 0.79, 0.935
_SHORTEST_SPAN = 0.78  # of the usual one for the height; anything less is bent arms
_ARMS_WRONG = "the arms are not straight out to the sides at shoulder height"
_MOST_ARM_TILT = math.tan(math.radians(12))
_MOST_LEAN_IN_STATURES = 0.22
_HIGHEST_FOOT_DEVICE_M = 0.145


@dataclass(frozen=True, eq=False)
class TPose:
    worn: dict[str, int]  # role: index in the stance
    arm_place: str  # which devices mark the arms' ends; empty if none do
    world_from_body: Rotation  # a first estimate of the facing
    cost: float


@dataclass(frozen=True)
class NoTPose:
    progress: int  # how many of the tests passed, so that the nearest miss can be reported
    reason: str


NO_ARMS = NoTPose(0, "a T-pose needs a device on each arm")


def place_at_height(height_m: float) -> str:
    """Of the lowest device on a leg."""
    return "ankle" if _HIGHEST_FOOT_DEVICE_M < height_m < 0.35 else "foot"


def _same_place(role: str, other: str) -> bool:
    return place_of(role) == place_of(other)


def _arm_place(stance: Stance) -> str:
    """Hands, unless the roles are known and the arms end at other devices."""
    roles = [device.role for device in (*stance.devices, *stance.missing)]
    for place in SPAN_IN_STATURES:
        if sum(place_of(role) in (place, "") for role in roles) >= 2:
            return place
    return ""


def _place_costs(stance: Stance, local: Floats, arm_place: str, span_m: float, stature_m: float) -> Floats:
    """Of each device (rows) in each role (columns)."""
    reach_m = 0.5 * span_m / _PLACES[arm_place][0][0]
    scaled = np.repeat((local / (reach_m, stature_m, stature_m))[:, None], len(_ROLES), axis=1)
    scaled[:, _EITHER_SIDE, 2] = abs(scaled[:, _EITHER_SIDE, 2])
    scaled[..., 1] += _PLACES[arm_place][0][1]
    costs = (((scaled - _MEANS) / _SPREADS) ** 2).sum(axis=-1)
    for row, device in zip(costs, stance.devices, strict=True):
        if device.role:
            # Sides are taken from the pose: SteamVR mixes controllers up, and people swap straps.
            for column, role in enumerate(_ROLES):
                row[column] = row[column] + (role != device.role) if _same_place(role, device.role) else np.inf
        else:
            row += _RARITY
    return costs


def _stature(stance: Stance, local: Floats, arm_place: str, span_m: float) -> float:
    """From the arms' height above the lowest device, if that is near the feet, since drooping arms shorten the span."""
    from_span = span_m / SPAN_IN_STATURES[arm_place]
    below = -local[(abs(local[:, [0, 2]]) < 0.35).all(axis=1), 1]
    from_legs = below.max(initial=0.0) / (_ARM_HEIGHT_IN_STATURES - 0.07)
    return 0.5 * (from_span + from_legs) if abs(from_legs / from_span - 1.0) < 0.2 else from_span


def _settle_feet(worn: dict[str, int], stance: Stance, unnamed: set[int]) -> None:
    """A lone device at the end of a leg is on the foot or the ankle; only its height above the floor tells which."""
    ends = {role: index for role, index in worn.items() if place_of(role) in ("foot", "ankle")}
    if len({role_sign(role) for role in ends}) == len(ends) > 0 and unnamed.issuperset(ends.values()):
        place = place_at_height(stance.positions[list(ends.values()), 1].mean())
        for role in ends:
            worn[role.replace(place_of(role), place)] = worn.pop(role)


def _settle_forearms(worn: dict[str, int], local: Floats, unnamed: set[int]) -> None:
    """A lone device near the elbow may be on either bone, and straps go on both arms alike."""
    middles = {role: index for role, index in worn.items() if place_of(role) in ("elbow", "wrist")}
    if len({role_sign(role) for role in middles}) == len(middles) > 0 and unnamed.issuperset(middles.values()):
        across, above, _ = np.mean([local[index] * (role_sign(role), 1, 1) for role, index in middles.items()], axis=0)
        # A forearm's device is farther out and hangs lower, and usually goes with ankle straps.
        on_forearm = (across / local[worn["left_hand"], 0] - 0.55) / 0.03 - (above - 0.04) / 0.03
        on_forearm += 1.0 if "left_ankle" in worn else -1.0
        for role in middles:
            worn[role.replace(place_of(role), "wrist" if on_forearm > 0.0 else "elbow")] = worn.pop(role)


def _stray_device(stance: Stance, places: Floats, worn: dict[str, int]) -> str:
    """A spare lies still, on the floor or away from the body. Anything else is worn, so it must fit."""
    limbs = [place_of(role) for role in worn if role_sign(role)]
    lopsided = any(limbs.count(place) == 1 for place in limbs)
    feet = [places[index, 1] for role, index in worn.items() if place_of(role) == "foot"]
    floor = min(feet) - 0.05 if feet else -_ARM_HEIGHT_IN_STATURES
    if lopsided and stance.missing:
        return f"{stance.missing[0].label} is not tracked"
    for index, device in enumerate(stance.devices):
        if index in worn.values() or device.role == PROP:
            continue
        distance = math.hypot(places[index, 0], places[index, 2])
        on_body = distance < 0.38 and abs(places[index, 1] - floor) > 0.1
        if on_body or (distance < 0.7 and (device.role or lopsided or not stance.still[index])):
            return f"{_ARMS_WRONG}, or {device.label} is out of place (--role {device.serial}=prop leaves it out)"
    return ""


def _misshapen(stance: Stance, places: Floats, worn: dict[str, int], stature_m: float) -> str:
    """Why devices that each fit a role still make no T-pose."""
    trunk = [index for role, index in worn.items() if not role_sign(role)]
    feet = [index for role, index in worn.items() if place_of(role) in ("foot", "ankle")]
    head = worn.get("head")
    # Devices lying on a desk are all at one height.
    tall = (head is not None and places[head, 1] > 0.07) or places[list(worn.values()), 1].min() < -0.12
    unnamed = not all(stance.devices[index].role for index in worn.values())
    if not tall or (unnamed and head is None and not ("waist" in worn and len(feet) >= 2)):
        return "no device is on the head, or on the waist and legs"
    if feet and any(abs(places[trunk, 2] - places[feet, 2].mean()) > _MOST_LEAN_IN_STATURES):
        return "the body is not upright"
    if (head is not None and not -0.06 < places[head, 2] < 0.17) or (feet and abs(places[feet, 2].mean()) > 0.14):
        return _ARMS_WRONG
    if head is not None and not feet:
        from_height_m = stance.positions[head, 1] / _EYE_HEIGHT_IN_STATURES
        if from_height_m < _STATURES_M[1] and stature_m < _SHORTEST_SPAN * from_height_m:
            return _ARMS_WRONG
    if feet and -_SHORTEST_SPAN * places[feet, 1].mean() > _ARM_HEIGHT_IN_STATURES - 0.07:
        return _ARMS_WRONG
    return ""


def _facing_cost(stance: Stance, worn: dict[str, int], world_from_body: Rotation) -> float:
    """A headset settles which way is forward. Any other device on the head may point anywhere, so it only hints."""
    if "head" not in worn:
        return 0.0
    axes = (world_from_body.inv() * Rotation.from_quat(stance.rotations[worn["head"]])).as_matrix()
    looking_ahead, level = -axes[2, 2], axes[1, 1] > 0.8
    swapped = any(stance.devices[index].role not in ("", role) for role, index in worn.items())
    if looking_ahead < 0.0 and (swapped or stance.devices[worn["head"]].kind == "headset"):
        return math.inf
    return -3.0 * looking_ahead * level


def _try_arms(stance: Stance, left: int, right: int, arm_place: str) -> TPose | NoTPose:
    across = stance.positions[left] - stance.positions[right]
    span_m = math.hypot(across[0], across[2])
    if not _STATURES_M[0] < span_m / SPAN_IN_STATURES[arm_place] < _STATURES_M[1]:
        return NoTPose(2, _ARMS_WRONG)
    if abs(across[1]) > _MOST_ARM_TILT * span_m:
        return NoTPose(3, "one arm is higher than the other")
    world_from_body = Rotation.from_rotvec([0.0, math.atan2(-across[2], across[0]), 0.0])
    local = (stance.positions - stance.positions[[left, right]].mean(axis=0)) @ world_from_body.as_matrix()
    stature_m = _stature(stance, local, arm_place, span_m)
    costs = _place_costs(stance, local, arm_place, span_m, stature_m)
    for index, side in ((left, "left_"), (right, "right_")):
        column = _ROLES.index(side + arm_place)
        own, costs[index], costs[:, column] = costs[index, column], np.inf, np.inf
        costs[index, column] = min(own, _UNWORN_COST - 1.0)
    spare = [0.0 if d.role == PROP else _MISPLACED_COST if d.role else _UNWORN_COST for d in stance.devices]
    costs = np.hstack([costs, np.where(np.eye(len(spare)), spare, np.inf)])
    rows, columns = linear_sum_assignment(costs)
    worn = {_ROLES[column]: int(row) for row, column in zip(rows, columns, strict=True) if column < len(_ROLES)}
    cost = float(costs[rows, columns].sum()) + _facing_cost(stance, worn, world_from_body)
    if math.isinf(cost):
        return NoTPose(2, "the head does not look ahead")
    places = local / stature_m
    if objection := _stray_device(stance, places, worn) or _misshapen(stance, places, worn, stature_m):
        return NoTPose(4, objection)
    if not stance.still[list(worn.values())].all():
        return NoTPose(5, "the pose is not held still")
    unnamed = {index for index, device in enumerate(stance.devices) if not device.role}
    _settle_feet(worn, stance, unnamed)
    if arm_place == "hand":
        _settle_forearms(worn, local, unnamed)
    return TPose(worn, arm_place, world_from_body, cost)


def recognise(stance: Stance) -> TPose | NoTPose:
    arm_place = _arm_place(stance)
    if not arm_place:
        return NO_ARMS
    for device in stance.missing:
        if device.role not in ("", PROP):
            return NoTPose(1, f"{device.label} is not tracked (--role {device.serial}=prop leaves it out)")
    named = [index for index, device in enumerate(stance.devices) if place_of(device.role) == arm_place]
    unnamed = [index for index, device in enumerate(stance.devices) if not device.role and stance.still[index]]
    if not stance.still[named].all():
        return NoTPose(1, "the arms are not held still")
    pairs = [pair for pair in permutations(named + unnamed, 2) if len(set(named) & set(pair)) == min(len(named), 2)]
    attempts = [_try_arms(stance, left, right, arm_place) for left, right in pairs]
    poses = [attempt for attempt in attempts if isinstance(attempt, TPose)]
    if poses:
        return min(poses, key=lambda pose: pose.cost)
    misses = [attempt for attempt in attempts if isinstance(attempt, NoTPose)]
    return max(misses, key=lambda miss: miss.progress, default=NoTPose(1, "the arms are not held still"))
