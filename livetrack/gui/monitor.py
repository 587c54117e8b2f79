"""The monitor's window. It knows only what arrives over OSC."""

import math
import os
import signal
import sys
from contextlib import closing
from html import escape

from PyQt5.QtCore import QMessageLogContext, Qt, QTimer, QtMsgType, qInstallMessageHandler
from PyQt5.QtGui import QOpenGLContext
from PyQt5.QtWidgets import QApplication, QGridLayout, QLabel, QWidget

from livetrack.errors import LivetrackError
from livetrack.gui.stage import BACKGROUND, BAD, DOUBTFUL, GONE, Stage, health_colour
from livetrack.osc.receiver import Scene, SceneReceiver

_REDRAW_MS = 16


def _coloured(text: str, colour: str) -> str:
    return f'<span style="color: {colour}">{escape(text)}</span>'


def _headline(scene: Scene, address: str) -> str:
    status = scene.status
    if status is None:
        return _coloured(f"No signal. Start livetrack run --send osc://{address}", DOUBTFUL)
    minutes, seconds = divmod(status.elapsed_s, 60)
    recording = {
        "recording": _coloured(f"● Recording {minutes:.0f}:{seconds // 1:02.0f}", BAD),
        "failed": _coloured("RECORDING FAILED", BAD),
    }
    parts = [
        recording.get(status.recording, _coloured("Not recording", GONE)),
        _coloured(status.prompt, DOUBTFUL) if status.prompt else "Calibrated",
        _coloured(f"{status.rate_hz:.0f} Hz, step {status.step_ms:.2f} ms", GONE),
    ]
    return " &nbsp; &nbsp; ".join(parts)


def _device_list(scene: Scene) -> str:
    entries = []
    for serial, device in scene.devices.items():
        battery = "" if math.isnan(device.battery) else f", {device.battery:.0%}"
        light = _coloured("●", health_colour(device.health))
        details = _coloured(f"{serial}: {device.health}{battery}", GONE)
        entries.append(f"<p>{light} {escape(device.role or 'no role')}<br><small>{details}</small></p>")
    return "".join(entries)


class MonitorWindow(QWidget):
    def __init__(self, receiver: SceneReceiver) -> None:
        super().__init__()
        self._receiver = receiver
        self.stage, self.headline, self.device_list = Stage(), QLabel(), QLabel()
        self.setWindowTitle("livetrack monitor")
        self.setStyleSheet(f"QWidget {{ background: {BACKGROUND}; color: #e6e8ee }} QLabel {{ padding: 10px }}")
        self.headline.setStyleSheet("font-size: 14pt")
        self.headline.setWordWrap(True)
        self.device_list.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.device_list.setMinimumSize(210, 1)
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.headline, 0, 0, 1, 2)
        layout.addWidget(self.stage, 1, 0)
        layout.addWidget(self.device_list, 1, 1)
        layout.setRowStretch(1, 1)
        layout.setColumnStretch(0, 1)
        self.resize(1000, 680)
        timer = QTimer(self)
        timer.timeout.connect(self.refresh)
        timer.start(_REDRAW_MS)

    def refresh(self) -> None:
        scene = self._receiver.receive()
        self.stage.show_scene(scene)
        self.headline.setText(_headline(scene, self._receiver.address))
        self.device_list.setText(_device_list(scene))


def _report_qt_message(kind: QtMsgType, _: QMessageLogContext, text: str | None) -> None:
    if kind == QtMsgType.QtFatalMsg:  # Qt aborts as soon as this returns
        cause = (text or "").split(".")[0]
        print(f"livetrack: The monitor cannot open: {cause}. See docs/capture.md for what it needs.", file=sys.stderr)
        os._exit(2)
    if kind == QtMsgType.QtCriticalMsg:
        print(text, file=sys.stderr)


def start_qt() -> QApplication:
    qInstallMessageHandler(_report_qt_message)
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_EnableHighDpiScaling)
    application = QApplication(["livetrack"])
    if not QOpenGLContext().create():
        raise LivetrackError("The monitor needs OpenGL, which this display lacks. Install the graphics driver.")
    return application


def show_monitor(host: str, port: int) -> None:
    with closing(SceneReceiver(host, port)) as receiver:
        application = start_qt()
        signal.signal(signal.SIGINT, lambda *_: application.quit())
        window = MonitorWindow(receiver)
        window.show()
        print(f"Listening on {receiver.address}. Start livetrack run --send osc://{receiver.address}", flush=True)
        application.exec()
