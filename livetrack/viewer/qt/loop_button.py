"""The button that makes a loop of the range."""

from functools import partial

from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QMenu, QPushButton

from livetrack.viewer.qt.bench import Bench


class LoopButton(QPushButton):
    def __init__(self, bench: Bench) -> None:
        super().__init__("Make loop")
        self._bench = bench
        self.setToolTip("Cut the range down to its best cycle, and close that")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        menu = QMenu(self)
        menu.addAction("With root motion\tCtrl+L", partial(self.make, in_place=False))
        menu.addAction("In place\tCtrl+Shift+L", partial(self.make, in_place=True))
        self.setMenu(menu)

    def make(self, in_place: bool) -> None:
        """Make the loop in the background, and then play it over and over."""
        bench = self._bench
        work = partial(bench.editor.loop, bench.playhead.first, bench.playhead.last, in_place)
        bench.jobs.run("Making a loop", work, self._play)

    def _play(self, lines: list[str]) -> None:
        playhead = self._bench.playhead
        playhead.select(0, playhead.frame_count - 1)
        playhead.seek(0)
        playhead.loops = True
        playhead.is_playing = True
        self._bench.said.emit(" ".join(lines))
