"""Opening a recording or a calibration, whichever format it is in."""

import os
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from livetrack.calibration.calibration import Calibration
from livetrack.errors import LivetrackError
from livetrack.formats.documents.calibration_json import read_calibration_json
from livetrack.formats.kinds import require_kind
from livetrack.formats.logs.frames import read_log_frames
from livetrack.formats.logs.options import LogOptions
from livetrack.formats.logs.survey import survey
from livetrack.formats.take.reader import TakeReader
from livetrack.progress import Progress, ignore_progress
from livetrack.tracking.frame import Frame
from livetrack.tracking.selection import RoleOverride


@dataclass(frozen=True)
class Provenance:
    """What a recording says besides its frames."""

    calibration: Calibration | None = None
    warnings: list[str] = field(default_factory=list)
    about: Mapping[str, str] = field(default_factory=dict)  # a take's metadata
    markers: list[tuple[float, str]] = field(default_factory=list)  # in seconds from the first frame


@dataclass(frozen=True)
class Recording:
    """A take or a log, with what the user says about it."""

    path: Path
    roles: Mapping[str, str] = field(default_factory=dict)
    progress: Progress = ignore_progress
    log: LogOptions = field(default_factory=LogOptions)

    def frames(self, may_be_empty: bool = False) -> Iterator[Frame]:
        is_take, frame = require_kind(self.path, "take", "tracker-csv") == "take", None
        read = (
            TakeReader(self.path).frames(self.progress)
            if is_take
            else read_log_frames(self.path, self.log, self.progress)
        )
        for frame in map(RoleOverride(self.roles), read):
            yield frame
        if frame is None and not may_be_empty:
            damage = " It was cut short before its first frame." if is_take and self.provenance.warnings else ""
            raise LivetrackError(
                f"{self.path} holds no samples.{damage} Give a recording made while devices were tracked."
            )

    @cached_property
    def provenance(self) -> Provenance:
        if require_kind(self.path, "take", "tracker-csv") != "take":
            return Provenance(warnings=survey(self.path, self.log).warnings)
        take = TakeReader(self.path)
        for _ in take.frames(self.progress):
            pass
        return Provenance(take.calibration, take.warnings, take.about, take.markers)


def read_frames(path: str | os.PathLike[str], **log_options: Any) -> Iterator[Frame]:
    """The frames of a take or a log, one at a time, with their times as recorded. What was guessed is a warning."""
    recording = Recording(Path(path), log=LogOptions(**log_options))
    if require_kind(recording.path, "take", "tracker-csv") == "take":
        return _take_frames(TakeReader(recording.path))
    for warning in recording.provenance.warnings:
        warnings.warn(warning, stacklevel=2)
    return recording.frames(may_be_empty=True)


def _take_frames(take: TakeReader) -> Iterator[Frame]:
    yield from take.frames()
    for warning in take.warnings:
        warnings.warn(warning, stacklevel=2)


def load_calibration(path: str | os.PathLike[str]) -> Calibration:
    """Read a calibration file, or the calibration that a take holds."""
    path = Path(path)
    if require_kind(path, "calibration", "take") == "calibration":
        return read_calibration_json(path)
    if calibration := Recording(path).provenance.calibration:
        return calibration
    raise LivetrackError(f"The take {path} holds no calibration. Give one in which the performer struck a T-pose.")
