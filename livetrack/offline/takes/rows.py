"""A take as a row of a table, which the terminal and the viewer both show, and as JSON."""

from typing import Any

from livetrack.formats.documents.edits_toml import Segment
from livetrack.offline.takes.take import Take, added_markers

COLUMNS = ("take", "recorded", "length", "performers", "faults", "markers", "segments", "rating", "keep", "notes")
KEEP_WORDS = {True: "keep", False: "reject", None: ""}


def _length(take: Take) -> str:
    if take.duration_s is None:
        return "unreadable"
    minutes, seconds = divmod(round(take.duration_s, 1), 60)
    return f"{minutes:.0f}:{seconds:04.1f}"


def take_row(take: Take, star: str) -> dict[str, str]:
    """Return the text of each of COLUMNS. A take that has problems has a ! after its length."""
    cells = (
        take.name,
        f"{take.recorded:%Y-%m-%d %H:%M}",
        f"{_length(take)} !" if take.problems else _length(take),
        ", ".join(take.performers),
        "" if take.faults is None else str(take.faults),
        str(len(take.markers)),
        str(len(take.segments)),
        star * take.rating,
        KEEP_WORDS[take.keep],
        " / ".join(take.notes.splitlines()),
    )
    return dict(zip(COLUMNS, cells, strict=True))


def end_of(segment: Segment, take: Take) -> float | None:
    """Return the seconds at which a segment ends in this take, or None if the take cannot be read."""
    return None if take.duration_s is None else round(min(segment.end_s, take.duration_s), 3)


def take_json(take: Take) -> dict[str, Any]:
    markers = [
        {"time_s": round(time_s, 3), "text": text, "added": (time_s, text) in added_markers(take)}
        for time_s, text in take.markers
    ]
    segments = [
        {"name": segment.name, "start_s": segment.start_s, "end_s": end_of(segment, take), "keep": segment.keep}
        for segment in take.segments
    ]
    return {
        "name": take.name,
        "path": str(take.path),
        "recorded": take.recorded.isoformat(),
        "duration_s": take.duration_s and round(take.duration_s, 3),
        "performers": take.performers,
        "faults": take.faults,
        "markers": markers,
        "segments": segments,
        "rating": take.rating or None,
        "keep": take.keep,
        "notes": take.notes,
        "problems": take.problems,
    }
