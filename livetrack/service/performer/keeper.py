"""Keeping a run's calibrations: in the user's file, and for the next run with the same devices."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from platformdirs import user_state_path

from livetrack.calibration.calibration import Calibration
from livetrack.errors import LivetrackError
from livetrack.formats.documents.calibration_json import read_calibration_json, save_calibration
from livetrack.service.recording.disk import DiskThread
from livetrack.tracking.frame import Device

_MOST_RECALLED = 20


def _folder() -> Path:
    return user_state_path("livetrack", appauthor=False) / "calibrations"


@dataclass(frozen=True, eq=False)
class Remembered:
    calibration: Calibration
    when: datetime


def recall() -> list[Remembered]:
    """The newest first."""
    found = []
    with suppress(OSError):
        dated = sorted(((path.stat().st_mtime, path) for path in _folder().glob("*.json")), reverse=True)
        for time, path in dated[:_MOST_RECALLED]:
            with suppress(LivetrackError):
                found.append(Remembered(read_calibration_json(path), datetime.fromtimestamp(time)))
    return found


def last_for(devices: tuple[Device, ...], remembered: list[Remembered]) -> Remembered | None:
    """Of those whose devices are all there, the newest with the most."""
    serials = {device.serial for device in devices}
    whole = [each for each in remembered if serials >= each.calibration.roles.keys()]
    return max(whole, key=lambda each: len(each.calibration.mounts), default=None)


class CalibrationKeeper:
    def __init__(self, path: Path | None, remembers: bool, say: Callable[[str], None]) -> None:
        self._path, self._remembers, self._saved = path, remembers, False
        self._thread = (
            DiskThread[tuple[Calibration, bool]](path or _folder(), _Writer(path), say) if path or remembers else None
        )

    def keep(self, calibration: Calibration, is_new: bool) -> None:
        if self._thread:
            self._saved = True
            self._thread.put((calibration, is_new and self._remembers))

    def close(self) -> tuple[bool, list[str]]:
        """Whether all went well, and what to say."""
        if self._thread:
            self._thread.close()
        if not (self._path and self._thread):
            return True, []
        if self._thread.failed or not self._saved:
            return not self._thread.failed, [
                f"Did not write {self._path}: {'it failed' if self._saved else 'there was no calibration'}."
            ]
        return True, [f"Wrote {self._path}: pass it as --calibration while the straps stay as they are."]


class _Writer:
    def __init__(self, path: Path | None) -> None:
        self._path = path

    def write(self, item: tuple[Calibration, bool]) -> None:
        calibration, remember = item
        if self._path:
            save_calibration(calibration, self._path)
        if remember:
            name = hashlib.sha256(repr(sorted(calibration.roles)).encode()).hexdigest()[:16]
            with suppress(LivetrackError):  # only a convenience
                save_calibration(calibration, _folder() / f"{name}.json")

    def flush(self) -> None:
        """Each write is whole."""

    close = flush
