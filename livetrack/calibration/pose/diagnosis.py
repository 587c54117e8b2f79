"""Why a whole recording gave no calibration, where the cause is the rig or the room and not how a pose was held."""

from collections.abc import Mapping

import numpy as np

from livetrack.arrays import Floats
from livetrack.calibration.pose.headset import EYE_HEIGHTS_M, upright_height_m
from livetrack.tracking.frame import Device
from livetrack.tracking.roles import place_of

Tracks = Mapping[Device, Floats]  # each worn device's poses, (looks, 7)

_USUAL_EYES_M = 1.6
_AT_THE_ORIGIN_M = 0.2
_LOWEST_DEVICES_M = (-0.15, 0.45)  # where a foot or an ankle is, if the floor is at 0
_HIGHEST_KNEE_M = 0.75
_HIGHEST_CHEST_M = 1.45
_HIGHEST_WAIST_M = 1.3
_LEAST_HANDS_BELOW_M = 0.15  # under the head, for the higher of them to be told from it


def is_legs_alone(tracks: Tracks) -> bool:
    """Return whether devices are at the heights of a gait rig's: on both legs, and perhaps the waist and the chest."""
    heights_m = sorted(float(np.median(track[:, 1])) for track in tracks.values())
    trunk_m = [height for height in heights_m if height > _HIGHEST_KNEE_M]
    has_feet = sum(_LOWEST_DEVICES_M[0] < height < _LOWEST_DEVICES_M[1] for height in heights_m[:2]) == 2
    highest_m = _HIGHEST_CHEST_M if len(trunk_m) == 2 else _HIGHEST_WAIST_M
    return has_feet and len(trunk_m) <= 2 and heights_m[-1] < highest_m and len(heights_m) - len(trunk_m) in (2, 4, 6)


def _head_height_m(tracks: Tracks) -> float | None:
    """Return how high the head is, if a headset and controllers are all that is worn."""
    if len(tracks) > 3 or not {place_of(device.role) for device in tracks} <= {"", "head", "hand"}:
        return None
    if named := [upright_height_m(track) for device, track in tracks.items() if device.role == "head"]:
        return named[0]
    heights_m = sorted(map(upright_height_m, tracks.values()))
    if len(tracks) == 3 and heights_m[2] - heights_m[1] > _LEAST_HANDS_BELOW_M and not is_legs_alone(tracks):
        return heights_m[2]
    return None


def misplaced_floor(tracks: Tracks) -> str:
    """Return the cause and the remedy if a headset is at no height that a head can be, or else nothing."""
    head_m = _head_height_m(tracks)
    if head_m is None or EYE_HEIGHTS_M[0] < head_m < EYE_HEIGHTS_M[1]:
        return ""
    about_m = 0.0 if abs(head_m) < _AT_THE_ORIGIN_M else round(head_m, 1)
    of_unit = " If all its distances are wrong, check --input-unit." if about_m > 0.0 else ""
    return (
        f"the head is at about y = {about_m:g} m, and without a pose the floor must be at y = 0. For a "
        f"log, give the floor's height: --input-floor {head_m - _USUAL_EYES_M:.2f} if the eyes were {_USUAL_EYES_M} m "
        f"above it, plus any that you gave.{of_unit} Otherwise run SteamVR's room set-up, or strike a T-pose."
    )


def lacking_devices(tracks: Tracks) -> str:
    """Return the cause and the remedy if no pose could ever have calibrated these devices, or else nothing."""
    if not tracks:
        return "no device that is worn was tracked. Record again while the devices are tracked."
    may_be_on_arms = sum(place_of(device.role) in ("", "hand", "wrist", "elbow") for device in tracks)
    if len(tracks) > 2 and may_be_on_arms >= 2:
        return ""
    return (
        f"it has only {', '.join(device.label for device in tracks)}. A pose needs a device on each arm and one on "
        "the head or waist; a gait rig needs one on each leg and none on the head or arms. Record again with those, "
        "leave a device out with --role SERIAL=prop, or pass --calibration."
    )
