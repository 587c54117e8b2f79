"""The row above the 3D view that names the character, and adjusts it."""

from PyQt5.QtWidgets import QWidget

from livetrack.drawing.widgets import button, label, row
from livetrack.viewer.qt.bench import Bench


class CharacterBar(QWidget):
    """It is about the chosen performer's character, or else everyone's, and is hidden while there is none."""

    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self.name = label()
        self.change = button("Change…", bench.ask_for_character, "Choose another character (Ctrl+K)")
        self.take_off = button("Take off", lambda: bench.wear(None), "Show and save the performer's own body")
        self.setLayout(row(label("Character", "heading"), self.name, self.change, self.take_off, None))

    def refresh(self) -> None:
        costumes = self._bench.costumes
        self.name.setText(", ".join(each.name for each in costumes))
        self.setEnabled(not self._bench.jobs.is_busy)
        self.setVisible(bool(costumes))
