"""Names for takes. Whoever gives one, it stays inside its folder and replaces nothing."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from livetrack.errors import LivetrackError
from livetrack.formats.file_names import is_plain_name
from livetrack.formats.files import check_output
from livetrack.formats.performer_names import one_each
from livetrack.formats.wav.naming import sound_path
from livetrack.service.settings import RunSettings

_NUMBERED = re.compile(r"-(\d{3,6})\.(mcap|(.+\.)?bvh)", re.IGNORECASE)
_LONGEST_BYTES = 240  # which leaves room for a number and a suffix in a file's name


def take_paths(stem: Path, names: Sequence[str] = ()) -> list[Path]:
    """Return the path of the raw take, and then that of each performer's BVH."""
    return [Path(f"{stem}.mcap"), *one_each(Path(f"{stem}.bvh"), names)]


def check_names_are_free(settings: RunSettings, performers: Sequence[str]) -> None:
    """Refuse a run, of the performers with these names, whose first take or calibrations could not be written."""
    if settings.record and settings.record.is_dir():
        raise LivetrackError(f"{settings.record} is a folder. Add a name for the take: {settings.record / 'take1'}.")
    if settings.record and settings.record.suffix.lower() in (".bvh", ".mcap"):
        raise LivetrackError(f"--record takes a name for both files. Give {settings.record.with_suffix('')}.")
    sound = sound_path(settings.record) if settings.record and settings.audio else None
    paths = take_paths(settings.record, performers) if settings.record else []
    calibrations = one_each(settings.save_calibration, performers) if settings.save_calibration else []
    for path in (*paths, sound, settings.save_calibration, *calibrations):
        if path and os.path.lexists(path):
            raise LivetrackError(f"{path} already exists, and a run never overwrites a file. Choose another name.")
    for path in paths:
        check_output(path, path.suffix, overwrite=False)
    for path in calibrations:
        check_output(path, ".json", overwrite=False)


def check_take_name(name: str, performers: Sequence[str] = ()) -> None:
    """Refuse a name that could not begin the names of a take's files, which may also hold those of its performers."""
    added_bytes = max(len(f".{each}".encode()) for each in performers) if len(performers) > 1 else 0
    if not is_plain_name(name, _LONGEST_BYTES - added_bytes):
        raise LivetrackError(
            f"{name[:100]!r} cannot name a take. Use up to 80 letters, digits, spaces and -_.()+, with a letter or "
            "digit at each end, no folder, and none of Windows' reserved names, such as CON."
        )


def stems_to_try(folder: Path, name: str, is_numbered: bool) -> Iterator[Path]:
    """Give the name itself, unless it `is_numbered` from the start, then numbers that go on from the highest there."""
    if not is_numbered:
        yield folder / name
    others = [path.name for path in folder.iterdir()] if folder.is_dir() else []
    found = (_NUMBERED.fullmatch(other, len(name)) for other in others if other.lower().startswith(name.lower()))
    highest = max((int(match[1]) for match in found if match), default=0 if is_numbered else 1)
    for number in count(highest + 1):
        yield folder / f"{name}-{number:03}"
