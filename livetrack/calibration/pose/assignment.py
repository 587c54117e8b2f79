"""Giving each device of a T-pose its role, as a linear assignment problem.

A device at p costs Σ ((p - usual) / spread)² in a role, summed over the axes, and a fixed amount if it is left out. The
cheapest way to give each role to at most one device is taken.
"""

import numpy as np
from scipy.optimize import linear_sum_assignment

from livetrack.arrays import Floats
from livetrack.calibration.pose.figure import Figure
from livetrack.tracking.frame import Device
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
_USUAL_POSITIONS = {place: position for place, (position, _) in _PLACES.items()}
_USUAL_SPREADS = {place: spread for place, (_, spread) in _PLACES.items()}

# Costs, in squared spreads.
_RARITY_COSTS = {"chest": 1.0, "shoulder": 2.0, "ankle": 1.0}  # of supposing that a device has a less usual role
_SWAPPED_COST = 1.0  # of a device on the other side than its role says
_UNWORN_COST = 14.0  # of leaving out a device that has no role
_MISPLACED_COST = 30.0  # of leaving out one that has
_MOST_ARM_COST = _UNWORN_COST - 1.0  # so that the arms' own devices are never left out

# The same by role, in the order of the cost matrix's columns.
_ROLES = tuple(BONE_OF_ROLE)
_MEANS = np.array([np.multiply(_USUAL_POSITIONS[place_of(role)], (role_sign(role), 1, 1)) for role in _ROLES])
_SPREADS = np.array([_USUAL_SPREADS[place_of(role)] for role in _ROLES])
_FRONT_OR_BACK = np.array([role in ("chest", "waist") for role in _ROLES])
_RARITY = np.array([_RARITY_COSTS.get(place_of(role), 0.0) for role in _ROLES])

_HIGHEST_FOOT_DEVICE_M = 0.145
_HIGHEST_ANKLE_DEVICE_M = 0.35  # the lowest device cannot really be this high: the floor is not at 0

# Where a lone device near the elbow is as likely to be on either bone, and how much further tips the balance.
_ELBOW_REACH = 0.55  # of the hand's
_ELBOW_REACH_SPREAD = 0.03
_ELBOW_HEIGHT_M = 0.04  # above the hands
_ELBOW_HEIGHT_SPREAD_M = 0.03


def assign_roles(figure: Figure) -> tuple[dict[str, int], float]:
    """Return the cheapest roles for a figure's devices, as role: index in the stance, and what they cost."""
    devices = figure.stance.devices
    role_costs = _position_costs(figure) + [_naming_costs(device) for device in devices]
    _reserve(role_costs, figure.left, "left_" + figure.arm_place)
    _reserve(role_costs, figure.right, "right_" + figure.arm_place)
    # Each device has a further column of its own, which stands for being left out.
    spare_costs = np.full((len(devices), len(devices)), np.inf)
    np.fill_diagonal(spare_costs, [_spare_cost(device) for device in devices])
    costs = np.hstack([role_costs, spare_costs])
    rows, columns = linear_sum_assignment(costs)
    worn = {_ROLES[column]: int(row) for row, column in zip(rows, columns, strict=True) if column < len(_ROLES)}
    return worn, float(costs[rows, columns].sum())


def _position_costs(figure: Figure) -> Floats:
    """Return each device's squared distance, in spreads, from each role's usual position: (devices, roles)."""
    arm_reach, arm_height, _ = _USUAL_POSITIONS[figure.arm_place]
    reach_m = 0.5 * figure.span_m / arm_reach
    positions = figure.positions_m / (reach_m, figure.stature_m, figure.stature_m)
    positions[:, 1] += arm_height
    by_role = np.repeat(positions[:, None], len(_ROLES), axis=1)
    by_role[:, _FRONT_OR_BACK, 2] = abs(by_role[:, _FRONT_OR_BACK, 2])
    return (((by_role - _MEANS) / _SPREADS) ** 2).sum(axis=-1)


def _naming_costs(device: Device) -> Floats:
    """Return what each role costs a device, wherever it is, in view of the role that it came with."""
    if not device.role:
        return _RARITY
    costs = np.full(len(_ROLES), np.inf)
    for column, role in enumerate(_ROLES):
        if role == device.role:
            costs[column] = 0.0
        elif place_of(role) == place_of(device.role):
            # Sides are taken from the pose: SteamVR mixes controllers up, and people swap straps.
            costs[column] = _SWAPPED_COST
    return costs


def _reserve(costs: Floats, device: int, role: str) -> None:
    """Change the costs (devices, roles) so that this device takes this role, and no other device does."""
    column = _ROLES.index(role)
    cost = min(costs[device, column], _MOST_ARM_COST)
    costs[device, :] = np.inf
    costs[:, column] = np.inf
    costs[device, column] = cost


def _spare_cost(device: Device) -> float:
    """Return what it costs to suppose that a device is not worn."""
    if device.role == PROP:
        return 0.0
    return _MISPLACED_COST if device.role else _UNWORN_COST


def place_at_height(height_m: float) -> str:
    """Return "ankle" or "foot": where the lowest device on a leg is worn, if it is this high above the floor."""
    return "ankle" if _HIGHEST_FOOT_DEVICE_M < height_m < _HIGHEST_ANKLE_DEVICE_M else "foot"


def settle_close_calls(figure: Figure, worn: dict[str, int]) -> None:
    """Decide, in `worn` and for both sides alike, between the neighbouring places that costs cannot tell apart."""
    if on_legs := _lone_unnamed(figure, worn, ("foot", "ankle")):
        height_m = figure.stance.positions[list(on_legs.values()), 1].mean()
        _move_to(place_at_height(height_m), on_legs, worn)
    if figure.arm_place == "hand" and (on_arms := _lone_unnamed(figure, worn, ("elbow", "wrist"))):
        _move_to(_place_near_elbow(figure, on_arms, has_ankle_straps="left_ankle" in worn), on_arms, worn)


def _lone_unnamed(figure: Figure, worn: dict[str, int], places: tuple[str, str]) -> dict[str, int]:
    """Return the devices at these two places, provided that no side has both and that none came with a role."""
    found = {role: index for role, index in worn.items() if place_of(role) in places}
    one_a_side = len({role_sign(role) for role in found}) == len(found)
    any_named = any(figure.stance.devices[index].role for index in found.values())
    return found if one_a_side and not any_named else {}


def _place_near_elbow(figure: Figure, on_arms: dict[str, int], has_ankle_straps: bool) -> str:
    """Return "wrist" or "elbow". A forearm's device is farther out and lower, and usually goes with ankle straps."""
    as_on_left = [figure.positions_m[index] * (role_sign(role), 1, 1) for role, index in on_arms.items()]
    across_m, above_m, _ = np.mean(as_on_left, axis=0)
    reach = across_m / figure.positions_m[figure.left, 0]
    farther = (reach - _ELBOW_REACH) / _ELBOW_REACH_SPREAD
    higher = (above_m - _ELBOW_HEIGHT_M) / _ELBOW_HEIGHT_SPREAD_M
    from_straps = 1.0 if has_ankle_straps else -1.0
    return "wrist" if farther - higher + from_straps > 0.0 else "elbow"


def _move_to(place: str, roles: dict[str, int], worn: dict[str, int]) -> None:
    """Give the devices of these roles this place instead, each on its own side."""
    for role in roles:
        worn[role.replace(place_of(role), place)] = worn.pop(role)
