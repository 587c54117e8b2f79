"""One take of a folder, and all that can be said about it. docs/takes.md describes what is public."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache, partial
from pathlib import Path

from livetrack.errors import LivetrackError, explain_file_errors
from livetrack.formats.documents.edits_toml import Segment, TakeEdits, change_edits, load_edits
from livetrack.formats.kinds import require_kind
from livetrack.formats.take.outline import read_outline
from livetrack.formats.take.reader import read_opening
from livetrack.offline.takes import changes
from livetrack.offline.takes.changes import Moment
from livetrack.offline.takes.noted_faults import count_faults
from livetrack.offline.takes.renaming import is_being_recorded, rename_take
from livetrack.tracking.naming import numbered_names

_REMEMBERED_TAKES = 1024


@dataclass(frozen=True)
class _Facts:
    """What the raw take says of itself."""

    recorded: datetime
    duration_s: float | None = None  # None if it cannot be read
    performers: tuple[str, ...] = ()
    faults: int | None = None
    markers: tuple[tuple[float, str], ...] = ()
    problem: str = ""


def when_written(path: Path) -> datetime:
    """Return the time of a file's last change, which stands in for the start of a take that does not tell it."""
    with explain_file_errors(path, "read"):
        return datetime.fromtimestamp(path.lstat().st_mtime).astimezone()


@lru_cache(maxsize=_REMEMBERED_TAKES)
def _facts_of(path: Path, _state: tuple[int, ...]) -> _Facts:
    """Return a take's facts, which are read again only if the state of its file has changed."""
    require_kind(path, "take")
    opening = read_opening(path)
    outline = read_outline(path)
    is_of_a_run = "preset" in opening.about or bool(outline.events)  # a simulation has nobody to watch for faults
    return _Facts(
        recorded=opening.started or when_written(path),
        duration_s=outline.duration_s,
        performers=tuple(member.name for member in opening.performers) or tuple(numbered_names(1)),
        faults=count_faults(outline.events) if is_of_a_run else None,
        markers=tuple(outline.markers),
        problem=outline.damage,
    )


def _read_facts(path: Path) -> _Facts:
    try:
        with explain_file_errors(path, "read"):
            status = path.stat()
        facts = _facts_of(path, (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns))
        if facts.problem and is_being_recorded(path):
            return replace(facts, problem=f"{path} is being recorded, or was cut short just now.")
        return facts
    except LivetrackError as error:
        return _Facts(when_written(path), problem=str(error))


class Take:
    """A take and its edits, as they were when it was opened or last changed. Each change is saved at once.

    A take that cannot be read has `problems`, and can still be rated, rejected and renamed.
    `edits`, `recorded_markers`, `markers_with`, `length_s` and `change` are for livetrack's own use, and may change.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._facts = _read_facts(self.path)
        self.edits = TakeEdits()
        self._edits_problem = ""
        try:
            self.edits = load_edits(self.path)
        except LivetrackError as error:
            self._edits_problem = str(error)

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"Take({str(self.path)!r})"

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def recorded(self) -> datetime:
        return self._facts.recorded

    @property
    def duration_s(self) -> float | None:
        """None if the take cannot be read."""
        return self._facts.duration_s

    @property
    def performers(self) -> list[str]:
        """Their names. Someone who is alone is "1"."""
        return list(self._facts.performers)

    @property
    def faults(self) -> int | None:
        """How many the run announced, or None if no run recorded the take."""
        return self._facts.faults

    @property
    def problems(self) -> list[str]:
        """What is wrong with the take's file, and with its edits'."""
        return list(filter(None, (self._facts.problem, self._edits_problem)))

    @property
    def recorded_markers(self) -> list[tuple[float, str]]:
        return list(self._facts.markers)

    @property
    def markers(self) -> list[tuple[float, str]]:
        """The seconds and the text of each, recorded or added, in order of time."""
        return self.markers_with(self.edits)

    @property
    def segments(self) -> list[Segment]:
        """In order of time."""
        return sorted(self.edits.segments, key=lambda segment: segment.start_s)

    @property
    def rating(self) -> int:
        return self.edits.rating

    @rating.setter
    def rating(self, rating: int) -> None:
        self.change(partial(replace, rating=rating))

    @property
    def keep(self) -> bool | None:
        """False if the take is rejected, and None until that is decided."""
        return self.edits.keep

    @keep.setter
    def keep(self, keep: bool | None) -> None:
        self.change(partial(replace, keep=None if keep is None else bool(keep)))

    @property
    def notes(self) -> str:
        return self.edits.notes

    @notes.setter
    def notes(self, notes: str) -> None:
        self.change(partial(replace, notes=str(notes)))

    def add_marker(self, time_s: float, text: str = "") -> None:
        self.change(lambda edits: changes.with_marker(edits, time_s, str(text), self.length_s()))

    def remove_marker(self, marker: Moment) -> None:
        """Remove the added markers that have this time or this text."""
        self.change(lambda edits: changes.without_marker(edits, marker, self.recorded_markers))

    def cut(self, name: str, start: Moment | None = None, end: Moment | None = None, keep: bool | None = None) -> None:
        """Make a segment, or change the one that has this name. Each end is in seconds, or is a marker's text."""

        def change(edits: TakeEdits) -> TakeEdits:
            edits = changes.with_segment(edits, name, start, end, self.markers_with(edits), self.length_s())
            return edits if keep is None else changes.with_segment_kept(edits, name, bool(keep))

        self.change(change)

    def cut_at_markers(self) -> None:
        """Add a segment from each marker to the next, or to the end, named after it."""
        self.change(lambda edits: changes.cut_at_markers(edits, self.markers_with(edits), self.length_s()))

    def remove_segment(self, name: str) -> None:
        self.change(lambda edits: changes.without_segment(edits, name))

    def rename(self, name: str) -> None:
        """Rename the raw take, its BVHs, its sound and its edits together."""
        self.path = rename_take(self.path, name)

    def length_s(self) -> float:
        """Return the duration, for a change that needs it."""
        self._facts = _read_facts(self.path)  # it may still be growing
        if self.duration_s is None:
            raise LivetrackError(self._facts.problem)
        return self.duration_s

    def change(self, change: Callable[[TakeEdits], TakeEdits]) -> None:
        """Save what `change` makes of the edits that are in the file."""
        self.edits = change_edits(self.path, change)
        self._edits_problem = ""

    def markers_with(self, edits: TakeEdits) -> list[tuple[float, str]]:
        """Return the markers that the take would have with these edits."""
        return sorted([*self._facts.markers, *edits.markers], key=lambda marker: marker[0])
