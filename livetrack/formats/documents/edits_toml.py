"""What a user says about a take, in STEM.edits.toml beside it. The take itself is never changed."""

# ruff: noqa: RUF012  # pydantic copies a default list or table

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from livetrack.errors import LivetrackError, explain_file_errors, unknown_name
from livetrack.formats.documents.sections import (
    Document,
    Number,
    Section,
    Several,
    Switch,
    Text,
    WholeNumber,
    reading_toml,
)
from livetrack.formats.documents.toml_files import Table
from livetrack.formats.documents.toml_updates import update_toml
from livetrack.formats.file_names import is_plain_name
from livetrack.formats.files import allow_replacing
from livetrack.formats.take.reader import read_opening
from livetrack.tracking.naming import name_key

EDITS_SUFFIX = ".edits.toml"
BEST_RATING = 5
_LONGEST_NAME_BYTES = 100  # of a segment, whose name is added to the take's in a file's
_LOCK_NAME = ".livetrack.lock"
_LOCK_PATIENCE_S = 10.0


@dataclass(frozen=True)
class Segment:
    """A named part of a take, in seconds from its first frame. Only the whole take has no name."""

    name: str
    start_s: float = 0.0
    end_s: float = math.inf  # the end of the take
    keep: bool = True


WHOLE_TAKE = Segment("")


@dataclass(frozen=True)
class TakeEdits:
    """All that has been said about one take. Edits that could not be used are refused as they are made."""

    rating: int = 0  # stars; 0 is unrated
    keep: bool | None = None  # False if it is rejected, and None until that is decided
    notes: str = ""
    markers: tuple[tuple[float, str], ...] = ()  # added to the take's own: seconds from its first frame, and text
    segments: tuple[Segment, ...] = ()

    def __post_init__(self) -> None:
        if self.rating not in range(BEST_RATING + 1):
            raise LivetrackError(f"The rating is {self.rating!r}. Give 1 to {BEST_RATING}, or 0 for none.")
        for time_s, _ in self.markers:
            if not 0.0 <= time_s < math.inf:
                raise LivetrackError(f"A marker is at {time_s:g} s. Give the seconds from the take's start.")
        names = set()
        for segment in self.segments:
            _check_segment(segment)
            if name_key(segment.name) in names:
                raise LivetrackError(f"Two segments are named {segment.name}. Give each a name of its own.")
            names.add(name_key(segment.name))

    def segment(self, name: str) -> Segment:
        """Return the segment with this name, in any letter case."""
        for segment in self.segments:
            if name_key(segment.name) == name_key(name):
                return segment
        if not self.segments:
            raise LivetrackError(
                f"There is no segment {name!r}: the take has none. "
                "Cut one with livetrack take TAKE --segment NAME --start S --end S."
            )
        raise unknown_name("segment", name, [segment.name for segment in self.segments])


def _check_segment(segment: Segment) -> None:
    if not is_plain_name(segment.name, _LONGEST_NAME_BYTES):
        raise LivetrackError(
            f"{segment.name[:100]!r} cannot name a segment. Use up to 80 letters, digits, spaces and -_.()+, with a "
            "letter or digit at each end, and none of Windows' reserved names, such as CON."
        )
    if not 0.0 <= segment.start_s < segment.end_s:
        raise LivetrackError(
            f"The segment {segment.name} is from {segment.start_s:g} to {segment.end_s:g} s. "
            "Give a start of 0 or more, and a later end."
        )


def kept_segments(edits: TakeEdits) -> tuple[Segment, ...]:
    """Return the parts of a take that are to be exported.

    A rejected take has none. A take that has been cut has its segments, less the rejected ones. A take that has not
    been cut counts as one segment, WHOLE_TAKE, if it is kept.
    """
    if edits.keep is False:
        return ()
    if edits.segments:
        return tuple(segment for segment in edits.segments if segment.keep)
    return (WHOLE_TAKE,) if edits.keep else ()


class OfAnotherTake(LivetrackError):
    """The edits were made for an earlier take of the same name."""


class _MarkerSection(Section):
    time_s: Number | None = None
    text: Text = ""


