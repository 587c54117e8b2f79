"""The monitor's frame rate, how quickly the viewer follows a scrub through a ten-minute take, and its frame rate as
that take plays on a textured character of 50,000 triangles. --character measures only the last.

On software OpenGL: xvfb-run -s "-screen 0 1440x960x24" python -m scripts.benchmark_windows
Exits 1 if the monitor draws fewer than 60 frames a second, one scrub in a hundred takes over 100 ms, or the
character plays at fewer than 30.
"""

import argparse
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
from livetrack.animation.performance import Performance
from livetrack.drawing.application import start_qt
from livetrack.drawing.view3d import View3D
from livetrack.formats.bvh.writer import write_bvh
from livetrack.monitor.qt.window import MonitorWindow
from livetrack.monitor.traces import SPAN_S
from livetrack.simulation.demo import perform
from livetrack.viewer.qt.window import ViewerWindow
from testkit.characters import character

_TARGET_FPS = 60.0
_CHARACTER_FPS = 30.0
_CHARACTER_TRIANGLES = 50_000
_TEXTURE_SIDE = 2048
_LONGEST_SCRUB_MS = 100.0  # at the 99th percentile
_TAKE_FRAMES = 10 * 60 * 60  # ten minutes at 60 a second
_MEASURED_S = 15.0


def verdict(is_met: bool, target: str) -> str:
    return f"meets {target}" if is_met else f"MISSES {target}"


def run_until(is_done: Callable[[], object]) -> float:
    """Run Qt until something is so, and return the longest that the window did not answer, in seconds."""
    loop = QEventLoop()
    beats = [time.perf_counter()]
    timer = QTimer()
    timer.timeout.connect(lambda: loop.quit() if is_done() else beats.append(time.perf_counter()))
    timer.start(20)
    loop.exec()
    return float(np.diff([*beats, time.perf_counter()]).max())


def run_for(seconds: float) -> None:
    end = time.perf_counter() + seconds
    run_until(lambda: time.perf_counter() > end)


def frame_rate(view3d: View3D) -> tuple[float, str]:
    """Return the frames a second that a view draws from now on, and a line that tells of them."""
    swaps: list[float] = []
    connection = view3d.frameSwapped.connect(lambda: swaps.append(time.perf_counter()))
    began = time.perf_counter()
    used_s = time.process_time()
    run_for(_MEASURED_S)
    view3d.frameSwapped.disconnect(connection)
    cpu_ms = 1000.0 * (time.process_time() - used_s) / max(len(swaps), 1)
    # The ends count, or a window that froze for good would be judged by its frames before that.
    gaps_ms = 1000.0 * np.diff([began, *swaps, time.perf_counter()])
    fps = 1000.0 * len(swaps) / float(gaps_ms.sum())
    return (
        fps,
        f"{fps:.1f} frames a second, 99% within {np.percentile(gaps_ms, 99):.0f} ms, {cpu_ms:.1f} ms of CPU each",
    )


def measure_monitor(*flags: str) -> bool:
    """Print the monitor's frame rate beside a service with these flags, and return whether it meets the target."""
    with closing(Monitor(port=0)) as monitor:
        run = ["run", "--source", "demo", "--loop", "--layout", "11", "--send", f"osc://{monitor.address}", *flags]
        with subprocess.Popen([sys.executable, "-m", "livetrack", *run], stdout=subprocess.DEVNULL) as service:
            window = MonitorWindow(monitor)
            window.show()
            run_until(lambda: window.view3d.picture.figures)
            run_for(SPAN_S)  # until the plots are full
            fps, line = frame_rate(window.view3d)
            service.terminate()
        window.timer.stop()
        window.close()
    is_met = fps >= _TARGET_FPS
    print(
        f"monitor {window.width()}x{window.height()}, 11 devices {' '.join(flags)}: {line}; "
        f"{verdict(is_met, f'{_TARGET_FPS:g} a second')}"
    )
    return is_met


def _send_mouse_event(widget: QWidget, kind: QEvent.Type, place: QPointF) -> None:
    changed = Qt.MouseButton.NoButton if kind == QEvent.Type.MouseMove else Qt.MouseButton.LeftButton
    held = Qt.MouseButton.NoButton if kind == QEvent.Type.MouseButtonRelease else Qt.MouseButton.LeftButton
    on_screen = QPointF(widget.mapToGlobal(place.toPoint()))
    QApplication.sendEvent(widget, QMouseEvent(kind, place, on_screen, changed, held, Qt.KeyboardModifier.NoModifier))


