"""What a damaged take means for the commands that read it."""

from pathlib import Path
from typing import Any

from livetrack.errors import LivetrackError
from livetrack.formats.bvh.reader import read_bvh
from livetrack.formats.recordings import Recording

_CRASH_S = 0.5  # by which the BVH of a run that crashed may outlast its take
_SAME_TIME_S = 0.002  # the rows of a list of faults are rounded to milliseconds


def check_replacement(recording: Recording, output: Path) -> None:
    """Refuse to put what is left of a damaged take in the place of a file that may hold more.

    A take that lacks frames replaces nothing. One that just stops may be all that a crash left, or a part of a longer
    one. It replaces only a BVH that shows that it was no longer.
    """
    damage = recording.provenance.damage if output.is_file() and output.stat().st_size else None
    if not (damage and damage.losses):
        return
    if damage.just_stops and _is_a_bvh_within(output, damage.duration_s + _CRASH_S):
        return
    raise LivetrackError(
        f"{output} was not replaced, since it may hold more than is left of {recording.path}, which was cut short or "
        f"damaged. MISSING: {damage.missing()}. To use what is left, give -o another name."
    )


def _is_a_bvh_within(path: Path, longest_s: float) -> bool:
    """Return whether a file is a BVH that can be read, and that lasts no longer than this."""
    try:
        bvh = read_bvh(path)
    except LivetrackError:
        return False
    return bvh.motion.duration_s <= longest_s


def with_damage(faults: list[dict[str, Any]], recording: Recording) -> list[dict[str, Any]]:
    """Return a recording's list of faults with a row for each spell that damage took, in place of any plain gap."""
    damage = recording.provenance.damage
    rows = list(faults)
    for loss in damage.losses if damage else ():
        start_s = max(loss.start_s or 0.0, 0.0)
        end_s = start_s if loss.end_s is None else loss.end_s
        rows = [row for row in rows if row["fault"] != "no samples" or abs(row["end_s"] - end_s) > _SAME_TIME_S]
        times = {"start_s": round(start_s, 3), "end_s": round(end_s, 3)}
        note = f"The file is damaged, and lacks {loss.describe()}."
        rows.append(times | {"device": "", "role": "", "fault": "no samples", "cause": "damage", "note": note})
    return sorted(rows, key=lambda row: row["start_s"])
