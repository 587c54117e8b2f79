"""The roles that devices come with, as evidence. The pose outranks them, but for the places that the user chose."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from livetrack.arrays import Floats
from livetrack.calibration.pose.judge import OTHER_SIDE
from livetrack.tracking.frame import Device
from livetrack.tracking.roles import PROP, WORN_ROLES, place_of, role_sign

# Each is the logarithm of the odds against a device being elsewhere than its role says.
_OTHER_HAND = 1.0  # SteamVR mixes controllers up
_OTHER_SIDE = 1.5  # and people swap straps
_OTHER_SIDE_THAN_CHOSEN = 4.0
_NEIGHBOURING_PLACE = 7.0
_OTHER_PLACE = 9.0
_NEIGHBOURS = [{"foot", "ankle"}, {"ankle", "knee"}, {"elbow", "wrist"}, {"wrist", "hand"}, {"waist", "chest"}]
# The same against a device that has no role being in one of the less usual places.
_RARE_PLACES = {"chest": 1.0, "shoulder": 2.5, "ankle": 0.5, "wrist": 0.5}


@dataclass(frozen=True)
class Hint:
    """What is known of where one device is worn."""

    device: Device
    role: str  # empty if the device's own says nothing
    is_chosen: bool = False  # by the user

    def doubt(self, role: str) -> float:
        """Return the logarithm of the odds against this device having that role, before the pose is seen."""
        if self.device.kind == "headset" and role not in ("head", self.role):
            return np.inf
        if not self.role:
            return _RARE_PLACES.get(place_of(role), 0.0)
        if role == self.role:
            return 0.0
        if role == OTHER_SIDE.get(self.role):
            if self.is_chosen:
                return _OTHER_SIDE_THAN_CHOSEN
            return _OTHER_HAND if place_of(role) == "hand" else _OTHER_SIDE
        if self.is_chosen or self.role == PROP:
            return np.inf
        is_across = role_sign(role) * role_sign(self.role) < 0.0
        is_neighbour = {place_of(role), place_of(self.role)} in _NEIGHBOURS
        return (_NEIGHBOURING_PLACE if is_neighbour else _OTHER_PLACE) + is_across * _OTHER_SIDE


def hints_for(devices: tuple[Device, ...], chosen: Mapping[str, str], people: int = 1) -> list[Hint]:
    """Return a hint for each of some people's devices.

    A role that more devices claim than there are people says nothing: ALVR calls every tracker a waist.
    """
    claims = Counter(chosen.get(device.serial, device.role) for device in devices)
    hints = []
    for device in devices:
        if device.serial in chosen:
            hints.append(Hint(device, chosen[device.serial], is_chosen=True))
        else:
            hints.append(Hint(device, device.role if claims[device.role] <= people or device.role == PROP else ""))
    return hints


def doubts(hints: list[Hint]) -> Floats:
    """Return each hint's doubt of each of WORN_ROLES: (devices, roles)."""
    return np.array([[hint.doubt(role) for role in WORN_ROLES] for hint in hints]).reshape(-1, len(WORN_ROLES))


def doubt_of(hints: list[Hint], worn: Mapping[str, int]) -> float:
    """Return the hints' doubt of these roles, each with its device's index."""
    return sum(hints[index].doubt(role) for role, index in worn.items())


def overruled(hints: list[Hint], worn: Mapping[str, int]) -> list[str]:
    """Return what the user should be told of roles that the pose has contradicted.

    `checks.devices` tells of those that the user chose.
    """
    changes = [
        f"{hint.device.serial} is {role}, not {hint.device.role}"
        for role, index in worn.items()
        for hint in [hints[index]]
        if hint.device.role not in ("", role) and not hint.is_chosen
    ]
    if not changes:
        return []
    return [f"The pose shows that {'; '.join(changes)}. If that is wrong, give --role SERIAL=ROLE."]
