"""Asking before unsaved work is lost."""

from collections.abc import Callable, Sequence
from functools import partial

from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QMessageBox, QWidget

from livetrack.drawing.widgets import Action
from livetrack.viewer.editor import Editor
from livetrack.viewer.qt.bench import Bench

_Button = QMessageBox.StandardButton


def _save_each(bench: Bench, unsaved: Sequence[tuple[Editor, str]], then: Callable[[], object]) -> None:
    """A dialog that is cancelled, or a file that fails, ends it."""
    if unsaved:
        bench.ask_to_save(unsaved[0][1], unsaved[0][0], partial(_save_each, bench, unsaved[1:], then))
    else:
        then()


def when_saved_or_given_up(
    window: QWidget, bench: Bench, editors: Sequence[Editor], then: Callable[[], object]
) -> None:
    if not (unsaved := [(editor, what) for editor in editors for what in editor.unsaved]):
        then()
        return
    listed = "\n".join(f"• the {what} of {editor.path.name}" for editor, what in unsaved)
    box = QMessageBox(QMessageBox.Icon.Question, "livetrack", f"Save these first?\n\n{listed}", parent=window)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setStandardButtons(QMessageBox.StandardButtons(_Button.Save) | _Button.Discard | _Button.Cancel)
    box.setDefaultButton(_Button.Save)
    answers: dict[int, Action] = {
        int(_Button.Save): partial(_save_each, bench, unsaved, then),
        int(_Button.Discard): then,
    }
    box.finished.connect(lambda answer: answers.get(answer, lambda: None)())
    box.finished.connect(box.deleteLater)
    box.open()
