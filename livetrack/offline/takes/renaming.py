"""Renaming all of a take's files together.

Every file gets its new name before any loses its old one, so after a kill the take is whole under one of its names or
both, and the same renaming finishes the job.
"""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from livetrack.errors import LivetrackError, explain_file_errors
from livetrack.formats.documents.edits_toml import EDITS_SUFFIX, editing_folder
from livetrack.formats.drafts import publish, when_free
from livetrack.formats.take.outline import has_its_end
from livetrack.offline.takes.names import TAKE_SUFFIX, check_take_name
from livetrack.tracking.naming import name_key

_STILL_S = 5.0  # a run writes five times a second, so a take that has been still for this long has no run
_Move = tuple[Path, Path]


def is_being_recorded(path: Path) -> bool:
    """Return whether a take lacks its end and has just been written to, by this machine or another."""
    with explain_file_errors(path, "read"):
        return not has_its_end(path) and abs(time.time() - path.stat().st_mtime) < _STILL_S


def files_of(folder: Path, stem: str) -> list[Path]:
    """Return the files of the take with this name: its BVHs, of performers and props too, sound, edits and raw take."""
    prefix = f"{name_key(stem)}."
    endings = {path: name_key(path.name)[len(prefix) - 1 :] for path in _beginning_with(folder, prefix)}
    # "scene 1.2.bvh" belongs to "scene 1.2.mcap", if there is one, and not to "scene 1.mcap".
    of_others = tuple(
        ending.removesuffix(TAKE_SUFFIX) + "."
        for ending in endings.values()
        if ending.endswith(TAKE_SUFFIX) and ending != TAKE_SUFFIX
    )
    return [
        path
        for path, ending in endings.items()
        if (ending in (TAKE_SUFFIX, EDITS_SUFFIX, ".wav") or ending.endswith(".bvh"))
        and not ending.startswith(of_others)
    ]


def _beginning_with(folder: Path, prefix: str) -> list[Path]:
    return sorted(path for path in folder.iterdir() if name_key(path.name).startswith(prefix))


def _are_linked(one: Path, other: Path) -> bool:
    """Return whether two names are surely of one file, so that either can be removed.

    Some network and cloud drives give every file the same number, which is usually 0.
    """
    status = one.lstat()
    return status.st_ino != 0 and status.st_nlink > 1 and os.path.samestat(status, other.lstat())


def _moves(path: Path, name: str) -> list[_Move]:
    """Return each file's old and new path, with the raw take's last. Refuse if any other file has the new name."""
    folder = path.parent
    dots = path.stem.count(".")
    own = files_of(folder, path.stem)
    if sum(each.suffix.lower() == TAKE_SUFFIX for each in own) > 1:  # Linux lets Walk.mcap lie beside walk.mcap
        own = [each for each in own if each.name.startswith(f"{path.stem}.")]
    own.sort(key=lambda each: each.suffix.lower() == TAKE_SUFFIX)
    moves = [(old, folder / f"{name}.{old.name.split('.', dots + 1)[-1]}") for old in own]
    is_only_of_case = name_key(name) == name_key(path.stem)
    in_the_way = [new for _, new in moves if os.path.lexists(new)]
    if path.with_name(name + path.suffix) not in in_the_way:  # or else those are its own, from a renaming cut short
        in_the_way += files_of(folder, name)  # the take would seem to have made them
    sources = {name_key(new.name): old for old, new in moves}
    listed = {each.name for each in folder.iterdir()}
    for other in in_the_way:
        if not (source := sources.get(name_key(other.name))):
            is_the_source = False
        elif is_only_of_case:  # a drive that ignores case finds the source under its new name, and lists the old one
            is_the_source = other.name == source.name or other.name not in listed
        else:
            is_the_source = other not in own and _are_linked(source, other)
        if not is_the_source:
            raise LivetrackError(f"{other} already exists, so {path.stem} keeps its name. Choose another.")
    return moves


def _checked_name(path: Path, name: str) -> str:
    """Return the name that is meant, which may have been typed with the take's own folder or suffix."""
    typed = Path(name)
    name = typed.name if typed.parent == path.parent and typed.name else name
    name = name[: -len(TAKE_SUFFIX)] if name.lower().endswith(TAKE_SUFFIX) else name
    check_take_name(name)
    return name


def check_new_name(path: Path, name: str) -> None:
    """Refuse a name that a take could not have, as its folder is."""
    with explain_file_errors(path, "read"):
        _moves(path, _checked_name(path, name))


def check_renaming(path: Path, name: str) -> None:
    """Refuse a renaming that could not be done at this moment."""
    check_new_name(path, name)
    if is_being_recorded(path):
        raise LivetrackError(
            f"{path} is being recorded. Stop the take first, or rename it from the run. "
            f"If the run has crashed, try again in {_STILL_S:g} s."
        )


def _take_back(done: Sequence[_Move]) -> None:
    for old, new in reversed(done):
        with suppress(OSError):  # the first error is the one that explains
            if not os.path.lexists(old):
                publish(new, old)
            if _are_linked(old, new):
                new.unlink()


def _move_all(moves: Sequence[_Move]) -> None:
    done = []
    try:
        for old, new in moves:
            if not (os.path.lexists(new) and _are_linked(old, new)):  # as a renaming that was killed leaves it
                publish(old, new)
                done.append((old, new))
        for old, _ in moves:
            when_free(partial(old.unlink, missing_ok=True))
    except BaseException:
        _take_back(done)
        raise


def _change_case(moves: Sequence[_Move]) -> None:
    """Rename in place, since Windows and macOS cannot give a file two names that differ only in case."""
    done = []
    try:
        for old, new in moves:
            when_free(partial(old.rename, new))
            done.append((old, new))
    except BaseException:
        for old, new in done:
            with suppress(OSError):
                new.rename(old)
        raise


def rename_take(path: Path, name: str) -> Path:
    """Give a take's files another name in their folder, all of them or none, and return the raw take's new path."""
    name = _checked_name(path, name)
    with editing_folder(path.parent):
        check_renaming(path, name)
        try:
            moves = _moves(path, name)
            if name_key(name) == name_key(path.stem):
                _change_case(moves)
            else:
                _move_all(moves)
        except OSError as error:
            raise LivetrackError(
                f"Cannot rename {error.filename or path}: {error.strerror}. The take keeps its name. "
                "Check the folder's permissions, and close any program that has the file open."
            ) from None
    return path.with_name(f"{name}{path.suffix}")
