"""The scrolling plots."""

import numpy as np
import pyqtgraph as pg
from PyQt5.QtWidgets import QComboBox, QLabel, QWidget

from livetrack.drawing.theme import ACCENT, DOUBTFUL, GOOD, PROP, REAL
from livetrack.drawing.widgets import choice, column, curve_pen, label, plain_plot, row
from livetrack.evaluation.anatomic import ANGLES
from livetrack.monitor.scene import Scene
from livetrack.monitor.traces import SPAN_S

_ALL_DEVICES = "Model: mean"
_TOPS = np.array([1.0, 1.5, 2.0, 3.0, 5.0, 10.0])


def _round_up(value: float) -> float:
    """To a round number, so that the axis is seldom drawn again."""
    decade = 10.0 ** np.floor(np.log10(value))
    return float(decade * _TOPS[np.searchsorted(_TOPS, value / decade)])


class Strip(QWidget):
    def __init__(self, heading: QLabel | QComboBox, unit: str, colour: str, least_top: float) -> None:
        super().__init__()
        self._unit, self._least_top, self._range = unit, least_top, (0.0, 0.0)
        self.reading, view = label(), pg.PlotWidget()
        self.reading.setStyleSheet(f"color: {colour}")
        self.reading.setFixedWidth(self.fontMetrics().horizontalAdvance("000.0 mm"))
        self._plot = plain_plot(view.getPlotItem(), 34)
        self._plot.setMouseEnabled(False, False)
        self._plot.setXRange(-SPAN_S, 0.0, padding=0.0)
        self._plot.hideAxis("bottom")
        self._plot.setContentsMargins(0, 6, 0, 6)
        self.curve = pg.PlotCurveItem(pen=curve_pen(colour), connect="finite")
        self._plot.addItem(self.curve, ignoreBounds=True)
        heading.setFixedHeight(24)
        top = row(heading, self.reading)
        top.setStretch(0, 1)
        self.setLayout(layout := column(top, view))
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        self.setToolTip(f"The last {SPAN_S:g} seconds")

    def show_curve(self, scene: Scene, name: str) -> None:
        times, values = scene.traces.curve(name)
        known = values[np.isfinite(values)]
        top, depth = max(1.05 * known.max(initial=0.0), self._least_top), -known.min(initial=0.0)
        if (span := (-_round_up(max(depth, top / 10)) if depth > 0.0 else 0.0, _round_up(top))) != self._range:
            self._range = span
            self._plot.setYRange(*span, padding=0.02)
        self.curve.setData(times, values)
        self.reading.setText(
            f"{values[-1]:.{2 if abs(values[-1]) < 10 else 0}f} {self._unit}"
            if len(known) and np.isfinite(values[-1])
            else ""
        )


class Plots(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.angle, self.device = choice(ANGLES), choice([_ALL_DEVICES])
        self.angle.setCurrentText("left_knee_flexion")
        self.device.setToolTip("How far the hardware model has put a device from where it really is")
        self.strips = {
            "rate_hz": Strip(label("Rate"), "Hz", GOOD, 10.0),
            "step_ms": Strip(label("Step time"), "ms", DOUBTFUL, 0.1),
            "error_cm": Strip(label("Fit error"), "cm", PROP, 1.0),
            "angle": Strip(self.angle, "°", ACCENT, 10.0),
            "difference_mm": Strip(self.device, "mm", REAL, 1.0),
        }
        self.setLayout(layout := row(*self.strips.values()))
        for at, name in enumerate(self.strips):
            layout.setStretch(at, 4 if name in ("angle", "difference_mm") else 3)
        self.strips["difference_mm"].hide()
        self._serials: list[str] = []

    def show_strip(self, name: str, scene: Scene) -> None:
        curve = self.angle.currentText() if name == "angle" else name
        if name == "difference_mm":
            self.strips[name].setVisible(bool(scene.real_poses))
            if (serials := list(scene.real_poses)) != self._serials:
                self._serials = serials
                self.device.clear()
                self.device.addItems([_ALL_DEVICES, *serials])
            curve += f" {self.device.currentText()}" if self.device.currentIndex() > 0 else ""
        if self.strips[name].isVisible():
            self.strips[name].show_curve(scene, curve)
