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
    """Return, of the calibrations whose devices are all there, the first of those with the most."""
    serials = {device.serial for device in devices}
    whole = [each for each in remembered if serials >= each.calibration.roles.keys()]
    return max(whole, key=lambda each: len(each.calibration.mounts), default=None)
