"""`replay:FILE`: a take or tracker CSV."""

from pathlib import Path

from livetrack.formats.recordings import Recording, read_provenance
from livetrack_drivers.playback import Playback


def open_replay(file: str, *, speed: float = 1.0, loop: bool = False) -> Playback:
    path = Path(file).expanduser()  # no shell expands a ~ that follows "replay:"
    provenance = read_provenance(path)
    return Playback(Recording(path).frames, provenance.calibration, provenance.warnings, speed, loop)
