"""Each change that a user can make to a take's edits. None touches a file."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import count, pairwise

from livetrack.errors import LivetrackError, unknown_name
from livetrack.formats.documents.edits_toml import Segment, TakeEdits
from livetrack.formats.file_names import is_part_of_a_word, is_plain_name
from livetrack.tracking.naming import name_key

Markers = Sequence[tuple[float, str]]  # seconds from the take's first frame, and text
Moment = float | str  # seconds from the take's first frame, or a marker's text
_SHOWN_S = 0.006  # times are shown to a hundredth, so one that is typed back may be this far out
_SHORTEST_SEGMENT_S = 0.1  # between markers; a shorter one is a key that bounced, or a marker just after Stop
_LONGEST_MADE_NAME = 24  # characters of a marker's text; at four bytes each, they fit in a segment's name
_DECIMALS = 3


def with_note(edits: TakeEdits, text: str) -> TakeEdits:
    """Add a line to the notes."""
    return replace(edits, notes="\n".join(filter(None, (edits.notes.rstrip("\n"), text))))


def with_notes_rewritten(edits: TakeEdits, shown: str, typed: str) -> TakeEdits:
    """Replace notes that were `shown` by what was `typed` over them. Lines that a run has added since then stay."""
    known = {*shown.splitlines(), *typed.splitlines()}
    added = [line for line in edits.notes.splitlines() if line not in known]
    return replace(edits, notes="\n".join([typed, *added]).strip("\n"))


def time_of(moment: Moment, markers: Markers, after_s: float = -math.inf) -> float:
    """Return a moment in seconds. Of several markers with its text, it is the first that is later than `after_s`."""
    if not isinstance(moment, str):
        return float(moment)
    times_s = sorted(time_s for time_s, text in markers if text and name_key(text) == name_key(moment.strip()))
    if times_s:
        return next((time_s for time_s in times_s if round(time_s, _DECIMALS) > after_s), times_s[0])
    texts = list(dict.fromkeys(text for _, text in markers if text))
    if not texts:
        raise LivetrackError(f"The take has no marker {moment!r}. Give the seconds from its start, such as 2.5.")
    raise LivetrackError(f"{unknown_name('marker', moment, texts)} Or give the seconds, such as 2.5.")


def _check_inside(what: str, time_s: float, duration_s: float) -> None:
    if not 0.0 <= time_s <= duration_s + _SHOWN_S:
        raise LivetrackError(f"{what} is at {time_s:g} s, outside the take. Give 0 to {duration_s:.2f} s.")


def with_marker(edits: TakeEdits, time_s: float, text: str, duration_s: float) -> TakeEdits:
    """Add a marker to a take of this length, unless that very one is there."""
    _check_inside("The marker", time_s, duration_s)
    last_s = math.floor(duration_s * 10**_DECIMALS) / 10**_DECIMALS
    marker = (min(round(float(time_s), _DECIMALS), last_s), text)
    return edits if marker in edits.markers else replace(edits, markers=(*edits.markers, marker))


def without_these_markers(edits: TakeEdits, markers: Markers) -> TakeEdits:
    return replace(edits, markers=tuple(marker for marker in edits.markers if marker not in markers))


def without_marker(edits: TakeEdits, moment: Moment, recorded: Markers) -> TakeEdits:
    """Remove the added markers that have this time or this text. The `recorded` ones are part of the take."""

    def is_meant(marker: tuple[float, str]) -> bool:
        time_s, text = marker
        return name_key(text) == name_key(moment) if isinstance(moment, str) else abs(time_s - moment) <= _SHOWN_S

    if meant := list(filter(is_meant, edits.markers)):
        return without_these_markers(edits, meant)
    if any(map(is_meant, recorded)):
        raise LivetrackError("That marker was recorded in the take, which is never changed. Only added ones can go.")
    which = repr(moment) if isinstance(moment, str) else f"at {moment:g} s"
    raise LivetrackError(f"The take has no marker {which}. Give the time or the text of one that was added.")


def _replacing(edits: TakeEdits, old: Segment, *new: Segment) -> TakeEdits:
    at = edits.segments.index(old)
    return replace(edits, segments=(*edits.segments[:at], *new, *edits.segments[at + 1 :]))


def with_segment(
    edits: TakeEdits, name: str, start: Moment | None, end: Moment | None, markers: Markers, duration_s: float
) -> TakeEdits:
    """Cut a segment, or move the one that has this name. An end that is None stays, or else is the take's own."""
    old = next((segment for segment in edits.segments if name_key(segment.name) == name_key(name)), None)
    segment = old or Segment(name)
    if start is not None:
        segment = replace(segment, start_s=round(time_of(start, markers), _DECIMALS))
    if end is not None:
        segment = replace(segment, end_s=round(time_of(end, markers, after_s=segment.start_s), _DECIMALS))
        _check_inside(f"The end of {name}", segment.end_s, duration_s)
    if not segment.start_s < duration_s:
        raise LivetrackError(
            f"{name} starts at {segment.start_s:g} s, and the take ends at {duration_s:.2f} s. Give an earlier start."
        )
    return _replacing(edits, old, segment) if old else replace(edits, segments=(*edits.segments, segment))


def with_segment_kept(edits: TakeEdits, name: str, keep: bool) -> TakeEdits:
    segment = edits.segment(name)
    return _replacing(edits, segment, replace(segment, keep=keep))


def with_segment_renamed(edits: TakeEdits, name: str, new_name: str) -> TakeEdits:
    segment = edits.segment(name)
    return _replacing(edits, segment, replace(segment, name=new_name))


def without_segment(edits: TakeEdits, name: str) -> TakeEdits:
    return _replacing(edits, edits.segment(name))


def free_name(text: str, segments: Sequence[Segment]) -> str:
    """Return a name for another segment, from the words of any text, with a number if that is taken."""
    words = "".join(each if is_part_of_a_word(each) or each in "-_" else " " for each in text).split()
    name = " ".join(words)[:_LONGEST_MADE_NAME].strip(" -")
    names = (f"part-{number}" for number in count(1))
    if is_plain_name(name, 4 * _LONGEST_MADE_NAME):
        names = (f"{name}-{number}" if number > 1 else name for number in count(1))
    taken = {name_key(segment.name) for segment in segments}
    return next(each for each in names if name_key(each) not in taken)


def cut_at_markers(edits: TakeEdits, markers: Markers, duration_s: float) -> TakeEdits:
    """Add a segment from each marker to the next, or to the take's end, named after it.

    A marker at which a segment starts already is passed over, so cutting twice adds nothing.
    """
    inside = sorted((round(time_s, _DECIMALS), text) for time_s, text in markers if time_s <= duration_s)
    spans = [
        (text, start_s, end_s)
        for (start_s, text), (end_s, _) in pairwise([*inside, (math.inf, "")])
        if min(end_s, duration_s) - start_s >= _SHORTEST_SEGMENT_S
    ]
    if not spans:
        raise LivetrackError("The take has no marker before its end to cut at. Add one, or cut a segment by its times.")
    segments = list(edits.segments)
    for text, start_s, end_s in spans:
        if all(abs(segment.start_s - start_s) > _SHOWN_S for segment in edits.segments):
            segments.append(Segment(free_name(text, segments), start_s, end_s))
    return replace(edits, segments=tuple(segments))
