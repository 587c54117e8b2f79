"""Counting the faults that a run announced while it recorded, which needs no solve."""

import re
from collections.abc import Iterable

from livetrack.tracking.frame import Status

_OF_A_DEVICE = "|".join(status.label for status in Status if status != Status.OK)
# Takes keep what was said as text, so a wording stays here for as long as takes that have it may be listed.
_FAULT = re.compile(
    rf": ({_OF_A_DEVICE}) at [\d.]+ s of the take"
    r"|MISFIT: |SHIFT at |^No samples from |seems to have (slipped|come back)|All devices have leapt"
)


def count_faults(events: Iterable[str]) -> int:
    """Return how many of a take's events tell of a lost device, a misfit, a shift, a slip, a leap or a stall."""
    return sum(bool(_FAULT.search(text)) for text in events)
