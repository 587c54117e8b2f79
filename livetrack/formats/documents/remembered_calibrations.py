"""The last calibration of each set of devices, kept in the user's state folder from one run to the next."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from platformdirs import user_state_path

from livetrack.calibration.calibration import Calibration
from livetrack.errors import LivetrackError
from livetrack.formats.documents.calibration_json import read_calibration_json, save_calibration
from livetrack.tracking.frame import Device

_MOST_RECALLED = 20
_LEAST_THERE = 0.65  # of a calibration's devices; one that shares only a headset and controllers is of another rig


@dataclass(frozen=True, eq=False)
class Remembered:
    calibration: Calibration
    when: datetime


def remembered_folder() -> Path:
    return user_state_path("livetrack", appauthor=False) / "calibrations"


def remember(calibration: Calibration) -> None:
    """Save a calibration in place of the last of the same devices. It is a convenience, so it may fail in silence."""
    name = hashlib.sha256(repr(sorted(calibration.roles)).encode()).hexdigest()[:16]
    with suppress(LivetrackError):
        save_calibration(calibration, remembered_folder() / f"{name}.json")


def recall() -> list[Remembered]:
    """Return the calibrations that are remembered and can be read, the newest first."""
    found = []
    with suppress(OSError):
        dated = sorted(((path.stat().st_mtime, path) for path in remembered_folder().glob("*.json")), reverse=True)
        for time, path in dated[:_MOST_RECALLED]:
            with suppress(LivetrackError):
                found.append(Remembered(read_calibration_json(path), datetime.fromtimestamp(time)))
    return found


def last_for(devices: tuple[Device, ...], remembered: Iterable[Remembered]) -> Remembered | None:
    """Return the first of the calibrations that have the most of these devices. A few of its own may be missing."""
    serials = {device.serial for device in devices}

    def count_there(each: Remembered) -> int:
        return len(serials & each.calibration.roles.keys())

    usable = [each for each in remembered if count_there(each) >= _LEAST_THERE * len(each.calibration.mounts)]
    return max(usable, key=count_there, default=None)
