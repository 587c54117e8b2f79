"""The viewer's window."""

import time
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PyQt5.QtCore import Qt, QTimer
from PyQt5.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PyQt5.QtWidgets import QMainWindow, QScrollArea, QSizePolicy, QStatusBar, QTabBar, QTabWidget

from livetrack.drawing.application import FRAME_MS, fit_to_screen, run_window, save_screenshot, start_qt
from livetrack.drawing.picture import Picture
from livetrack.drawing.stage import MOUSE_HELP
from livetrack.drawing.theme import DOUBTFUL
from livetrack.drawing.widgets import Action, button, column, holding, label, row
from livetrack.viewer.editor import Editor
from livetrack.viewer.qt.bench import MOTION_FILES, Bench
from livetrack.viewer.qt.closing import when_saved_or_given_up
from livetrack.viewer.qt.compare_mode import CompareMode
from livetrack.viewer.qt.menus import Entry, Menus
from livetrack.viewer.qt.mode import Mode
from livetrack.viewer.qt.plants_mode import PlantsMode
from livetrack.viewer.qt.pose_mode import PoseMode
from livetrack.viewer.qt.rig_mode import RigMode
from livetrack.viewer.qt.timeline import Timeline
from livetrack.viewer.qt.transport import Transport

_PANEL_EMS = 23
_NOTHING_OPEN = "Open a BVH or a take with Ctrl+O, or drop it here."


