"""How far a VRM says that its eyes' bones may turn."""

import math
from typing import Any

from livetrack.body.rigs.detail_rig import EyeRange

_WAYS = ("HorizontalInner", "HorizontalOuter", "VerticalDown", "VerticalUp")


def eye_range_of(document: dict[str, Any], vrm_version: int | None) -> EyeRange | None:
    """Return the range of a VRM whose gaze is by bones, if it states all of it soundly."""
    if vrm_version is None:
        return None
    try:
        if vrm_version:
            look = document["extensions"]["VRMC_vrm"]["lookAt"]
            kind = look["type"]
            degrees = [float(look[f"rangeMap{way}"]["outputScale"]) for way in _WAYS]
        else:
            look = document["extensions"]["VRM"]["firstPerson"]
            kind = look["lookAtTypeName"]
            degrees = [float(look[f"lookAt{way}"]["yRange"]) for way in _WAYS]
    except (KeyError, TypeError, ValueError, OverflowError):  # every part of it is optional
        return None
    is_sound = all(0.0 <= each <= 90.0 for each in degrees)
    return EyeRange(*map(math.radians, degrees)) if kind in ("bone", "Bone") and is_sound else None
