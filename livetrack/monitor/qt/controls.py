"""The buttons that send commands. They show what the service says, not what was last clicked."""

from collections.abc import Callable
from functools import partial

from PyQt5.QtWidgets import QGridLayout, QLineEdit, QWidget

from livetrack.animation.filters.settings import FILTERS, SMOOTHINGS
from livetrack.drawing.widgets import button, choice, column, label, row
from livetrack.monitor.scene import SeenStatus

_FILTERS_A_ROW = 4


class Controls(QWidget):
    def __init__(self, send: Callable[..., None], send_to_all: Callable[..., None]) -> None:
        """Takes start and stop for all performers together."""
        super().__init__()
        self._send_to_all, self._is_busy = send_to_all, False
        self.take_name, self.marker_text = QLineEdit(), QLineEdit()
        self.take_name.setPlaceholderText("Name of the next take")
        self.marker_text.setPlaceholderText("Note for the marker")
        self.record = button("Record", self._record, "Start or stop a take (Space)", main=True)
        self.mark = button("Mark", self._mark, "Put a marker in the take (M)")
        self.calibrate = button("Calibrate", partial(send, "calibrate"), "Watch for a T-pose (C)")
        self.last = button("Use last", partial(send, "last-calibration"), "The calibration before this one (L)")
        self.recentre = button("Re-centre", partial(send, "recentre"), "The streams to engines (Z)")
        self.smoothing = choice(("Smoothing…", "off", *SMOOTHINGS), lambda: self._smooth(send))
        self.take_name.returnPressed.connect(lambda: None if self._is_busy else self._record())
        self.marker_text.returnPressed.connect(self.mark.click)
        for each in (self.record, self.mark):
            each.setMinimumWidth(96)
        grid, self.filters = QGridLayout(), {}
        grid.setSpacing(4)
        for at, (name, kind) in enumerate(FILTERS.items()):
            tip = f"{kind.__doc__} ({at + 1})"
            self.filters[name] = button(name.replace("_", " "), partial(send, "filter", name), tip, checkable=True)
            grid.addWidget(self.filters[name], *divmod(at, _FILTERS_A_ROW))
        layout = column(
            row(self.record, self.take_name),
            row(self.mark, self.marker_text),
            row(self.calibrate, self.last, self.recentre),
            row(label("Filters", "heading"), None, self.smoothing),
            grid,
        )
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)

    def show_status(self, status: SeenStatus) -> None:
        self._is_busy = status.is_counting_down or status.recording != "off"
        self.record.setText("Stop" if self._is_busy else "Record")
        self.mark.setEnabled(status.recording == "recording")
        for name, switch in self.filters.items():
            switch.setChecked(name in status.filters.split())

    def _record(self) -> None:
        self._send_to_all(*(("stop",) if self._is_busy else ("start", self.take_name.text().strip())))
        self.take_name.clearFocus()

    def _mark(self) -> None:
        self._send_to_all("marker", *self.marker_text.text().split(maxsplit=0))
        self.marker_text.clear()
        self.marker_text.clearFocus()

    def _smooth(self, send: Callable[..., None]) -> None:
        if self.smoothing.currentIndex():
            send("smoothing", self.smoothing.currentText())
        self.smoothing.setCurrentIndex(0)
