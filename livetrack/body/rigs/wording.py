"""Joints' names in messages."""

import json
from collections.abc import Sequence

from livetrack.printable import printable

_MOST_LISTED = 6
_LONGEST_NAME = 60


def listed(names: Sequence[str]) -> str:
    """Return a file's names as a phrase that is short and safe to show, however many and odd they are."""
    shown = [printable(name[:_LONGEST_NAME]) for name in names[:_MOST_LISTED]]
    if len(names) > _MOST_LISTED:
        shown.append(f"{len(names) - _MOST_LISTED} more")
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def mapping_line(bone: str, joint: str) -> str:
    """Return what a mapping file says to give a joint to a bone."""
    return printable(f"[bones] {bone} = {json.dumps(joint, ensure_ascii=False)}")
