"""The monitor's frame rate, and how quickly the viewer follows a scrub through a ten-minute take.

On software OpenGL: xvfb-run -s "-screen 0 1440x960x24" python -m scripts.benchmark_windows
Exits 1 if the monitor falls 5% short of 60 frames a second, or one scrub in a hundred takes over 100 ms.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PyQt5.QtCore import QEvent, QEventLoop, QPointF, Qt, QTimer
from PyQt5.QtGui import QMouseEvent
from PyQt5.QtWidgets import QApplication, QWidget

from livetrack import Monitor
from livetrack.drawing.application import start_qt
from livetrack.formats.bvh.writer import write_bvh
from livetrack.monitor.qt.window import MonitorWindow
from livetrack.simulation.demo import perform
from livetrack.viewer.qt.window import ViewerWindow

_FRAMES, _LEAST_FPS, _LONGEST_SCRUB_MS = 10 * 60 * 60, 57.0, 100.0


def run_until(is_done: Callable[[], object]) -> float:
    """Return the longest that the window did not answer, in seconds."""
    loop, timer, beats = QEventLoop(), QTimer(), [time.perf_counter()]
    timer.timeout.connect(lambda: loop.quit() if is_done() else beats.append(time.perf_counter()))
    timer.start(20)
    loop.exec()
    return float(np.diff([*beats, time.perf_counter()]).max())


def run_for(seconds: float) -> None:
    end = time.perf_counter() + seconds
    run_until(lambda: time.perf_counter() > end)


def measure_monitor(*more: str) -> bool:
    with closing(Monitor(port=0)) as monitor:
        run = ["run", "--source", "demo", "--loop", "--layout", "11", "--send", f"osc://{monitor.address}", *more]
        with subprocess.Popen([sys.executable, "-m", "livetrack", *run], stdout=subprocess.DEVNULL) as service:
            window, swaps = MonitorWindow(monitor), list[float]()
            window.show()
            run_until(lambda: window.stage.picture.figures)
            run_for(10.0)  # until the plots are full
            window.stage.frameSwapped.connect(lambda: swaps.append(time.perf_counter()))
            run_for(15.0)
            service.terminate()
        window.timer.stop()
        window.close()
    gaps_ms = 1000.0 * np.diff(swaps)
    print(
        f"monitor {window.width()}x{window.height()}, 11 devices {' '.join(more)}: {1000 / gaps_ms.mean():.1f} "
        f"frames a second, 99% within {np.percentile(gaps_ms, 99):.0f} ms"
    )
    return bool(1000 / gaps_ms.mean() >= _LEAST_FPS)


def _mouse(widget: QWidget, kind: QEvent.Type, place: QPointF) -> None:
    left, none = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
    changed, held = (
        none if kind == QEvent.Type.MouseMove else left,
        none if kind == QEvent.Type.MouseButtonRelease else left,
    )
    on_screen = QPointF(widget.mapToGlobal(place.toPoint()))
    QApplication.sendEvent(widget, QMouseEvent(kind, place, on_screen, changed, held, Qt.KeyboardModifier.NoModifier))


def scrub_delays_ms(window: ViewerWindow) -> list[float]:
    """From each move of the mouse along the ruler to the picture of that frame."""
    view, delays, loop = window.timeline.view.viewport(), [], QEventLoop()
    window.bench.stage.frameSwapped.connect(loop.quit)
    _mouse(view, QEvent.Type.MouseButtonPress, QPointF(window.timeline.pixel_of(0)))
    for frame in range(500, _FRAMES, 150):
        run_for(0.0)
        began = time.perf_counter()
        _mouse(view, QEvent.Type.MouseMove, place := QPointF(window.timeline.pixel_of(frame)))
        assert abs(window.bench.playhead.frame - frame) < 60
        while window.drawn_frame != window.bench.playhead.frame:
            loop.exec()
        delays.append(1000.0 * (time.perf_counter() - began))
    _mouse(view, QEvent.Type.MouseButtonRelease, place)
    return delays


def measure_viewer(folder: Path) -> bool:
    motion = perform(60.0)
    for name, lag in (("a.bvh", 0), ("b.bvh", 2)):
        write_bvh(folder / name, motion.part((np.arange(_FRAMES) + lag) % len(motion)))
    began, window = time.perf_counter(), ViewerWindow([folder / "a.bvh", folder / "b.bvh"])
    window.show()
    stall_s = run_until(lambda: not window.bench.jobs.is_busy)
    print(
        f"two ten-minute takes open and compared in {time.perf_counter() - began:.1f} s; longest stall {stall_s:.2f} s"
    )
    window.bench.editor.detect_plants()
    is_quick = True
    for at, mode in enumerate(window.modes):
        window.tabs.setCurrentIndex(at)
        run_until(lambda: not window.bench.jobs.is_busy)
        median, worst = np.percentile(scrub_delays_ms(window), (50, 99))
        print(f"scrubbing in {mode.title}: {median:.0f} ms from mouse to picture, 99% within {worst:.0f} ms")
        is_quick &= bool(worst <= _LONGEST_SCRUB_MS)
    return is_quick


def main() -> None:
    application = start_qt()
    passed = [measure_monitor(), measure_monitor("--model", "vive", "--rate", "250")]
    with TemporaryDirectory() as folder:
        passed.append(measure_viewer(Path(folder)))
    application.quit()
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
