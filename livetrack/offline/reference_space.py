"""The space in which a calibration was found, which is the one that a recording's shifts are undone to.

Live, a pose takes the devices' spaces as they are. Offline the calibration is in force from the first frame, so a shift
before the pose must move the frames before it, and not those after. And a shift before the take began is known only
from the take's metadata.
"""

import json
import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from livetrack.calibration.calibration import Calibration
from livetrack.calibration.person import Person
from livetrack.formats.recordings import Recording
from livetrack.formats.take.reader import TakeReader
from livetrack.geometry.level_moves import LevelMove
from livetrack.offline.calibrate import choose_calibration, given_calibration
from livetrack.offline.own_recording import naming_whose, performer_of, saying_whose
from livetrack.pipeline.pipeline import PerformerPipeline
from livetrack.progress import Say
from livetrack.tracking.shifts import NO_MEND, Mend


def calibration_for(
    recording: Recording, given: Path | None, recalibrate: bool, say: Say, person: Person
) -> Calibration:
    """Return the calibration that `choose_calibration` does, with the mend that takes the first frame to its space."""
    with naming_whose(recording):
        calibration = choose_calibration(recording, given, recalibrate, saying_whose(recording, say), person)
    if given_calibration(recording, given):
        return calibration
    is_own = recording.provenance.calibration and not recalibrate
    if is_own and (noted := noted_mend(recording.provenance.about, performer_of(recording))) != NO_MEND:
        return replace(calibration, first_mend=noted)
    found_s = _first_calibrated_s(recording) if is_own else calibration.posed_s
    pipeline = PerformerPipeline(calibration)
    mend = NO_MEND
    for frame in takewhile(lambda frame: frame.time <= found_s, recording.frames()):
        mend = pipeline.step(frame).mend
    if mend == NO_MEND:
        return calibration
    return replace(calibration, first_mend=Mend(*(move.inverse() for move in mend)))


def from_the_start_of(part: Recording, whole: Recording, calibration: Calibration) -> Calibration:
    """Return a whole recording's calibration, with the mend that is in force when a part of it begins."""
    if not part.time_range:
        return calibration
    start_time = next(part.frames()).time
    pipeline = PerformerPipeline(calibration)
    mend = calibration.first_mend
    for frame in takewhile(lambda frame: frame.time < start_time, whole.frames()):
        mend = pipeline.step(frame).mend
    return replace(calibration, first_mend=mend)


def _first_calibrated_s(recording: Recording) -> float:
    """Return the time of the first frame that a take's run had a calibration for, which is stored just after it."""
    take = TakeReader(recording.path)
    name = performer_of(recording)
    time = -math.inf
    for frame in take.frames():
        if take.calibration or any(member.calibration for member in take.performers if member.name == name):
            break
        time = frame.time
    return time


def _key(performer: str) -> str:
    return f"mend {performer}" if performer else "mend"


def mend_notes(mend: Mend, performer: str = "") -> dict[str, str]:
    """Return the metadata that notes the mend in force at a take's first frame. Several performers have one each."""
    if mend == NO_MEND:
        return {}
    moves = {family: [*move.translation, move.yaw_rad] for family, move in mend._asdict().items()}
    return {_key(performer): json.dumps(moves)}


def noted_mend(about: Mapping[str, str], performer: str = "") -> Mend:
    """Return the mend that a take's metadata notes. One that makes no sense is as good as none."""
    with suppress(KeyError, TypeError, ValueError, OverflowError, RecursionError):
        document = json.loads(about[_key(performer)])
        return Mend(*(_move(document[family]) for family in Mend._fields))
    return NO_MEND


def _move(numbers: list[float]) -> LevelMove:
    x, y, z, yaw_rad = map(float, numbers)
    if not math.isfinite(x + y + z + yaw_rad):
        raise ValueError("a move must be finite")
    return LevelMove(yaw_rad, (x, y, z))
