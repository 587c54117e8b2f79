"""What the reading process is asked, and what it answers."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from livetrack.formats.gltf.glb import Glb


class CharacterWanted(NamedTuple):
    """Asks for a file's models and meshes, laid out as `facts` describes, without animation."""

    path: Path


class ClipWanted(NamedTuple):
    """Asks for a file's models and one of its animation stacks, in metres with Y up, without geometry."""

    path: Path
    stack: str | None = None  # a name or a number; None for the first
    fps: float | None = None  # None for the file's own rate


class Stack(NamedTuple):
    """An animation stack that moves something."""

    name: str
    start_s: float
    frame_count: int
    rate_hz: float


@dataclass(frozen=True, eq=False)
class Contents:
    glb: Glb
    warnings: list[str] = field(default_factory=list)
    stacks: list[Stack] = field(default_factory=list)  # of a clip; the document's one animation is among them
    rate_hz: float | None = None  # of that animation
