"""The viewer's menus, which also hold every key."""

from collections.abc import Callable
from typing import Literal

from PyQt5.QtGui import QKeySequence
from PyQt5.QtWidgets import QAction, QMainWindow

Need = Literal["nothing", "a motion", "an idle motion"]
Entry = tuple[str, str, Callable[[], object], Need]  # its text, its keys with spaces between, and what it does


class Menus:
    def __init__(self, window: QMainWindow, menus: dict[str, list[Entry]]) -> None:
        self.actions: dict[str, QAction] = {}
        self._needs: dict[str, Need] = {}
        bar = window.menuBar()
        assert bar
        for title, entries in menus.items():
            menu = bar.addMenu(title)
            assert menu
            for text, keys, does, need in entries:
                self.actions[text], self._needs[text] = QAction(text, window), need
                self.actions[text].setShortcuts([QKeySequence(key) for key in keys.split()])
                self.actions[text].triggered.connect(lambda _, does=does: does())
                menu.addAction(self.actions[text])

    def enable(self, has_motion: bool, is_idle: bool) -> None:
        met = {"nothing": True, "a motion": has_motion, "an idle motion": has_motion and is_idle}
        for text, action in self.actions.items():
            action.setEnabled(met[self._needs[text]])
