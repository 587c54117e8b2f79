"""A shift of the space that came before a take began, and which only the take's metadata can tell of."""

import json
import math
from collections.abc import Mapping
from contextlib import suppress

from livetrack.geometry.level_moves import LevelMove
from livetrack.tracking.shifts import NO_MEND, Mend

_KEY = "mend"


def mend_notes(mend: Mend) -> dict[str, str]:
    """Return the metadata that notes the mend in force at a take's first frame, if there is one."""
    if mend == NO_MEND:
        return {}
    return {_KEY: json.dumps({family: [*move.translation, move.yaw_rad] for family, move in mend._asdict().items()})}


def noted_mend(about: Mapping[str, str]) -> Mend:
    """Return the mend that a take's metadata notes. One that makes no sense is as good as none."""
    with suppress(KeyError, TypeError, ValueError, OverflowError, RecursionError):
        document = json.loads(about[_KEY])
        return Mend(*(_move(document[family]) for family in Mend._fields))
    return NO_MEND


def _move(numbers: list[float]) -> LevelMove:
    x, y, z, yaw_rad = map(float, numbers)
    if not math.isfinite(x + y + z + yaw_rad):
        raise ValueError("a move must be finite")
    return LevelMove(yaw_rad, (x, y, z))