class _SegmentSection(Section):
    name: Text = ""
    start_s: Number = 0.0
    end_s: Number | None = None
    keep: Switch = True


class _EditsFile(Document):
    recorded: Text = ""  # when the take began, which tells it from another of its name
    rating: WholeNumber = 0
    keep: Switch | None = None
    notes: Text = ""
    marker: Several[_MarkerSection] = []
    segment: Several[_SegmentSection] = []


def edits_path(take_path: Path) -> Path:
    """Return where a take's edits are kept."""
    return take_path.with_suffix(EDITS_SUFFIX)


def _recorded(take_path: Path) -> str:
    """Return the start that a take notes, or nothing if it cannot be read."""
    try:
        return read_opening(take_path).about.get("started", "")
    except LivetrackError:  # a damaged take can still be rejected
        return ""


def _marker(section: _MarkerSection) -> tuple[float, str]:
    if section.time_s is None:
        raise LivetrackError("A [[marker]] has no time. Add one, such as time_s = 1.5.")
    return section.time_s, section.text


def _segment(section: _SegmentSection) -> Segment:
    if not section.name:
        raise LivetrackError('A [[segment]] has no name. Add one, such as name = "walk".')
    return Segment(section.name, section.start_s, math.inf if section.end_s is None else section.end_s, section.keep)


def load_edits(take_path: Path) -> TakeEdits:
    """Return a take's edits, which are empty if it has no such file."""
    path = edits_path(take_path)
    if not path.exists():
        return TakeEdits()
    with reading_toml(path, "edits", _EditsFile) as file:
        edits = TakeEdits(
            rating=file.rating,
            keep=file.keep,
            notes=file.notes,
            markers=tuple(map(_marker, file.marker)),
            segments=tuple(map(_segment, file.segment)),
        )
    if file.recorded and _recorded(take_path) not in ("", file.recorded):
        raise OfAnotherTake(
            f"{path} belongs to another take of that name, recorded {file.recorded}. Delete or rename it; or, to use "
            "it with this take, remove its line that begins with recorded."
        )
    return edits


def _segment_table(segment: Segment) -> Table:
    return {
        "name": segment.name,
        "start_s": float(segment.start_s),
        "end_s": None if segment.end_s == math.inf else float(segment.end_s),
        "keep": None if segment.keep else False,
    }


def _table(edits: TakeEdits) -> Table:
    """Return the file's keys, with None for those that it does without."""
    return {
        "rating": int(edits.rating) or None,
        "keep": edits.keep,
        "notes": edits.notes or None,
        "marker": [{"time_s": float(time_s), "text": text or None} for time_s, text in edits.markers] or None,
        "segment": list(map(_segment_table, edits.segments)) or None,
    }


@contextmanager
def editing_folder(folder: Path) -> Iterator[None]:
    """Keep every other thread and process from editing or renaming a folder's takes. A kill releases the lock."""
    from filelock import FileLock, Timeout  # here, because most commands only read

    with ExitStack() as stack:
        with explain_file_errors(folder, "write"):
            try:
                stack.enter_context(FileLock(folder / _LOCK_NAME, timeout=_LOCK_PATIENCE_S))
            except Timeout:
                raise LivetrackError(
                    f"Another livetrack has been editing the takes in {folder} for {_LOCK_PATIENCE_S:g} s. "
                    "Try again, or close it."
                ) from None
        yield


def change_edits(take_path: Path, change: Callable[[TakeEdits], TakeEdits]) -> TakeEdits:
    """Save and return what `change` makes of a take's latest edits, so that nothing of another writer's is lost."""
    with editing_folder(take_path.parent):
        with explain_file_errors(take_path, "read"):
            take_path.stat()  # it may have been renamed meanwhile
        before = load_edits(take_path)
        after = change(before)
        if after != before:
            path = edits_path(take_path)
            allow_replacing(path)
            update_toml(path, "edits", {"recorded": _recorded(take_path) or None, **_table(after)})
    return after


def save_edits(take_path: Path, edits: TakeEdits) -> None:
    """Replace all of a take's edits."""
    change_edits(take_path, lambda _: edits)
