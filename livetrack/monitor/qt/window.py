"""The monitor's window: it draws what a Monitor hears, and hands it the user's commands."""

import time
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
from PyQt5.QtCore import Qt, QTimer
from PyQt5.QtGui import QKeySequence, QResizeEvent
from PyQt5.QtWidgets import QShortcut, QSizePolicy, QWidget

from livetrack.drawing import theme
from livetrack.drawing.application import FRAME_MS, fit_to_screen, run_window, save_screenshot, start_qt
from livetrack.drawing.figure import Figure
from livetrack.drawing.picture import DEVICE_M, PROP_M, Picture
from livetrack.drawing.scenery import lines_between
from livetrack.drawing.stage import Stage
from livetrack.drawing.widgets import Action, choice, column, holding, label, legend, row
from livetrack.monitor.headlines import main_headline, recording_headline
from livetrack.monitor.monitor import NO_CONTROL, Monitor
from livetrack.monitor.qt.banner import BigText
from livetrack.monitor.qt.controls import Controls
from livetrack.monitor.qt.device_table import DeviceTable
from livetrack.monitor.qt.plots import Plots
from livetrack.monitor.scene import Scene
from livetrack.tracking.roles import PROP

_PANEL_PIXELS, _PLOT_PIXELS = 440, 124
_REFUSAL_S, _PICTURE_WAIT_S = 8.0, 3.0


def picture_of(scenes: Sequence[Scene]) -> Picture:
    picture = Picture()
    for scene in scenes:
        if scene.poses is not None:
            poses, is_ghost = scene.poses, not scene.is_connected
            picture.figures.append(Figure(scene.bones, scene.parents, poses[:, :3], poses[:, 3:], is_ghost=is_ghost))
        drop = np.array([0.0, scene.floor_y, 0.0, 0.0, 0.0, 0.0, 0.0])
        for serial, device in scene.devices.items():
            if scene.is_connected and np.isfinite(pose := device.pose - drop).all():
                colour = theme.health_colour(device.health)
                is_prop = device.role == PROP
                picture.boxes.append((pose, PROP_M, theme.PROP) if is_prop else (pose, DEVICE_M, colour))
                if device.health != "ok":  # it may be behind the body
                    picture.dots.append((pose[:3], 20.0, colour))
                if serial in scene.real_poses and np.isfinite(real := scene.real_poses[serial] - drop).all():
                    picture.dots.append((real[:3], 6.0, theme.REAL))
                    picture.lines.append(lines_between(real[:3], pose[:3], theme.REAL))
    return picture


