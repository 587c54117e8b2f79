"""The commands that say something about a take: the one that is being recorded, or else the last."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from livetrack.errors import LivetrackError
from livetrack.formats.documents.edits_toml import BEST_RATING, TakeEdits
from livetrack.offline.takes import changes
from livetrack.service.control.commands import Answer, Command
from livetrack.service.recording.session import RecordingSession

Words = Sequence[str]


class Remarks:
    """Each handler raises LivetrackError at once, or else its answer comes when the remark is on the disk."""

    def __init__(self, recording: RecordingSession) -> None:
        self._recording = recording
        self._handlers: dict[str, Callable[[Words, Answer], None]] = {
            "rate": self._rate,
            "keep": partial(self._decide, True),
            "reject": partial(self._decide, False),
            "note": self._note,
            "rename": self._rename,
            "marker": self._late_marker,
        }

    def covers(self, command: Command) -> bool:
        """Return whether a command is a remark. A marker is one only after Stop: before, the take itself holds it."""
        return self._recording.state == "off" if command.name == "marker" else command.name in self._handlers

    def take_down(self, command: Command, answer: Answer) -> None:
        self._handlers[command.name](command.words, answer)

    def _change(self, change: Callable[[TakeEdits], TakeEdits], outcome: str, answer: Answer) -> None:
        self._recording.logbook.change(self._recording.latest_page(), change, outcome, answer)

    def _rate(self, words: Words, answer: Answer) -> None:
        text = " ".join(words).strip()
        if text not in map(str, range(BEST_RATING + 1)):
            raise LivetrackError(f"Give a rating from 1 to {BEST_RATING}, or 0 for none.")
        outcome = "no rating." if text == "0" else f"rated {text} of {BEST_RATING}."
        self._change(partial(replace, rating=int(text)), outcome, answer)

    def _decide(self, keep: bool, _: Words, answer: Answer) -> None:
        self._change(partial(replace, keep=keep), "kept." if keep else "rejected. Nothing is deleted.", answer)

    def _note(self, words: Words, answer: Answer) -> None:
        text = " ".join(words).strip()
        if not text:
            raise LivetrackError("Give the note's text.")
        self._change(partial(changes.with_note, text=text), f"noted: {text}", answer)

    def _rename(self, words: Words, answer: Answer) -> None:
        name = " ".join(words).strip()
        if not name:
            raise LivetrackError("Give the take's new name.")
        self._recording.logbook.rename(self._recording.latest_page(), name, answer)

    def _late_marker(self, words: Words, answer: Answer) -> None:
        text = " ".join(words)
        end_s = self._recording.latest_duration_s()
        outcome = f"marker at its end: {text}" if text else "marker at its end."
        self._change(partial(changes.with_marker, time_s=end_s, text=text, duration_s=end_s), outcome, answer)
