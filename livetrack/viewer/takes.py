"""Between a take's own time and the frames of an editor that has it open, which may be trimmed or sped up."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from livetrack.animation.performance import Marker
from livetrack.errors import LivetrackError
from livetrack.formats.documents.edits_toml import Segment
from livetrack.formats.time_range import nearest_frame
from livetrack.viewer.editor import Editor


def has_open(editor: Editor, path: Path) -> bool:
    return editor.path.resolve() == path.resolve()


def _start_and_step_s(editor: Editor) -> tuple[float, float]:
    """Return the take's time at the editor's first frame, and from one frame to the next."""
    rows = editor.timeline.rows
    shown = editor.timeline.performance
    if (np.diff(rows) < 0).any():
        raise LivetrackError(
            f"A loop's frames are not in the order of {editor.path.name}, so they have no range or time in it. "
            "Undo the loop first (Ctrl+Z)."
        )
    if not shown.timecodes:
        raise LivetrackError(
            f"These frames cannot be placed in the time of {editor.path.name}. Undo the edits, or use livetrack take."
        )
    return float(rows[0]) * shown.frame_time_s, shown.timecodes.speed * shown.frame_time_s


def take_time_s(editor: Editor, frame: int) -> float:
    """Return the seconds from the take's first frame to one of the editor's."""
    start_s, step_s = _start_and_step_s(editor)
    return start_s + frame * step_s


def frames_of(editor: Editor, segment: Segment) -> tuple[int, int]:
    """Return the editor's frames that are nearest to a segment's ends."""
    start_s, step_s = _start_and_step_s(editor)
    last = len(editor.timeline.motion) - 1

    def frame_at(time_s: float) -> int:
        return last if time_s == math.inf else min(nearest_frame(time_s - start_s, step_s), last)

    return frame_at(segment.start_s), frame_at(segment.end_s)


def show_markers(editor: Editor, markers: Sequence[tuple[float, str]]) -> bool:
    """Give an editor its take's latest markers, and return True; unless it has edits, which hold the old ones."""
    if editor.history.done or editor.history.undone:
        return False
    start_s, _ = _start_and_step_s(editor)
    moved = [Marker(time_s - start_s, text) for time_s, text in markers]
    last = len(editor.timeline.motion) - 1
    clips = [clip.edited(replace(clip.performance, markers=moved).trimmed(0, last)) for clip in editor.roster.clips]
    editor.roster.begin_with(clips)
    return True
