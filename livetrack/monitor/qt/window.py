"""The monitor's window: it draws what a Monitor hears, and hands it the user's commands."""

import time
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
from PyQt5.QtCore import Qt, QTimer
from PyQt5.QtGui import QKeySequence, QResizeEvent
from PyQt5.QtWidgets import QShortcut, QSizePolicy, QWidget

from livetrack.drawing import theme
from livetrack.drawing.application import FRAME_MS, fit_to_screen, run_window, save_screenshot, start_qt
from livetrack.drawing.figure import Figure
from livetrack.drawing.picture import DEVICE_HALF_SIZES_M, PROP_HALF_SIZES_M, Box, Dot, Picture
from livetrack.drawing.scenery import lines_between
from livetrack.drawing.view3d import View3D
from livetrack.drawing.widgets import Action, choice, column, holding, label, legend, row, without_margins
from livetrack.monitor.headlines import main_headline, recording_headline
from livetrack.monitor.monitor import NO_CONTROL, Monitor
from livetrack.monitor.qt.banner import BigText
from livetrack.monitor.qt.controls import Controls
from livetrack.monitor.qt.device_table import DeviceTable
from livetrack.monitor.qt.plots import Plots
from livetrack.monitor.scene import Scene
from livetrack.osc.addresses import CONTROL_PORT
from livetrack.tracking.roles import PROP

_PANEL_PIXELS = 440  # its least width
_PANEL_EMS = 27.2  # its width with a large font
_PLOT_PIXELS = 124
_LEAST_BANNER_PIXELS = 56
_TROUBLE_DOT_PIXELS = 20.0
_REAL_DOT_PIXELS = 6.0
_REFUSAL_S = 8.0  # for which a refused command's answer is shown
_PICTURE_WAIT_S = 3.0  # for a service to be heard, before a screenshot


def picture_of(scenes: Sequence[Scene]) -> Picture:
    """Return the bodies and devices of all the services. One that has gone silent leaves a ghost."""
    picture = Picture()
    for scene in scenes:
        if scene.poses is not None:
            figure = Figure(
                names=scene.bones,
                parents=scene.parents,
                positions=scene.poses[:, :3],
                rotations=scene.poses[:, 3:],
                is_ghost=not scene.is_connected,
            )
            picture.figures.append(figure)
        if scene.is_connected:
            _add_devices(picture, scene)
    return picture


def _add_devices(picture: Picture, scene: Scene) -> None:
    floor = np.array([0.0, scene.floor_y, 0.0, 0.0, 0.0, 0.0, 0.0])  # in the devices' space; the body's is at 0
    for serial, device in scene.devices.items():
        pose = device.pose - floor
        if not np.isfinite(pose).all():
            continue
        colour = theme.health_colour(device.health)
        if device.role == PROP:
            picture.boxes.append(Box(pose, PROP_HALF_SIZES_M, theme.PROP))
        else:
            picture.boxes.append(Box(pose, DEVICE_HALF_SIZES_M, colour))
        if device.health != "ok":  # its box may be behind the body
            picture.dots.append(Dot(pose[:3], _TROUBLE_DOT_PIXELS, colour))
        if serial in scene.real_poses:
            real = scene.real_poses[serial] - floor
            if np.isfinite(real).all():
                picture.dots.append(Dot(real[:3], _REAL_DOT_PIXELS, theme.REAL))
                picture.lines.append(lines_between(real[:3], pose[:3], theme.REAL))


