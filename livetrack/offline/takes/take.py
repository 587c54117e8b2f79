"""One take of a folder, and all that can be said about it. docs/takes.md describes what is public."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from livetrack.errors import LivetrackError
from livetrack.formats.documents.edits_toml import Segment, TakeEdits, change_edits, load_edits
from livetrack.offline.takes import changes
from livetrack.offline.takes.changes import Moment
from livetrack.offline.takes.facts import read_facts
from livetrack.offline.takes.renaming import rename_take


def _verdict(keep: object) -> bool | None:
    """Refuse what only counts as true or false, as "no" counts as true."""
    if keep not in (True, False, None):
        raise LivetrackError(f"keep is {keep!r}. Give True, False or None.")
    return None if keep is None else bool(keep)


class Take:
    """A take and its edits, as they were when it was opened or last changed. Each change is saved at once.

    A take that cannot be read has `problems`, and can still be rated, rejected and renamed.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._facts = read_facts(self.path)
        self._edits = TakeEdits()
        self._edits_problem = ""
        try:
            self._edits = load_edits(self.path)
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
    def markers(self) -> list[tuple[float, str]]:
        """The seconds and the text of each, recorded or added, in order of time."""
        return self._facts.markers_with(self._edits)

    @property
    def segments(self) -> list[Segment]:
        """In order of time."""
        return sorted(self._edits.segments, key=lambda segment: segment.start_s)

    @property
    def rating(self) -> int:
        return self._edits.rating

    @rating.setter
    def rating(self, rating: int) -> None:
        self._change(partial(replace, rating=rating))

    @property
    def keep(self) -> bool | None:
        """False if the take is rejected, and None until that is decided."""
        return self._edits.keep

    @keep.setter
    def keep(self, keep: bool | None) -> None:
        self._change(partial(replace, keep=_verdict(keep)))

    @property
    def notes(self) -> str:
        return self._edits.notes

    @notes.setter
    def notes(self, notes: str) -> None:
        self._change(partial(replace, notes=str(notes)))

    def add_marker(self, time_s: float, text: str = "") -> None:
        self._change(lambda edits: changes.with_marker(edits, time_s, str(text), self._length_s()))

    def remove_marker(self, marker: Moment) -> None:
        """Remove the added markers that have this time or this text."""
        self._change(lambda edits: changes.without_marker(edits, marker, self._facts.markers))

    def cut(self, name: str, start: Moment | None = None, end: Moment | None = None, keep: bool | None = None) -> None:
        """Make a segment, or change the one that has this name. Each end is in seconds, or is a marker's text."""
        verdict = _verdict(keep)

        def change(edits: TakeEdits) -> TakeEdits:
            edits = changes.with_segment(edits, name, start, end, self._facts.markers_with(edits), self._length_s())
            return edits if verdict is None else changes.with_segment_kept(edits, name, verdict)

        self._change(change)

    def cut_at_markers(self) -> None:
        """Add a segment from each marker to the next, or to the end, named after it."""
        self._change(lambda edits: changes.cut_at_markers(edits, self._facts.markers_with(edits), self._length_s()))

    def remove_segment(self, name: str) -> None:
        self._change(lambda edits: changes.without_segment(edits, name))

    def rename(self, name: str) -> None:
        """Rename the raw take, its BVHs, its sound and its edits together."""
        self.path = rename_take(self.path, name)

    def _length_s(self) -> float:
        self._facts = read_facts(self.path)  # it may still be growing
        return self._facts.length_s()

    def _change(self, change: Callable[[TakeEdits], TakeEdits]) -> None:
        self._edits = change_edits(self.path, change)
        self._edits_problem = ""


def change_take(take: Take, change: Callable[[TakeEdits], TakeEdits]) -> None:
    """Save what `change` makes of the edits that are in a take's file, and let the take show the result."""
    take._change(change)


def added_markers(take: Take) -> Sequence[tuple[float, str]]:
    """Return those of a take's markers that are in its edits, and so can be removed."""
    return take._edits.markers
