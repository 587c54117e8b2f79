"""Long work on another thread, with a progress bar and a way to stop it."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, NamedTuple, TypeVar

from PyQt5.QtCore import QTimer, pyqtSignal
from PyQt5.QtWidgets import QProgressBar, QWidget

from livetrack.drawing.widgets import button, label, row, without_margins
from livetrack.progress import Progress

Result = TypeVar("Result")
_UNNOTICED_S = 0.06  # work that is done within this shows no progress bar
_POLL_MS = 30
_BAR_STEPS = 1000


class _Cancelled(Exception):
    pass


class _Job(NamedTuple):
    title: str
    work: Callable[[Progress], Any]
    then: Callable[[Any], object] | None


class Jobs(QWidget):
    """A progress bar that runs jobs one at a time, in order. The window allows no edit while one runs."""

    changed = pyqtSignal()  # one has begun or ended
    cancelled = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self._waiting: deque[_Job] = deque()
        self._running: tuple[_Job, Future[Any]] | None = None
        self._share = 0.0  # of the running job that is done
        self._is_cancelled = False
        self._title = label()
        self.bar = QProgressBar()
        self.bar.setFixedWidth(160)
        self.bar.setTextVisible(False)
        self.cancel_button = button("Cancel", self.cancel, "Esc")
        self.setLayout(without_margins(row(self._title, self.bar, self.cancel_button)))
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._poll)
        self.hide()

    @property
    def is_busy(self) -> bool:
        return bool(self._running or self._waiting)

    def run(
        self, title: str, work: Callable[[Progress], Result], then: Callable[[Result], object] | None = None
    ) -> None:
        """Queue some work. `then` gets its result on the window's thread, unless it fails or is cancelled."""
        self._waiting.append(_Job(title, work, then))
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
        job = self._waiting.popleft()
        future: Future[Any] = Future()

        def do() -> None:
            try:
                future.set_result(job.work(self._report))
            except Exception as error:
                future.set_exception(error)

        self._running = (job, future)
        self._share = 0.0
        self._is_cancelled = False
        self._title.setText(job.title)
        self._timer.start(_POLL_MS)
        threading.Thread(target=do, name=job.title, daemon=True).start()
        if not wait([future], _UNNOTICED_S).done:  # quick work should not make the window flicker
            self.show()
            self.changed.emit()

    def _poll(self) -> None:
        if not self._running and self._waiting:
            self._start()
        if not self._running:
            self._timer.stop()
            return
        job, future = self._running
        self.bar.setRange(0, _BAR_STEPS if self._share else 0)  # a bar without a range only shows that it is busy
        self.bar.setValue(round(_BAR_STEPS * self._share))
        if future.done():
            self._finish(job, future)

    def _finish(self, job: _Job, future: Future[Any]) -> None:
        self._running = None
        self.hide()
        try:
            result = future.result()
            if job.then:  # also if the cancel came too late to stop it
                job.then(result)
        except _Cancelled:
            self.cancelled.emit()
        finally:
            self.changed.emit()
