"""Where a take's sound is kept."""

from pathlib import Path


def sound_path(stem: Path) -> Path:
    """Return the path of the sound that goes with a take, given the take's without its suffix."""
    return Path(f"{stem}.wav")