class MonitorWindow(QWidget):
    def __init__(self, monitor: Monitor) -> None:
        super().__init__()
        self.monitor, self.scenes = monitor, list[Scene]()
        self.stage, self.plots, self.recording, self.headline = Stage(), Plots(), BigText(), BigText()
        self.table = DeviceTable(partial(self._send, "role"))
        self.controls = Controls(self._send, monitor.send)
        self.performer, self.notice = choice(()), label()
        self.legend = legend(("●", theme.REAL, "real"), ("■", theme.GOOD, "through the model"))
        self.feet = label("Left foot"), label("Right foot")
        self._refusal, self._planted = ("", -np.inf), (True, True)
        self._lay_out()
        self._bind_keys()
        # One of these a frame, so that no frame pays for them all.
        self._chores: list[Action] = [
            self._show_state,
            *(partial(self._show_strip, name) for name in self.plots.strips),
        ]
        self._frames = count()
        self.timer = QTimer(self)
        self.timer.setTimerType(Qt.TimerType.PreciseTimer)
        self.timer.timeout.connect(self.refresh)
        self.timer.start(FRAME_MS)
        self.refresh()

    @property
    def scene(self) -> Scene | None:
        """The chosen performer's."""
        return self.scenes[min(max(self.performer.currentIndex(), 0), len(self.scenes) - 1)] if self.scenes else None

    def refresh(self) -> None:
        self.scenes = self.monitor.receive()
        had_figures = bool(self.stage.picture.figures)
        self.stage.draw(picture_of(self.scenes))
        if self.stage.picture.figures and not had_figures:
            self.stage.fit(from_the_front=True)
        scene = self.scene
        if (planted := scene.planted if scene and scene.is_connected else (False, False)) != self._planted:
            self._planted = planted
            for light, is_on, colour in zip(self.feet, planted, (theme.LEFT, theme.RIGHT), strict=True):
                behind, ink = (colour, theme.BACKGROUND) if is_on else (theme.FIELD, theme.DIM)
                light.setStyleSheet(f"background: {behind}; color: {ink}; border-radius: 10px; padding: 3px 12px")
        self._chores[next(self._frames) % len(self._chores)]()

    def resizeEvent(self, _: QResizeEvent | None) -> None:
        for text in (self.recording, self.headline):
            text.setFixedHeight(max(self.height() // 8, 56))

    def _lay_out(self) -> None:
        self.setWindowTitle("livetrack monitor")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.notice.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.plots.setFixedHeight(_PLOT_PIXELS)
        for light in self.feet:
            light.setToolTip("Lit while the foot is planted")
        banner = row(self.recording, self.headline)
        banner.setStretch(0, 3)
        banner.setStretch(1, 7)
        view = column(self.stage, holding(row(self.stage.switches(), None, self.legend, None, *self.feet), 4))
        view.setStretch(0, 1)
        panel = holding(column(self.performer, self.table, self.controls), 6)
        panel.setFixedWidth(max(_PANEL_PIXELS, 34 * self.fontMetrics().height() * 4 // 5))
        layout = column(banner, row(view, panel), self.plots, holding(row(self.notice), 4))
        layout.setStretch(1, 1)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        self.setLayout(layout)
        self.stage.setFocus()
        fit_to_screen(self, 1280, 760)

    def _bind_keys(self) -> None:
        controls = self.controls
        keys = {"Space": controls.record, "M": controls.mark, "C": controls.calibrate, "L": controls.last}
        keys |= {"Z": controls.recentre, **{str(at): each for at, each in enumerate(controls.filters.values(), 1)}}
        for key, pressed in keys.items():
            shortcut = QShortcut(QKeySequence(key), self, pressed.click)
            shortcut.setAutoRepeat(False)
        QShortcut(QKeySequence("F"), self, self.stage.fit)
        QShortcut(
            QKeySequence("F11"), self, lambda: self.showNormal() if self.isFullScreen() else self.showFullScreen()
        )

    def _send(self, command: str, *arguments: str) -> None:
        self.monitor.send(command, *arguments, to=self.scene)

    def _show_strip(self, name: str) -> None:
        if self.scene:
            self.plots.show_strip(name, self.scene)

    def _show_state(self) -> None:
        scene, now = self.scene, time.perf_counter()
        self.recording.show_headline(recording_headline(scene))
        self.headline.show_headline(main_headline(scene, [other for other in self.scenes if other is not scene]))
        if self.performer.count() != len(self.scenes):
            self.performer.clear()
            self.performer.addItems(f"Performer {at}, on {each.host}" for at, each in enumerate(self.scenes, 1))
        self.performer.setVisible(len(self.scenes) > 1)
        self.legend.setVisible(bool(scene and scene.real_poses))
        self.table.can_assign = bool(scene and self.monitor.can_command(scene))
        self.table.show_scene(scene if scene and scene.is_connected else None)
        self.controls.setEnabled(self.table.can_assign)
        while self.monitor.replies:
            is_done, text = self.monitor.replies.pop(0)
            self._refusal = ("", -np.inf) if is_done else (text, now)
        if scene and scene.status and scene.is_connected:
            self.controls.show_status(scene.status)
            notice = scene.status.notice if self.table.can_assign else f"{NO_CONTROL}  {scene.status.notice}"
        else:
            notice = f"Listening. Start: livetrack run --send osc://{self.monitor.address} --control 39571"
        is_refused = now - self._refusal[1] < _REFUSAL_S
        if (text := " ".join((self._refusal[0] if is_refused else notice).split())) != self.notice.text():
            self.notice.setText(text)
            self.notice.setToolTip(text)
            self.notice.setStyleSheet(f"color: {theme.DOUBTFUL if is_refused else theme.DIM}")


def show_monitor(host: str, port: int, control: str, screenshot: Path | None) -> None:
    with closing(Monitor(host, port, control)) as monitor:
        application = start_qt(bool(screenshot))
        window, until = MonitorWindow(monitor), time.perf_counter() + _PICTURE_WAIT_S
        if screenshot:
            save_screenshot(application, window, screenshot, lambda: time.perf_counter() > until)
        else:
            print(f"Listening on {monitor.address}. Start livetrack run --send osc://{monitor.address}", flush=True)
            run_window(application, window)
