"""Joints' names in messages."""

import json

from livetrack.printable import printable


def mapping_line(bone: str, joint: str) -> str:
    """Return what a mapping file says to give a joint to a bone."""
    return printable(f"[bones] {bone} = {json.dumps(joint, ensure_ascii=False)}")