class MonitorWindow(QWidget):
    def __init__(self, monitor: Monitor) -> None:
        super().__init__()
        self.monitor = monitor
        self.scenes: list[Scene] = []
        self.view3d = View3D()
        self.plots = Plots()
        self.recording = BigText()
        self.headline = BigText()
        self.table = DeviceTable(partial(self._send, "role"))
        self.controls = Controls(self._send, monitor.send)
        self.performer = choice(())
        self.notice = label()
        self.legend = legend(("●", theme.REAL, "real"), ("■", theme.GOOD, "through the model"))
        self.feet = (label("Left foot"), label("Right foot"))
        self._planted_shown: tuple[bool, bool] | None = None
        self._refusal = ""
        self._refused_at = -np.inf
        self._lay_out()
        self._bind_keys()
        # One of these a frame, so that no frame pays for them all.
        chores: list[Action] = [self._show_state, *(partial(self._show_strip, name) for name in self.plots.strips)]
        self._chores = cycle(chores)
        self.timer = QTimer(self)
        self.timer.setTimerType(Qt.TimerType.PreciseTimer)
        self.timer.timeout.connect(self.refresh)
        self.timer.start(FRAME_MS)
        self.refresh()

    @property
    def scene(self) -> Scene | None:
        """The scene of the performer who is chosen in the list."""
        if not self.scenes:
            return None
        return self.scenes[min(max(self.performer.currentIndex(), 0), len(self.scenes) - 1)]

    def refresh(self) -> None:
        self.scenes = self.monitor.receive()
        had_figures = bool(self.view3d.picture.figures)
        self.view3d.draw(picture_of(self.scenes))
        if self.view3d.picture.figures and not had_figures:
            self.view3d.fit(from_the_front=True)
        self._show_feet()
        chore = next(self._chores)
        chore()

    def resizeEvent(self, _: QResizeEvent | None) -> None:
        for text in (self.recording, self.headline):
            text.setFixedHeight(max(self.height() // 8, _LEAST_BANNER_PIXELS))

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
        view = column(self.view3d, holding(row(self.view3d.switches(), None, self.legend, None, *self.feet), 4))
        view.setStretch(0, 1)
        panel = holding(column(self.performer, self.table, self.controls), 6)
        panel.setFixedWidth(max(_PANEL_PIXELS, int(_PANEL_EMS * self.fontMetrics().height())))
        layout = column(banner, row(view, panel), self.plots, holding(row(self.notice), 4))
        layout.setStretch(1, 1)
        layout.setSpacing(2)
        self.setLayout(without_margins(layout))
        self.view3d.setFocus()
        fit_to_screen(self, 1280, 760)

    def _bind_keys(self) -> None:
        controls = self.controls
        keys = {
            "Space": controls.record,
            "M": controls.mark,
            "C": controls.calibrate,
            "X": controls.cancel,
            "L": controls.last,
            "Z": controls.recentre,
        }
        keys |= {str(number): switch for number, switch in enumerate(controls.filters.values(), 1)}
        for key, pressed in keys.items():
            shortcut = QShortcut(QKeySequence(key), self, pressed.click)
            shortcut.setAutoRepeat(False)
        QShortcut(QKeySequence("A"), self, controls.accept_body).setAutoRepeat(False)
        QShortcut(QKeySequence("S"), self, controls.swap).setAutoRepeat(False)
        QShortcut(QKeySequence("F"), self, self.view3d.fit)
        QShortcut(QKeySequence("F11"), self, self._toggle_full_screen)

    def _toggle_full_screen(self) -> None:
        if self.isFullScreen():
            self.showNormal()
        else:
            self.showFullScreen()

    def _send(self, command: str, *arguments: str) -> None:
        self.monitor.send(command, *arguments, to=self.scene)

    def _show_strip(self, name: str) -> None:
        if self.scene:
            self.plots.show_strip(name, self.scene)

    def _show_feet(self) -> None:
        scene = self.scene
        planted = scene.planted if scene and scene.is_connected else (False, False)
        if planted == self._planted_shown:
            return
        self._planted_shown = planted
        for light, is_on, colour in zip(self.feet, planted, (theme.LEFT, theme.RIGHT), strict=True):
            behind = colour if is_on else theme.FIELD
            ink = theme.BACKGROUND if is_on else theme.DIM
            light.setStyleSheet(f"background: {behind}; color: {ink}; border-radius: 10px; padding: 3px 12px")

    def _show_state(self) -> None:
        scene = self.scene
        connected = scene if scene and scene.is_connected else None
        status = connected.status if connected else None
        can_command = bool(scene and self.monitor.can_command(scene))
        self.recording.show_headline(recording_headline(scene))
        self.headline.show_headline(main_headline(scene, [other for other in self.scenes if other is not scene]))
        self._show_performers()
        self.legend.setVisible(bool(scene and scene.real_poses))
        self.table.can_assign = can_command
        self.table.show_scene(connected)
        self.controls.setEnabled(can_command)
        if status:
            self.controls.show_status(status)
            self._show_notice(status.notice if can_command else f"{NO_CONTROL}  {status.notice}")
        else:
            command = f"livetrack run --send osc://{self.monitor.address} --control {CONTROL_PORT}"
            self._show_notice(f"Listening. Start: {command}")

    def _show_performers(self) -> None:
        if self.performer.count() != len(self.scenes):
            self.performer.clear()
            self.performer.addItems(f"Performer {at}, on {each.host}" for at, each in enumerate(self.scenes, 1))
        self.performer.setVisible(len(self.scenes) > 1)

    def _show_notice(self, notice: str) -> None:
        """Show a notice at the foot of the window, unless the last command was refused a moment ago."""
        now = time.perf_counter()
        while self.monitor.replies:
            is_done, answer = self.monitor.replies.pop(0)
            self._refusal = answer
            self._refused_at = -np.inf if is_done else now
        is_refused = now - self._refused_at < _REFUSAL_S
        text = self._refusal if is_refused else notice
        line = " ".join(text.split())
        if line != self.notice.text():
            self.notice.setText(line)
            self.notice.setToolTip(line)
            self.notice.setStyleSheet(f"color: {theme.DOUBTFUL if is_refused else theme.DIM}")


def show_monitor(host: str, port: int, control: str, screenshot: Path | None) -> None:
    """Run the monitor's window until it is closed, or only save a picture of it."""
    with closing(Monitor(host, port, control)) as monitor:
        application = start_qt(for_a_picture=bool(screenshot))
        window = MonitorWindow(monitor)
        if screenshot:
            until = time.perf_counter() + _PICTURE_WAIT_S
            save_screenshot(application, window, screenshot, lambda: time.perf_counter() > until)
        else:
            print(f"Listening on {monitor.address}. Start livetrack run --send osc://{monitor.address}", flush=True)
            run_window(application, window)
