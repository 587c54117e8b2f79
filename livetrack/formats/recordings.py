"""Opening a recording or a calibration, whichever format it is in."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from livetrack.calibration.calibration import Calibration
from livetrack.errors import LivetrackError, explain_file_errors
from livetrack.formats.calibration_json import read_calibration_json
from livetrack.formats.take_reader import TakeReader
from livetrack.formats.take_schema import MAGIC
from livetrack.formats.tracker_csv import read_csv_frames
from livetrack.tracking.frame import Frame

CUT_SHORT = "{} was cut short or damaged. Every whole frame before the damage was read."


def is_take(path: Path) -> bool:
    with explain_file_errors(path, "read"), path.open("rb") as file:
        return path.suffix.lower() == ".mcap" or file.read(len(MAGIC)) == MAGIC


def read_frames(path: str | os.PathLike[str]) -> Iterator[Frame]:
    """The frames of a take or a tracker CSV, one at a time, with their times as recorded."""
    path = Path(path)
    if is_take(path):
        return TakeReader(path).frames()
    if path.suffix.lower() == ".bvh":
        raise LivetrackError(
            f"{path} holds solved motion, not trackers. Give a take or tracker CSV, or use sim:{path}."
        )
    return read_csv_frames(path)


@dataclass(frozen=True)
class Provenance:
    """What a recording says besides its frames. Tracker CSV says nothing."""

    calibration: Calibration | None = None
    warnings: list[str] = field(default_factory=list)


def read_provenance(path: Path) -> Provenance:
    if not is_take(path):
        return Provenance()
    take = TakeReader(path)
    for _ in take.frames():
        pass
    return Provenance(take.calibration, [] if take.finished else [CUT_SHORT.format(path)])


def load_calibration(path: str | os.PathLike[str]) -> Calibration:
    """Read a calibration file, or the calibration that a take holds."""
    path = Path(path)
    if not is_take(path):
        return read_calibration_json(path)
    if calibration := read_provenance(path).calibration:
        return calibration
    raise LivetrackError(f"The take {path} holds no calibration. Give one in which the performer struck a T-pose.")
