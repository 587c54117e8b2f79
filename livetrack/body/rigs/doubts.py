"""What may be wrong with the way that a rig was read, and whether a mapping file can mend it."""

import json
from typing import NamedTuple

from livetrack.errors import LivetrackError
from livetrack.printable import printable


class Doubt(NamedTuple):
    text: str  # a clause about "it", and then the remedy
    needs_mapping: bool = True  # the remedy is a line of a mapping file


class UnclearRig(LivetrackError):
    """A rig cannot be used until a mapping file says more about it."""


def mapping_line(bone: str, joint: str) -> str:
    """Return what a mapping file says to give a joint to a bone."""
    return printable(f"[bones] {bone} = {json.dumps(joint, ensure_ascii=False)}")
