"""What a damaged take means for the commands that read it."""

from pathlib import Path
from typing import Any

from livetrack.errors import LivetrackError
from livetrack.formats.bvh.reader import read_bvh
from livetrack.formats.recordings import Recording

_BRIDGEABLE_S = 2.0  # what one lost block can cost; a solve that bridges more is no stand-in for a whole one
_ROUNDING_FRAMES = 1.5  # by which a BVH may outlast its take, as each of its ends is at the nearest frame
_SAME_TIME_S = 0.002  # the rows of a list of faults are rounded to milliseconds


def check_replacement(recording: Recording, output: Path) -> None:
    """Refuse to put what is left of a damaged take in the place of a BVH that holds more."""
    damage = recording.provenance.damage if output.exists() else None
    if not (damage and damage.losses):
        return
    try:
        motion = read_bvh(output).motion
    except LivetrackError:
        return  # it holds no motion to lose
    length_s = motion.duration_s - _ROUNDING_FRAMES * motion.frame_time_s
    left_s = damage.duration_s - damage.bridged_s
    if length_s > min(damage.duration_s, left_s + _BRIDGEABLE_S):
        raise LivetrackError(
            f"{output} was not replaced: it holds {motion.duration_s:.2f} s, and {recording.path} is damaged and has "
            f"only {left_s:.2f} s left. MISSING: {damage.missing()}. To solve what is left, give -o another name."
        )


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
