"""`replay:FILE`: a take or tracker CSV."""

from pathlib import Path

from livetrack.formats.recordings import Recording, read_provenance
from livetrack_drivers.playback import Loop, Playback, Speed


def open_replay(file: str, *, speed: Speed = 1.0, loop: Loop = False) -> Playback:
    """A take or tracker CSV, at its own pace."""
    path = Path(file).expanduser()  # no shell expands a ~ that follows "replay:"
    provenance = read_provenance(path)
    return Playback(Recording(path).frames, provenance.calibration, provenance.warnings, speed, loop)
