"""A sync point of the timecode as JSON, which each of a take's recaps holds."""

import math
from typing import Any, get_args

from livetrack.errors import LivetrackError
from livetrack.tracking.timecode import Timecode, TimecodeRate
from livetrack.tracking.timecode_track import SyncPoint, TimecodeSource


def sync_to_json(point: SyncPoint) -> dict[str, Any]:
    return {
        "time": point.time,
        "label": str(point.timecode),
        "subframe": point.timecode.subframe,
        "rate": str(point.timecode.rate),
        "source": point.source,
    }


def sync_from_json(document: dict[str, Any]) -> SyncPoint:
    """Return the sync point in a document, or raise ValueError if it holds none."""
    try:
        start = Timecode.parse(document["label"], TimecodeRate.parse(document["rate"]))
    except LivetrackError as error:
        raise ValueError(str(error)) from None
    time = float(document["time"])
    subframe = float(document["subframe"])
    if not (math.isfinite(time) and 0.0 <= subframe < 1.0 and document["source"] in get_args(TimecodeSource)):
        raise ValueError("this is not a sync point")
    return SyncPoint(time, Timecode(start.frames, start.rate, subframe), document["source"])
