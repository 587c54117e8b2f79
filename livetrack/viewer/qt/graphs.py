"""Curves along the timeline, and the plot area that the mouse scrubs in."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QGraphicsItem

from livetrack.arrays import Floats
from livetrack.body.rigs.names import side_of
from livetrack.drawing import theme
from livetrack.drawing.widgets import curve_pen

_MOST_POINTS = 1500  # about one a pixel
_DOWNSAMPLED_POINTS_A_PIXEL = 0.7
_LEAST_TOP = 1e-3
_BEHIND_TEXT = (25, 28, 34, 190)  # the background, a little transparent


@dataclass(frozen=True, eq=False)
class Graph:
    title: str
    curves: dict[str, Floats]  # one value a frame
    first_frame: int = 0
    colours: dict[str, str] = field(default_factory=dict)
    threshold: float | None = None  # drawn as a line, and the plot is scaled to it


class ScrubBox(pg.ViewBox):
    """A plot area in which the left button seeks, the others pan, and the wheel zooms."""

    def __init__(self, seek: Callable[[float], None]) -> None:
        super().__init__(enableMenu=False)
        self._seek = seek
        self.setMouseEnabled(x=True, y=False)
        self.disableAutoRange()

    def mouseClickEvent(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            event.accept()
            self._seek(self.mapToView(event.pos()).x())

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        event.accept()
        if event.button() == Qt.MouseButton.LeftButton:
            self._seek(self.mapSceneToView(event.scenePos()).x())
        else:
            self.translateBy(x=self.mapToView(event.lastPos()).x() - self.mapToView(event.pos()).x())


def draw_graph(plot: pg.PlotItem, graph: Graph, has_legend: bool) -> None:
    legend = plot.addLegend(offset=(-4, 1), colCount=max(len(graph.curves), 1), labelTextSize="8pt", verSpacing=-8)
    legend.layout.setContentsMargins(4, 0, 4, 0)
    legend.setVisible(has_legend)
    legend.setBrush(pg.mkBrush(_BEHIND_TEXT))
    _draw_curves(plot, graph)
    if graph.threshold:
        plot.addLine(y=graph.threshold, pen=pg.mkPen(theme.DIM, style=Qt.PenStyle.DashLine))
    _scale_axis(plot, graph)
    title = pg.TextItem(graph.title, theme.TEXT, fill=pg.mkBrush(_BEHIND_TEXT))
    title.setParentItem(plot.getViewBox())
    title.setPos(12, 0)


def _draw_curves(plot: pg.PlotItem, graph: Graph) -> None:
    for (name, values), usual_colour in zip(graph.curves.items(), cycle(theme.CURVES)):
        pen = curve_pen(graph.colours.get(name, usual_colour))
        frames = graph.first_frame + np.arange(len(values))
        curve = plot.plot(frames, values, pen=pen, name=name, connect="finite")
        curve.curve.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        if len(values) > _MOST_POINTS:
            curve.opts["autoDownsampleFactor"] = _DOWNSAMPLED_POINTS_A_PIXEL
            curve.setDownsampling(auto=True, method="peak")
            curve.setClipToView(True)


def _top_of(graph: Graph) -> float:
    """Return the highest value worth showing, which is two to six times the threshold if there is one."""
    top = 2.0 * graph.threshold if graph.threshold else _LEAST_TOP
    for values in graph.curves.values():
        known = values[np.isfinite(values)]
        if len(known):
            peak = min(known.max(), 2.0 * np.percentile(known, 99))  # one spike must not flatten the rest
            top = max(top, float(peak))
    return min(top, 6.0 * graph.threshold) if graph.threshold else top


def _scale_axis(plot: pg.PlotItem, graph: Graph) -> None:
    """Set the vertical range, with room for the title, and mark zero and the threshold or one round number."""
    top = _top_of(graph)
    plot.setYRange(-0.08 * top, 1.15 * top, padding=0.0)
    marked = graph.threshold or float(f"{0.75 * top:.1g}")
    has_room_for_zero = marked > 0.3 * top
    plot.getAxis("left").setTicks([[(0.0, "0" if has_room_for_zero else ""), (marked, f"{marked:g}")]])


def side_colours(joints: list[str]) -> dict[str, str]:
    """Return a colour for each joint's curve, by its side. The second of a side, such as the toe, is paler."""
    shades = {
        1.0: cycle((theme.LEFT, theme.PALE_LEFT)),
        -1.0: cycle((theme.RIGHT, theme.PALE_RIGHT)),
        0.0: cycle(theme.SIDELESS_CURVES),
    }
    return {joint: next(shades[side_of(joint)]) for joint in joints}
