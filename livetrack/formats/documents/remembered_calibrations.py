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
from livetrack.formats.documents.calibration_json import calibration_from_json, calibration_to_json
from livetrack.formats.documents.json_files import read_json, write_json
from livetrack.formats.files import allow_replacing
from livetrack.tracking.frame import Device

_MOST_RECALLED = 20
_LEAST_THERE = 0.65  # of a calibration's devices; one that shares only a headset and controllers is of another rig


@dataclass(frozen=True, eq=False)
class Remembered:
    calibration: Calibration
    when: datetime
    performer: str = ""  # whose it was, if they were one of several


def remembered_folder() -> Path:
    return user_state_path("livetrack", appauthor=False) / "calibrations"


def remember(calibration: Calibration, performer: str = "") -> None:
    """Save a calibration in place of the last of the same devices. It is a convenience, so it may fail in silence."""
    name = hashlib.sha256(repr(sorted(calibration.roles)).encode()).hexdigest()[:16]
    path = remembered_folder() / f"{name}.json"
    with suppress(LivetrackError):
        allow_replacing(path)
        write_json(path, calibration_to_json(calibration) | ({"performer": performer} if performer else {}))


def recall() -> list[Remembered]:
    """Return the calibrations that are remembered and can be read, the newest first."""
    found = []
    with suppress(OSError):
        dated = sorted(((path.stat().st_mtime, path) for path in remembered_folder().glob("*.json")), reverse=True)
        for time, path in dated[:_MOST_RECALLED]:
            with suppress(LivetrackError):
                document = read_json(path)
                calibration = calibration_from_json(document, path)
                found.append(Remembered(calibration, datetime.fromtimestamp(time), str(document.get("performer", ""))))
    return found


def last_for(devices: tuple[Device, ...], remembered: Iterable[Remembered]) -> Remembered | None:
    """Return the first of the calibrations that have the most of these devices. A few of its own may be missing."""
    serials = {device.serial for device in devices}

    def count_there(each: Remembered) -> int:
        return len(serials & each.calibration.roles.keys())

    usable = [each for each in remembered if count_there(each) >= _LEAST_THERE * len(each.calibration.mounts)]
    return max(usable, key=count_there, default=None)