class ViewerWindow(QMainWindow):
    def __init__(self, paths: Sequence[Path] = (), opening: Mapping[str, Any] | None = None) -> None:
        """With two files, the second is compared with the first."""
        super().__init__()
        self.bench = bench = Bench(self, opening or {})
        self.pose, self.plants, self.compare, self.rig = (
            PoseMode(bench),
            PlantsMode(bench),
            CompareMode(bench),
            RigMode(bench),
        )
        self.modes: list[Mode] = [self.pose, self.plants, self.compare, self.rig]
        self.files, self.tabs, self.message = QTabBar(), QTabWidget(), label(_NOTHING_OPEN)
        self.warnings = label("", "hint")
        self.transport, self.timeline = Transport(bench), Timeline(bench)
        self.menus = Menus(self, self._menus())
        self._lay_out()
        self._subject: object = None
        self._may_close, self._ticked_at = False, time.perf_counter()
        self._drawn: tuple[Editor | None, int, bool] = None, 0, False
        self.tabs.setCurrentIndex(self.modes.index(self.compare) if len(paths) == 2 else 0)
        self.tabs.currentChanged.connect(self._change_mode)
        self.files.currentChanged.connect(bench.show)
        bench.changed.connect(self.refresh)
        bench.said.connect(lambda text: self._say(f"{text}  {self.mode.hint}".strip()))
        self.timer = QTimer(self)
        self.timer.setTimerType(Qt.TimerType.PreciseTimer)
        self.timer.timeout.connect(self.tick)
        self.timer.start(FRAME_MS)
        for path in paths:
            bench.open(path)
        self.refresh()

    @property
    def mode(self) -> Mode:
        return self.modes[self.tabs.currentIndex()]

    @property
    def drawn_frame(self) -> int:
        return self._drawn[1]

    def refresh(self) -> None:
        bench = self.bench
        is_idle, has_motion = not bench.jobs.is_busy, bool(bench.editors)
        if has_motion and is_idle:
            self.mode.refresh()
            self.timeline.refresh(self.mode.graphs(), self.mode.lanes())
        if has_motion:
            self.transport.refresh()
        self._show_files()
        self.menus.enable(has_motion, is_idle)
        for name, steps in (("Undo", "done"), ("Redo", "undone")):
            last = getattr(bench.editor.history, steps)[-1:] if has_motion else []
            self.menus.actions[name].setText(" ".join([name, *(step.name for step in last)]))
            self.menus.actions[name].setEnabled(is_idle and bool(last))
        for widget in (self.tabs, self.files):
            widget.setEnabled(has_motion and is_idle)
        for part in (self.transport, self.timeline, self.tabs):
            part.setVisible(has_motion)
        self.transport.setEnabled(has_motion)
        self.warnings.setText("\n".join(bench.editor.warnings) if has_motion else "")
        self.warnings.setVisible(bool(self.warnings.text()))
        bench.stage.tool, bench.needs_drawing = self.mode if has_motion and is_idle else None, True

    def tick(self) -> None:
        bench, now = self.bench, time.perf_counter()
        elapsed_s, self._ticked_at = now - self._ticked_at, now
        if bench.editors:
            bench.playhead.advance(elapsed_s)
        place = (bench.editor, bench.playhead.frame, bench.playhead.is_playing) if bench.editors else (None, 0, False)
        subject = (bench.editor.state.clip, place[1]) if bench.editors else None
        if subject != self._subject and bench.stage.is_dragging:  # a drag belongs to the pose in which it began
            self._drop_drags()
        self._subject = subject
        if bench.needs_drawing or place != self._drawn or not bench.stage.is_settled:
            is_new, self._drawn, bench.needs_drawing = place[0] is not self._drawn[0], place, False
            bench.stage.draw(self.mode.picture() if bench.editors else Picture())
            if is_new:
                bench.stage.fit(from_the_front=True)
            if bench.editors:
                self.transport.show_playhead()
                self.timeline.show_playhead()

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and (data := event.mimeData()) and any(url.isLocalFile() for url in data.urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        for url in data.urls() if event and (data := event.mimeData()) else ():
            if url.isLocalFile():
                self.bench.open(Path(url.toLocalFile()))

    def closeEvent(self, event: QCloseEvent | None) -> None:
        assert event
        if self.bench.jobs.is_busy:  # it may be writing a file
            event.ignore()
            self.bench.jobs.cancel()
            self._close_soon()
        elif self._may_close or not any(editor.unsaved for editor in self.bench.editors):
            self.timer.stop()
        else:
            event.ignore()
            when_saved_or_given_up(self, self.bench, self.bench.editors, self._close_for_good)

    def _close_for_good(self) -> None:
        self._may_close = True
        self._close_soon()

    def _close_soon(self) -> None:
        close: Action = self.close
        QTimer.singleShot(30, close)

    def _close_file(self, at: int) -> None:
        editor = self.bench.editors[at]
        when_saved_or_given_up(self, self.bench, [editor], partial(self.bench.close, editor))

    def _say(self, text: str) -> None:
        self.message.setText(text)
        self.message.setToolTip(text)

    def _change_mode(self) -> None:
        self._say(f"{self.mode.hint} {MOUSE_HELP}.")
        self.mode.enter()
        self.refresh()

    def _show_files(self) -> None:
        editors = self.bench.editors
        self.files.blockSignals(True)
        while self.files.count() > len(editors):
            self.files.removeTab(len(editors))
        for at, editor in enumerate(editors):
            if at == self.files.count():
                self.files.addTab("")
                self.files.setTabButton(
                    at, QTabBar.ButtonPosition.RightSide, button("×", partial(self._close_file, at))
                )
            self.files.setTabText(at, editor.path.name.replace("&", "&&") + " •" * bool(editor.unsaved))
            self.files.setTabToolTip(at, str(editor.path))
        self.files.setCurrentIndex(self.bench.current)
        self.files.blockSignals(False)
        self.setWindowTitle(f"{self.bench.editor.path.name} - livetrack" if editors else "livetrack")
        if not editors:
            self._say(_NOTHING_OPEN)

    def _delete(self) -> None:
        self.timeline.lanes.delete_selected() if self.timeline.lanes else self.mode.delete()

    def _escape(self) -> None:
        self.bench.jobs.cancel()
        self._drop_drags()

    def _drop_drags(self) -> None:
        for mode in self.modes:
            mode.drop_drag()
        self.bench.needs_drawing = True

    def _menus(self) -> dict[str, list[Entry]]:
        bench, transport = self.bench, self.transport
        opening = partial(bench.ask_to_open, "Open a motion", MOTION_FILES, bench.open, several=True)
        return {
            "&File": [
                ("Open…", "Ctrl+O", opening, "nothing"),
                ("Save as BVH…", "Ctrl+S", partial(bench.ask_to_save, "motion"), "an idle motion"),
                ("Save footplants…", "", partial(bench.ask_to_save, "footplants"), "an idle motion"),
                ("Save tracker layout…", "", partial(bench.ask_to_save, "layout"), "an idle motion"),
                ("Close", "Ctrl+W", lambda: self._close_file(bench.current), "an idle motion"),
                ("Quit", "Ctrl+Q", self.close, "nothing"),
            ],
            "&Edit": [
                ("Undo", "Ctrl+Z", lambda: bench.edit(bench.editor.undo), "an idle motion"),
                ("Redo", "Ctrl+Y Ctrl+Shift+Z", lambda: bench.edit(bench.editor.redo), "an idle motion"),
                ("Trim to the range", "T", transport.trim.click, "an idle motion"),
                (
                    "Pin or free the joint",
                    "P",
                    lambda: self.pose.toggle_pin() if self.mode is self.pose else None,
                    "an idle motion",
                ),
                ("Delete the plant or tracker", "Del", self._delete, "an idle motion"),
                ("Cancel", "Esc", self._escape, "nothing"),
            ],
            "&Play": [
                ("Play or pause", "Space", transport.play.click, "a motion"),
                ("A frame back", "Left", partial(transport.step, -1), "a motion"),
                ("A frame on", "Right", partial(transport.step, 1), "a motion"),
                ("Ten back", "Shift+Left", partial(transport.step, -10), "a motion"),
                ("Ten on", "Shift+Right", partial(transport.step, 10), "a motion"),
                ("To the start", "Home", lambda: transport.step(-bench.playhead.frame_count), "a motion"),
                ("To the end", "End", lambda: transport.step(bench.playhead.frame_count), "a motion"),
                ("Start the range here", "I", transport.mark_in.click, "a motion"),
                ("End the range here", "O", transport.mark_out.click, "a motion"),
                ("Loop", "L", transport.loop.click, "a motion"),
                ("Bring the figure into view", "F", bench.stage.fit, "a motion"),
            ],
        }

    def _lay_out(self) -> None:
        self.files.setExpanding(False)
        self.files.setDrawBase(False)
        for mode in self.modes:
            scroll = QScrollArea()
            scroll.setWidget(mode)
            scroll.setWidgetResizable(True)
            scroll.setFrameShape(QScrollArea.Shape.NoFrame)
            self.tabs.addTab(scroll, mode.title)
        self.tabs.setFixedWidth(_PANEL_EMS * self.fontMetrics().height())
        left = column(self.files, self.warnings, self.bench.stage)
        left.setStretch(2, 1)
        self.warnings.setStyleSheet(f"color: {DOUBTFUL}; padding: 4px")
        self.warnings.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        layout = column(row(left, self.tabs), self.transport, self.timeline)
        layout.setStretch(0, 1)
        layout.setSpacing(0)
        self.setCentralWidget(holding(layout))
        self.setStatusBar(bar := QStatusBar())
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.message.setMinimumHeight(self.bench.jobs.sizeHint().height())
        bar.addWidget(self.message, 1)
        bar.addPermanentWidget(self.bench.jobs)
        self.setAcceptDrops(True)
        self.bench.stage.setFocus()
        fit_to_screen(self, 1320, 860)


def show_viewer(
    paths: Sequence[Path], opening: Mapping[str, Any], screenshot: Path | None, frame: int, tab: str | None
) -> None:
    application = start_qt(bool(screenshot))
    window = ViewerWindow(paths, opening)
    if tab:
        window.tabs.setCurrentIndex([mode.title.lower() for mode in window.modes].index(tab))
    if paths:
        window.bench.jobs.run("", lambda _: None, lambda _: window.bench.seek(frame))
    if screenshot:
        save_screenshot(
            application, window, screenshot, lambda: not window.bench.jobs.is_busy and window.bench.stage.is_settled
        )
    else:
        run_window(application, window)
