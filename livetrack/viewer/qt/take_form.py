"""The chosen take's verdict, rating, name and notes."""

from collections.abc import Callable
from functools import partial

from PyQt5.QtGui import QFocusEvent
from PyQt5.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from livetrack.drawing.theme import DOUBTFUL
from livetrack.drawing.widgets import Action, button, choice, column, label, row, without_margins
from livetrack.formats.documents.edits_toml import BEST_RATING
from livetrack.offline.takes import changes
from livetrack.offline.takes.take import Take, change_take
from livetrack.viewer.qt.take_parts import Change

STAR = "★"


class _Notes(QPlainTextEdit):
    def __init__(self, on_leaving: Action) -> None:
        super().__init__()
        self._on_leaving = on_leaving
        self.setPlaceholderText("Notes")
        self.setTabChangesFocus(True)

    def focusOutEvent(self, event: QFocusEvent | None) -> None:
        super().focusOutEvent(event)
        self._on_leaving()


class TakeForm(QWidget):
    def __init__(self, change: Change, open_take: Action, rename: Callable[[str], None]) -> None:
        super().__init__()
        self._change = change
        self._take: Take | None = None
        self._notes_shown = ""
        self.open = button("Open", open_take, "Solve it and show it; a double click does too", main=True)
        self.keep = button("Keep", partial(self._decide, True), "Keep it for export", checkable=True)
        self.reject = button(
            "Reject", partial(self._decide, False), "Never export it; nothing is deleted", checkable=True
        )
        self.rating = choice(("No rating", *(STAR * stars for stars in range(1, BEST_RATING + 1))), self._rate)
        self.rating.setMinimumContentsLength(BEST_RATING)
        self.name = QLineEdit()
        self.rename = button("Rename", lambda: rename(self.name.text().strip()), "Its BVHs, sound and edits too")
        self.name.returnPressed.connect(self.rename.click)
        self.notes = _Notes(self.save_notes)
        self.problems = label(kind="hint")
        self.problems.setStyleSheet(f"color: {DOUBTFUL}")
        verdicts = row(self.open, self.keep, self.reject, self.rating)
        self.setLayout(without_margins(column(verdicts, row(self.name, self.rename), self.notes)))

    def show_take(self, take: Take | None) -> None:
        is_same = bool(take and self._take and take.path == self._take.path)
        self._take = take
        self.keep.setChecked(bool(take and take.keep))
        self.reject.setChecked(bool(take and take.keep is False))
        self.rating.setCurrentIndex(take.rating if take else 0)
        self.problems.setText("\n".join(take.problems) if take else "")
        self.problems.setVisible(bool(take and take.problems))
        if not (is_same and self.name.isModified()):
            self.name.setText(take.name if take else "")
        if not (is_same and self._has_unsaved_notes):  # what could not be saved stays, to be tried again
            self.notes.setPlainText(take.notes if take else "")
            self._notes_shown = self.notes.toPlainText()

    def save_notes(self) -> None:
        def save(take: Take) -> None:
            typed = self.notes.toPlainText()
            change_take(take, partial(changes.with_notes_rewritten, shown=self._notes_shown, typed=typed))
            self._notes_shown = typed

        if self._has_unsaved_notes:
            self._change(save)

    @property
    def _has_unsaved_notes(self) -> bool:
        return self.notes.toPlainText() != self._notes_shown

    def _decide(self, keep: bool) -> None:
        """Keep or reject the take, or take that back if it is so already."""

        def decide(take: Take) -> None:
            take.keep = None if take.keep is keep else keep

        self.save_notes()
        self._change(decide)

    def _rate(self) -> None:
        stars = self.rating.currentIndex()

        def rate(take: Take) -> None:
            take.rating = stars

        self.save_notes()
        self._change(rate)
