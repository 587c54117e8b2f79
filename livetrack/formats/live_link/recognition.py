"""Telling a CSV of Live Link Face from a log of trackers."""

import re
from collections.abc import Sequence

from livetrack.body.face import ARKIT_SHAPES

_SHAPES = frozenset(shape.casefold() for shape in ARKIT_SHAPES)
_SEPARATOR = re.compile(r"[,;\t|]")


def column_key(name: str) -> str:
    """Return what the spellings of a column's name share, such as jawopen for "Jaw Open"."""
    return re.sub(r"[\W_]", "", name).casefold()


def is_face_header(cells: Sequence[str]) -> bool:
    keys = set(map(column_key, cells))
    return "timecode" in keys and not keys.isdisjoint(_SHAPES)


def starts_as_face_csv(text: str) -> bool:
    """Return whether the start of a file has a face's header on one of its lines."""
    return any(is_face_header(_SEPARATOR.split(line)) or is_face_header(line.split()) for line in text.splitlines())
