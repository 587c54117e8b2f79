"""The viewer's menus, which also hold every key."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from PyQt5.QtGui import QKeySequence
from PyQt5.QtWidgets import QAction, QMainWindow

Need = Literal["nothing", "a motion", "an idle motion", "an idle performer"]


class Entry(NamedTuple):
    text: str
    keys: str  # with spaces between
    does: Callable[[], object]
    needs: Need


class Menus:
    def __init__(self, window: QMainWindow, menus: dict[str, list[Entry]]) -> None:
        self.actions: dict[str, QAction] = {}
        self._needs: dict[str, Need] = {}
        bar = window.menuBar()
        assert bar
        for title, entries in menus.items():
            menu = bar.addMenu(title)
            assert menu
            for entry in entries:
                action = QAction(entry.text, window)
                action.setShortcuts([QKeySequence(key) for key in entry.keys.split()])
                action.triggered.connect(lambda _, does=entry.does: does())
                menu.addAction(action)
                self.actions[entry.text] = action
                self._needs[entry.text] = entry.needs

    def enable(self, has_motion: bool, is_idle: bool, has_performer: bool) -> None:
        met = {
            "nothing": True,
            "a motion": has_motion,
            "an idle motion": has_motion and is_idle,
            "an idle performer": has_performer and is_idle,
        }
        for text, action in self.actions.items():
            action.setEnabled(met[self._needs[text]])
