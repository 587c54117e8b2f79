"""Lining partners' takes up by the wall clock."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from livetrack.errors import LivetrackError
from livetrack.formats.recordings import Recording

_LONGEST_LEAD_S = 1800.0


def _started(path: Path) -> datetime:
    if started := Recording(path).started:
        return started
    raise LivetrackError(f"{path} has no wall-clock time to line it up by. Give takes (.mcap).")


def leads_s(paths: Sequence[Path]) -> list[float]:
    """Return how long after the earliest of these takes each one began."""
    starts = [_started(path) for path in paths]
    leads = [(start - min(starts)).total_seconds() for start in starts]
    if max(leads) > _LONGEST_LEAD_S:
        raise LivetrackError(f"The takes began {max(leads) / 60:.0f} minutes apart. Give takes of one performance.")
    return leads
