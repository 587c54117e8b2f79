"""How a preset's joints are written down."""

from typing import NamedTuple

from livetrack.formats.fbx.facts import Vector

NOTHING = (0.0, 0.0, 0.0)


class Joint(NamedTuple):
    """A joint at rest, as its FBX has it."""

    name: str
    parent: str  # empty for the root
    offset_cm: Vector = NOTHING
    rotation_deg: Vector = NOTHING  # Rz Ry Rx
