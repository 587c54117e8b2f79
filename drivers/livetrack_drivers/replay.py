"""`replay:FILE`: a take or tracker CSV."""

from pathlib import Path
from typing import Annotated

from livetrack.calibration.calibration import Calibration
from livetrack.calibration.person import Person
from livetrack.formats.logs.options import LogOptions
from livetrack.formats.recordings import Recording
from livetrack.offline.calibrate import NoCalibration
from livetrack.offline.reference_space import calibration_for, from_the_start_of
from livetrack.plugins import Parameter
from livetrack_drivers.playback import AsTheFlag, Loop, Playback, Speed, number_in, range_of


def _for_a_part(part: Recording, whole: Recording) -> Calibration | None:
    """Return the calibration of the whole recording, since its pose may lie outside the part that is played."""
    try:
        return from_the_start_of(part, whole, calibration_for(whole, None, False, lambda _: None, Person()))
    except NoCalibration:
        return None


def open_replay(
    file: str,
    *,
    speed: Speed = 1.0,
    loop: Loop = False,
    input_rate: Annotated[float, Parameter("of a log without times", "Hz")] = 0.0,
    input_unit: AsTheFlag = "",
    input_time_unit: AsTheFlag = "",
    input_axes: AsTheFlag = "",
    input_quaternions: AsTheFlag = "",
    input_euler: AsTheFlag = "",
    input_floor: AsTheFlag = "",
    input_columns: AsTheFlag = "",
    start: AsTheFlag = "",
    end: AsTheFlag = "",
    segment: AsTheFlag = "",
) -> Playback:
    """A take or tracker CSV, at its own pace."""
    log = LogOptions(
        rate=input_rate or None,
        unit=input_unit or None,
        time_unit=input_time_unit or None,
        axes=input_axes or None,
        quaternions=input_quaternions or None,
        euler=input_euler or None,
        floor=number_in("input_floor", input_floor, "the floor's height in metres, such as -1.6"),
        columns=input_columns or None,
    )
    recording = Recording(Path(file).expanduser(), log=log)  # no shell expands a ~ that follows "replay:"
    time_range = range_of(start, end, segment)
    part = recording.within(time_range)
    said = recording.provenance
    calibration = _for_a_part(part, recording) if time_range and not said.performers else said.calibration
    return Playback(part.frames, calibration, said.warnings, speed, loop, performers=said.performers)