def scrub_delays_ms(window: ViewerWindow) -> list[float]:
    """Drag along the ruler, and return the time from each move of the mouse to the picture of that frame."""
    viewport = window.timeline.view.viewport()
    loop = QEventLoop()
    window.bench.view3d.frameSwapped.connect(loop.quit)
    delays_ms = []
    _send_mouse_event(viewport, QEvent.Type.MouseButtonPress, QPointF(window.timeline.pixel_of(0)))
    for frame in range(500, _TAKE_FRAMES, 150):
        run_for(0.0)
        began = time.perf_counter()
        place = QPointF(window.timeline.pixel_of(frame))
        _send_mouse_event(viewport, QEvent.Type.MouseMove, place)
        assert abs(window.bench.playhead.frame - frame) < 60
        while window.drawn_frame != window.bench.playhead.frame:
            loop.exec()
        delays_ms.append(1000.0 * (time.perf_counter() - began))
    _send_mouse_event(viewport, QEvent.Type.MouseButtonRelease, place)
    return delays_ms


def measure_viewer(folder: Path) -> bool:
    """Print how quickly each tab follows a scrub, and return whether all of them meet the target."""
    motion = perform(60.0)
    for name, lag in (("a.bvh", 0), ("b.bvh", 2)):
        write_bvh(folder / name, Performance.of(motion.part((np.arange(_TAKE_FRAMES) + lag) % len(motion))))
    began = time.perf_counter()
    window = ViewerWindow([folder / "a.bvh", folder / "b.bvh"])
    window.show()
    stall_s = run_until(lambda: not window.bench.jobs.is_busy)
    print(
        f"two ten-minute takes open and compared in {time.perf_counter() - began:.1f} s; longest stall {stall_s:.2f} s"
    )
    window.bench.editor.detect_plants()
    verdicts = []
    for at, mode in enumerate(window.modes):
        window.tabs.setCurrentIndex(at)
        run_until(lambda: not window.bench.jobs.is_busy)
        median_ms, worst_ms = np.percentile(scrub_delays_ms(window), (50, 99))
        is_met = bool(worst_ms <= _LONGEST_SCRUB_MS)
        print(
            f"scrubbing in {mode.title}: {median_ms:.0f} ms from mouse to picture, 99% within {worst_ms:.0f} ms; "
            f"{verdict(is_met, f'{_LONGEST_SCRUB_MS:g} ms')}"
        )
        verdicts.append(is_met)
    return all(verdicts)


def measure_character(folder: Path) -> bool:
    """Print the viewer's frame rate as a ten-minute take plays on a character, and return whether that is enough."""
    motion = perform(60.0)
    write_bvh(folder / "take.bvh", Performance.of(motion.part(np.arange(_TAKE_FRAMES) % len(motion))))
    character(_CHARACTER_TRIANGLES, _TEXTURE_SIDE).save(folder / "character.glb")
    window = ViewerWindow([folder / "take.bvh"], avatars=[folder / "character.glb"])
    bench = window.bench
    window.show()
    run_until(lambda: bench.editors and bench.view3d.picture.skins)
    began = time.perf_counter()
    window.transport.play.click()
    stall_s = run_until(lambda: bench.wardrobe.is_settled)
    print(f"ten minutes are retargeted in {time.perf_counter() - began:.1f} s, playing; longest stall {stall_s:.2f} s")
    fps, line = frame_rate(bench.view3d)
    (posed,) = bench.view3d.picture.skins
    window.timer.stop()
    window.close()
    is_met = fps >= _CHARACTER_FPS
    print(
        f"viewer {window.width()}x{window.height()}, a character of {len(posed.skin.corners) // 3:,} triangles: "
        f"{line}; {verdict(is_met, f'{_CHARACTER_FPS:g} a second')}"
    )
    return is_met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--character", action="store_true", help="measure only the character")
    measures_all = not parser.parse_args().character
    application = start_qt()
    passed = []
    if measures_all:
        passed += [measure_monitor(), measure_monitor("--model", "vive", "--rate", "250")]
        passed.append(measure_monitor("--performers", "2", "--fingers"))
    with TemporaryDirectory() as folder:
        passed.append(measure_character(Path(folder)))
        if measures_all:
            passed.append(measure_viewer(Path(folder)))
    application.quit()
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
