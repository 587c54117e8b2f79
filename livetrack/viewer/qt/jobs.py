"""Long work on another thread, with a progress bar and a way to stop it."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from PyQt5.QtCore import QTimer, pyqtSignal
from PyQt5.QtWidgets import QProgressBar, QWidget

from livetrack.drawing.widgets import button, label, row
from livetrack.progress import Progress

Result = TypeVar("Result")
_UNNOTICED_S, _POLL_MS = 0.06, 30


class _Cancelled(Exception):
    pass


class Jobs(QWidget):
    """One at a time, in order. The window allows no edit while one runs."""

    changed = pyqtSignal()  # one has begun or ended
    cancelled = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self._waiting: deque[tuple[str, Callable[[Progress], Any], Callable[[Any], object] | None]] = deque()
        self._running: tuple[Future[Any], Callable[[Any], object] | None] | None = None
        self._share, self._is_cancelled = 0.0, False
        self._title, self.bar, self.cancel_button = label(), QProgressBar(), button("Cancel", self.cancel, "Esc")
        self.bar.setFixedWidth(160)
        self.bar.setTextVisible(False)
        self.setLayout(layout := row(self._title, self.bar, self.cancel_button))
        layout.setContentsMargins(0, 0, 0, 0)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._poll)
        self.hide()

    @property
    def is_busy(self) -> bool:
        return bool(self._running or self._waiting)

    def run(
        self, title: str, work: Callable[[Progress], Result], then: Callable[[Result], object] | None = None
    ) -> None:
        """`then` is called on the window's thread, unless the work fails or is cancelled."""
        self._waiting.append((title, work, then))
        self._timer.start(0)

    def cancel(self) -> None:
        self._waiting.clear()
        self._is_cancelled = True
        self._title.setText("Stopping…")
        if not self._running:
            self.changed.emit()

    def _report(self, share: float) -> None:
        if self._is_cancelled:
            raise _Cancelled
        self._share = share

    def _start(self) -> None:
        title, work, then = self._waiting.popleft()
        future: Future[Any] = Future()

        def do() -> None:
            try:
                future.set_result(work(self._report))
            except Exception as error:
                future.set_exception(error)

        self._running, self._share, self._is_cancelled = (future, then), 0.0, False
        self._title.setText(title)
        self._timer.start(_POLL_MS)
        threading.Thread(target=do, name=title, daemon=True).start()
        if not wait([future], _UNNOTICED_S).done:  # quick work should not make the window flicker
            self.show()
            self.changed.emit()

    def _poll(self) -> None:
        if not self._running and self._waiting:
            self._start()
        if not self._running:
            self._timer.stop()
            return
        future, then = self._running
        self.bar.setRange(0, 1000 if self._share else 0)
        self.bar.setValue(round(1000 * self._share))
        if future.done():
            self._running = None
            self.hide()
            try:
                result = future.result()
                if then:  # also if the cancel came too late to stop it
                    then(result)
            except _Cancelled:
                self.cancelled.emit()
            finally:
                self.changed.emit()
