"""`replay:FILE`: a take or tracker CSV."""

from pathlib import Path
from typing import Annotated

from livetrack.errors import LivetrackError
from livetrack.formats.logs.options import LogOptions
from livetrack.formats.recordings import Recording
from livetrack.plugins import Parameter
from livetrack_drivers.playback import Loop, Playback, Speed

AsTheFlag = Annotated[str, Parameter("as the flag of this name")]


def _floor_m(text: str) -> float | None:
    """Return the floor's height, which is text so that 0 differs from none."""
    try:
        return float(text) if text else None
    except ValueError:
        raise LivetrackError(f"input_floor is {text!r}. Give the floor's height in metres, such as -1.6.") from None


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
) -> Playback:
    """A take or tracker CSV, at its own pace."""
    log = LogOptions(
        rate=input_rate or None,
        unit=input_unit or None,
        time_unit=input_time_unit or None,
        axes=input_axes or None,
        quaternions=input_quaternions or None,
        euler=input_euler or None,
        floor=_floor_m(input_floor),
        columns=input_columns or None,
    )
    recording = Recording(Path(file).expanduser(), log=log)  # no shell expands a ~ that follows "replay:"
    said = recording.provenance
    return Playback(recording.frames, said.calibration, said.warnings, speed, loop, performers=said.performers)
