"""What a raw take says of itself, which is read without solving it."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from livetrack.errors import LivetrackError, explain_file_errors
from livetrack.formats.documents.edits_toml import TakeEdits
from livetrack.formats.kinds import check_is_file, require_kind
from livetrack.formats.take.outline import read_outline
from livetrack.formats.take.reader import read_opening
from livetrack.offline.takes.noted_faults import count_faults
from livetrack.offline.takes.renaming import is_being_recorded
from livetrack.tracking.naming import numbered_names

_REMEMBERED_TAKES = 1024


@dataclass(frozen=True)
class TakeFacts:
    recorded: datetime
    duration_s: float | None = None  # None if it cannot be read
    performers: tuple[str, ...] = ()
    faults: int | None = None
    markers: tuple[tuple[float, str], ...] = ()
    problem: str = ""

    def length_s(self) -> float:
        """Return the duration, for a change that cannot be made without it."""
        if self.duration_s is None:
            raise LivetrackError(self.problem)
        return self.duration_s

    def markers_with(self, edits: TakeEdits) -> list[tuple[float, str]]:
        """Return the recorded markers and those that the edits add, in order of time."""
        return sorted([*self.markers, *edits.markers], key=lambda marker: marker[0])


def when_written(path: Path) -> datetime:
    """Return the time of a file's last change, which stands in for the start of a take that does not tell it."""
    with explain_file_errors(path, "read"):
        return datetime.fromtimestamp(path.lstat().st_mtime).astimezone()


@lru_cache(maxsize=_REMEMBERED_TAKES)
def _facts_of(path: Path, _state: tuple[int, ...]) -> TakeFacts:
    """Return a take's facts, which are read again only if the state of its file has changed."""
    require_kind(path, "take")
    opening = read_opening(path)
    outline = read_outline(path)
    is_of_a_run = "preset" in opening.about or bool(outline.events)  # a simulation has nobody to watch for faults
    return TakeFacts(
        recorded=opening.started or when_written(path),
        duration_s=outline.duration_s,
        performers=tuple(member.name for member in opening.performers) or tuple(numbered_names(1)),
        faults=count_faults(outline.events) if is_of_a_run else None,
        markers=tuple(outline.markers),
        problem=outline.damage,
    )


def read_facts(path: Path) -> TakeFacts:
    """Return a take's facts as they are at this moment. One that cannot be read has a problem."""
    check_is_file(path)
    try:
        with explain_file_errors(path, "read"):
            status = path.stat()
        facts = _facts_of(path, (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns))
        if facts.problem and is_being_recorded(path):
            return replace(facts, problem=f"{path} is being recorded, or was cut short just now.")
        return facts
    except LivetrackError as error:
        return TakeFacts(when_written(path), problem=str(error))
