"""Asking before unsaved work is lost."""

from collections.abc import Callable, Sequence
from functools import partial

from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QMessageBox, QWidget

from livetrack.viewer.editor import Editor
from livetrack.viewer.qt.bench import Bench

_Button = QMessageBox.StandardButton


def _save_each(bench: Bench, unsaved: Sequence[tuple[Editor, str]], then: Callable[[], object]) -> None:
    """Ask to save one thing after another, and call `then`. A cancelled dialog, or a file that fails, ends it all."""
    if not unsaved:
        then()
        return
    editor, what = unsaved[0]
    bench.ask_to_save(what, editor, partial(_save_each, bench, unsaved[1:], then))


def when_saved_or_given_up(
    window: QWidget, bench: Bench, editors: Sequence[Editor], then: Callable[[], object]
) -> None:
    """Call `then` once the user has saved or discarded all that is unsaved in these editors, or never."""
    unsaved = [(editor, what) for editor in editors for what in editor.unsaved]
    if not unsaved:
        then()
        return
    listed = "\n".join(f"• the {what} of {editor.path.name}" for editor, what in unsaved)
    box = QMessageBox(QMessageBox.Icon.Question, "livetrack", f"Save these first?\n\n{listed}", parent=window)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setStandardButtons(QMessageBox.StandardButtons(_Button.Save) | _Button.Discard | _Button.Cancel)
    box.setDefaultButton(_Button.Save)

    def act_on(answer: int) -> None:
        if answer == _Button.Save:
            _save_each(bench, unsaved, then)
        elif answer == _Button.Discard:
            then()

    box.finished.connect(act_on)
    box.finished.connect(box.deleteLater)
    box.open()
