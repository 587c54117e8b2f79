"""Finding takes, in the order in which they were recorded."""

import os
from contextlib import suppress
from datetime import datetime
from difflib import get_close_matches
from pathlib import Path

from livetrack.errors import LivetrackError, explain_file_errors
from livetrack.formats.documents.edits_toml import EDITS_SUFFIX
from livetrack.formats.file_names import USUAL_FOLDER
from livetrack.formats.kinds import require_kind
from livetrack.formats.take.reader import read_opening
from livetrack.offline.takes.facts import when_written
from livetrack.offline.takes.names import TAKE_SUFFIX
from livetrack.offline.takes.take import Take
from livetrack.progress import Progress, counted, ignore_progress


def _raw_takes_in(folder: Path) -> list[Path]:
    if not folder.is_dir():
        cause = f"{folder} is a file" if folder.exists() else f"There is no folder {folder}"
        raise LivetrackError(f"{cause}. Give the folder that has the takes, which livetrack run records.")
    with explain_file_errors(folder, "read"):
        # macOS leaves a hidden ._NAME.mcap beside each file that it copies to a stick.
        visible = [path for path in folder.iterdir() if not path.name.startswith(".")]
        return [path for path in visible if path.suffix.lower() == TAKE_SUFFIX and path.is_file()]


def _place_in_order(path: Path) -> tuple[datetime, str]:
    started = None
    with suppress(LivetrackError):
        started = read_opening(path).started
    return started or when_written(path), path.stem


def take_files(folder: Path) -> list[Path]:
    """Return a folder's raw takes in the order recorded. One that cannot be read goes by when it was written."""
    return sorted(_raw_takes_in(folder), key=_place_in_order)


def list_takes(folder: str | os.PathLike[str] = USUAL_FOLDER, progress: Progress = ignore_progress) -> list[Take]:
    """Return a folder's takes in the order recorded, the damaged ones too."""
    takes = []
    for path in counted(_raw_takes_in(Path(folder)), progress):
        with suppress(LivetrackError):  # it has been renamed or deleted meanwhile
            takes.append(Take(path))
    return sorted(takes, key=lambda take: (take.recorded, take.name))


def find_take(given: Path) -> Path:
    """Return the raw take that is meant by its path, that of its BVH, sound or edits, or its name in recordings/."""
    text = str(given)
    endings = (TAKE_SUFFIX, EDITS_SUFFIX, ".bvh", ".wav")
    stem = Path(next((text[: -len(ending)] for ending in endings if text.lower().endswith(ending)), text))
    candidates = [given] if given.suffix.lower() == TAKE_SUFFIX else []
    candidates += [Path(f"{stem}{TAKE_SUFFIX}"), Path(USUAL_FOLDER, f"{stem}{TAKE_SUFFIX}")]
    if found := next(filter(os.path.isfile, candidates), None):
        return found
    if os.path.isdir(given):  # noqa: PTH112  # which takes a name that is too long for no file's
        raise LivetrackError(f'{given} is a folder. Give one of the takes that livetrack takes "{given}" lists.')
    if os.path.lexists(given):
        require_kind(given, "take")
        raise LivetrackError(f"{given} is a take with another suffix. Give it a name that ends in {TAKE_SUFFIX}.")
    folder = stem.parent if stem.parent != Path() else Path(USUAL_FOLDER)
    names = [path.stem for path in _raw_takes_in(folder)] if folder.is_dir() else []
    guess = "".join(f" Did you mean {name!r}?" for name in get_close_matches(stem.name, names, n=1))
    raise LivetrackError(f"There is no take {given}.{guess} livetrack takes lists them.")
