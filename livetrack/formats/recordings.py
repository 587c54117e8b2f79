"""Opening a recording or a calibration, whichever format it is in."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from livetrack.calibration.calibration import Calibration
from livetrack.errors import LivetrackError
from livetrack.formats.calibration_json import read_calibration_json
from livetrack.formats.kinds import kind_of, require_kind
from livetrack.formats.matrix_log import read_matrix_frames
from livetrack.formats.take_reader import TakeReader
from livetrack.formats.tracker_csv import read_csv_frames
from livetrack.progress import Progress, ignore_progress
from livetrack.tracking.frame import Frame, RoleOverride

CUT_SHORT = "{} was cut short or damaged. Every whole frame before the damage was read."


def _frames(path: Path, progress: Progress) -> Iterator[Frame]:
    kind = require_kind(path, "take", "tracker-csv", "matrix-log")
    if kind == "take":
        return TakeReader(path).frames(progress)
    return read_csv_frames(path, progress) if kind == "tracker-csv" else read_matrix_frames(path)


def read_frames(path: str | os.PathLike[str]) -> Iterator[Frame]:
    """The frames of a take or a tracker CSV, one at a time, with their times as recorded."""
    return _frames(Path(path), ignore_progress)


@dataclass(frozen=True)
class Recording:
    """A take or tracker CSV, with the roles that the user chose."""

    path: Path
    roles: Mapping[str, str] = field(default_factory=dict)
    progress: Progress = ignore_progress

    def frames(self) -> Iterator[Frame]:
        frame = None
        for frame in map(RoleOverride(self.roles), _frames(self.path, self.progress)):
            yield frame
        if frame is None:
            raise LivetrackError(f"{self.path} holds no samples. Give a recording made while devices were tracked.")


@dataclass(frozen=True)
class Provenance:
    """What a recording says besides its frames. Tracker CSV says nothing."""

    calibration: Calibration | None = None
    warnings: list[str] = field(default_factory=list)
    about: Mapping[str, str] = field(default_factory=dict)  # a take's metadata
    markers: list[tuple[float, str]] = field(default_factory=list)  # in seconds from the first frame


def read_provenance(path: Path, progress: Progress = ignore_progress) -> Provenance:
    if kind_of(path) != "take":
        return Provenance()
    take = TakeReader(path)
    for _ in take.frames(progress):
        pass
    return Provenance(take.calibration, [] if take.finished else [CUT_SHORT.format(path)], take.about, take.markers)


def load_calibration(path: str | os.PathLike[str]) -> Calibration:
    """Read a calibration file, or the calibration that a take holds."""
    path = Path(path)
    if require_kind(path, "calibration", "take") == "calibration":
        return read_calibration_json(path)
    if calibration := read_provenance(path).calibration:
        return calibration
    raise LivetrackError(f"The take {path} holds no calibration. Give one in which the performer struck a T-pose.")
