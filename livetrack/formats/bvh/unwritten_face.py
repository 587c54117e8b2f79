"""The eyes and expressions that went by while a BVH was written, which has no place for them."""

from pathlib import Path

from livetrack.body.details import Details
from livetrack.body.face import EYE_BONES
from livetrack.formats.omissions import Omissions


class UnwrittenFace:
    def __init__(self) -> None:
        self._namings: dict[tuple[tuple[str, ...], tuple[str, ...]], None] = {}  # the bones and the expressions

    def see(self, details: Details) -> None:
        self._namings[details.bones, details.expressions] = None

    def notices(self, path: Path) -> list[str]:
        """Return the line to tell of the file, if it left anything out."""
        has_eyes = any(eye in bones for bones, _ in self._namings for eye in EYE_BONES)
        expressions = dict.fromkeys(name for _, names in self._namings for name in names)
        return Omissions(eyes=has_eyes, expressions=tuple(expressions)).bvh_notices(path)
