"""Names for takes. Whoever gives one, it stays inside its folder and replaces nothing."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from livetrack.errors import LivetrackError
from livetrack.formats.documents.edits_toml import edits_path
from livetrack.formats.files import check_output
from livetrack.formats.performer_names import one_each
from livetrack.formats.wav.naming import sound_path
from livetrack.service.settings import RunSettings

_NUMBERED = re.compile(r"-(\d{3,6})\.(mcap|edits\.toml|(.+\.)?bvh)", re.IGNORECASE)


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
    edits = edits_path(paths[0]) if paths else None
    for path in (*paths, sound, edits, settings.save_calibration, *calibrations):
        if path and os.path.lexists(path):
            raise LivetrackError(f"{path} already exists, and a run never overwrites a file. Choose another name.")
    for path in paths:
        check_output(path, path.suffix, overwrite=False)
    for path in calibrations:
        check_output(path, ".json", overwrite=False)


def stems_to_try(folder: Path, name: str, is_numbered: bool) -> Iterator[Path]:
    """Give the name itself, unless it `is_numbered` from the start, then numbers that go on from the highest there."""
    if not is_numbered:
        yield folder / name
    others = [path.name for path in folder.iterdir()] if folder.is_dir() else []
    found = (_NUMBERED.fullmatch(other, len(name)) for other in others if other.lower().startswith(name.lower()))
    highest = max((int(match[1]) for match in found if match), default=0 if is_numbered else 1)
    for number in count(highest + 1):
        yield folder / f"{name}-{number:03}"
