"""The row of tabs that has one for each open file."""

from collections.abc import Callable
from functools import partial

from PyQt5.QtWidgets import QTabBar

from livetrack.drawing.widgets import button
from livetrack.viewer.qt.bench import Bench


class FileTabs(QTabBar):
    def __init__(self, bench: Bench, close_file: Callable[[int], None]) -> None:
        super().__init__()
        self._bench = bench
        self._close_file = close_file
        self.setExpanding(False)
        self.setDrawBase(False)
        self.currentChanged.connect(bench.show)

    def refresh(self) -> None:
        editors = self._bench.editors
        self.blockSignals(True)
        while self.count() > len(editors):
            self.removeTab(len(editors))
        for at, editor in enumerate(editors):
            if at == self.count():
                self.addTab("")
                self.setTabButton(at, QTabBar.ButtonPosition.RightSide, button("×", partial(self._close_file, at)))
            name = editor.path.name.replace("&", "&&")  # Qt takes a lone one for the mark of a shortcut
            self.setTabText(at, f"{name} •" if editor.unsaved else name)
            self.setTabToolTip(at, str(editor.path))
        self.setCurrentIndex(self._bench.current)
        self.blockSignals(False)
