"""Saving a run's calibrations off the loop's thread: in the user's file, and for the next run."""

from pathlib import Path
from typing import NamedTuple

from livetrack.calibration.calibration import Calibration
from livetrack.formats.documents.calibration_json import write_calibration_json
from livetrack.formats.documents.remembered_calibrations import remember, remembered_folder
from livetrack.formats.performer_names import performer_path
from livetrack.progress import Say
from livetrack.service.recording.disk import DiskThread


class _Saving(NamedTuple):
    calibration: Calibration
    path: Path | None
    is_remembered: bool
    performer: str


class _Writer:
    def write(self, item: _Saving) -> None:
        if item.path:
            write_calibration_json(item.calibration, item.path)
        if item.is_remembered:
            remember(item.calibration, item.performer)

    def flush(self) -> None:
        """Each write is whole."""

    close = flush


class CalibrationKeeper:
    def __init__(self, path: Path | None, remembers: bool, say: Say, performer: str = "") -> None:
        """`path` is the user's file, if they asked for one. Each `performer` among several has their own beside it."""
        self._common_path = path
        self._path = performer_path(path, performer) if path and performer else path
        self._performer = performer
        self._remembers = remembers
        self._say = say
        self._thread: DiskThread[_Saving] | None = None

    def keep(self, calibration: Calibration, is_new: bool) -> None:
        """Save a calibration. One that is not new is remembered already, or is the user's own."""
        if not (self._path or self._remembers):
            return
        self._thread = self._thread or DiskThread(self._path or remembered_folder(), _Writer(), self._say)
        self._thread.put(_Saving(calibration, self._path, is_new and self._remembers, self._performer))

    def close(self) -> bool:
        """Finish, and say what became of the user's file. Return False if writing it failed."""
        if self._thread:
            self._thread.close()
        if not self._path:
            return True
        if not self._thread:
            self._say(f"Did not write {self._path}: there was no calibration.")
            return True
        if self._thread.failed:
            self._say(f"Did not write {self._path}: it failed.")
            return False
        given_as = self._common_path if self._performer else "it"
        self._say(f"Wrote {self._path}: pass {given_as} as --calibration while the straps stay as they are.")
        return True
