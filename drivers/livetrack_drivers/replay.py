"""`replay:FILE`: a take or tracker CSV."""

from pathlib import Path
from typing import Annotated

from livetrack.formats.logs.options import LogOptions
from livetrack.formats.recordings import Recording
from livetrack.plugins import Parameter
from livetrack_drivers.playback import Loop, Playback, Speed

AsTheFlag = Annotated[str, Parameter("as the flag of this name")]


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
    input_floor: Annotated[float, Parameter("its height in a log", "m")] = 0.0,
    input_columns: AsTheFlag = "",
) -> Playback:
    """A take or tracker CSV, at its own pace."""
    log = LogOptions(
        rate=input_rate or None,
        unit=input_unit or None,
        time_unit=input_time_unit or None,
        axes=input_axes or None,
        quaternions=input_quaternions or None,
        euler=input_euler or None,
        floor=input_floor or None,
        columns=input_columns or None,
    )
    recording = Recording(Path(file).expanduser(), log=log)  # no shell expands a ~ that follows "replay:"
    return Playback(recording.frames, recording.provenance.calibration, recording.provenance.warnings, speed, loop)
