"""Performers' names, which become part of files' names and stand for them in commands."""

from collections.abc import Sequence
from pathlib import Path

from livetrack.errors import LivetrackError, unknown_name
from livetrack.formats.file_names import is_plain_name
from livetrack.limits import MOST_PERFORMERS
from livetrack.tracking.naming import name_key

LONGEST_NAME_BYTES = 48


def check_performer_names(names: Sequence[str]) -> None:
    """Refuse too many performers, or names that would not give each a file of their own beside the take."""
    if len(names) > MOST_PERFORMERS:
        raise LivetrackError(f"There are {len(names)} performers. Give at most {MOST_PERFORMERS}.")
    for number, name in enumerate(names, start=1):
        if not is_plain_name(name, LONGEST_NAME_BYTES):
            raise LivetrackError(
                f"{name[:100]!r} cannot name a performer. Use up to {LONGEST_NAME_BYTES} bytes of letters, digits, "
                "spaces and -_.()+, with a letter or digit at each end, and none of Windows' reserved names."
            )
        if name.isdecimal() and int(name) != number:
            raise LivetrackError(f"Performer {number} is named {name}, which is another number. Put a letter in it.")
        if name_key(name) in map(name_key, names[: number - 1]):
            raise LivetrackError(f"Two performers are named {name}. Give each a name of their own.")


def find_performer(text: str, names: Sequence[str]) -> int:
    """Return the index of the performer with this name, in any letter case, or with this number, from 1."""
    for index, name in enumerate(names):
        if name_key(text.strip()) in (name_key(name), str(index + 1)):
            return index
    raise unknown_name("performer", text, names)


def performer_path(path: Path, name: str) -> Path:
    """Return the file of one performer among several: take.anna.bvh for take.bvh."""
    return path.with_name(f"{path.stem}.{name}{path.suffix}")


def one_each(path: Path, names: Sequence[str]) -> list[Path]:
    """Return a file for each of these performers. Someone who is alone has the path as it is."""
    return [performer_path(path, name) for name in names] if len(names) > 1 else [path]
