"""The ruler, the footplants and the graphs, on one axis of frames."""

from collections.abc import Sequence

import pyqtgraph as pg
from PyQt5.QtCore import QPoint, QPointF, Qt
from PyQt5.QtWidgets import QWidget

from livetrack.drawing import theme
from livetrack.drawing.widgets import plain_plot, row, without_margins
from livetrack.viewer.qt.bench import Bench
from livetrack.viewer.qt.graphs import Graph, ScrubBox, draw_graph
from livetrack.viewer.qt.lanes import Lanes

_AXIS_PIXELS = 92  # the width of the labels on the left
_RULER_PIXELS = 46  # this and the rest are heights
_LANE_PIXELS = 17
_GRAPH_PIXELS = 66
_GAP_PIXELS = 3  # between rows
_FOOT_PIXELS = 4  # below the last
_MOST_PIXELS = 290
_NEEDLE_TOP_PIXELS = 18  # it begins under the ruler's numbers
_FEWEST_FRAMES = 10  # that zooming in leaves in view


class Timeline(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self.view = pg.GraphicsLayoutWidget()
        self.lanes: Lanes | None = None
        self.view.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.view.ci.setContentsMargins(0, 0, 10, _FOOT_PIXELS)
        self.view.ci.setSpacing(_GAP_PIXELS)
        self.ruler = self._add_row(ScrubBox(self._bench.seek), 0)
        self.ruler.showAxis("top")
        self.ruler.getAxis("top").setStyle(maxTickLevel=1)
        self.ruler.getAxis("left").setTicks([[(0.5, "seconds")]])
        self.ruler.setYRange(0.0, 1.0, padding=0.0)
        self.ruler.setFixedHeight(_RULER_PIXELS)
        self._range = pg.BarGraphItem(x0=[0], x1=[1], y0=[0], y1=[1], brush="#2b4468", pen=None)
        self.ruler.addItem(self._range)
        self._rows: list[pg.PlotItem] = []
        self._markers: list[pg.InfiniteLine] = []
        self._shown: tuple[object, ...] = ()  # what the rows were built for
        self._ruled: tuple[object, ...] = ()  # what the ruler was drawn for
        self.setLayout(without_margins(row(self.view)))
        # A widget over a kept picture, so that moving it draws no curve again.
        self._needle = QWidget(self)
        self._needle.setStyleSheet("background: white")
        self._needle.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.ruler.getViewBox().sigTransformChanged.connect(self.show_playhead)
        self.setFixedHeight(_RULER_PIXELS + _FOOT_PIXELS)

    def pixel_of(self, frame: float, joint: str | None = None) -> QPoint:
        """Return the pixel of `view` at which a frame lies, on the ruler or in a joint's lane."""
        if joint and self.lanes:
            in_scene = self.lanes.mapViewToScene(QPointF(frame, self.lanes.joints.index(joint)))
        else:
            in_scene = self.ruler.getViewBox().mapViewToScene(QPointF(frame, 0.5))
        return self.view.mapFromScene(in_scene)

    def refresh(self, graphs: Sequence[Graph], joints: list[str]) -> None:
        self._draw_ruler()
        shown = (self._ruled, *graphs, *joints)
        if shown != self._shown:
            self._shown = shown
            self._build_rows(graphs, joints)
        if self.lanes:
            self.lanes.refresh()
        playhead = self._bench.playhead
        self._range.setOpts(x0=[playhead.first - 0.5], x1=[playhead.last + 0.5])

    def show_playhead(self) -> None:
        if not self._bench.editors:
            return
        playhead = self._bench.playhead
        start, end = self.ruler.viewRange()[0]
        is_in_view = start <= playhead.frame <= end
        self._needle.setVisible(is_in_view)
        if is_in_view:
            left = self.pixel_of(playhead.frame).x() - 1
            self._needle.setGeometry(left, _NEEDLE_TOP_PIXELS, 2, self.height() - _NEEDLE_TOP_PIXELS - 2)
        elif playhead.is_playing:
            self.ruler.setXRange(playhead.frame - 0.5, playhead.frame - 0.5 + end - start, padding=0.0)

    def _add_row(self, box: pg.ViewBox, at: int) -> pg.PlotItem:
        plot = plain_plot(self.view.addPlot(row=at, col=0, viewBox=box), _AXIS_PIXELS)
        plot.hideAxis("bottom")
        return plot

    def _shortened(self, joint: str) -> str:
        return self.fontMetrics().elidedText(joint, Qt.TextElideMode.ElideLeft, _AXIS_PIXELS - 8)

    def _draw_ruler(self) -> None:
        editor = self._bench.editor
        clip = editor.timeline
        frame_count = len(clip.rows)
        ruled = (id(editor), frame_count, clip.rows[0], clip.rows[-1], editor.markers)
        if ruled == self._ruled:
            return
        self._ruled = ruled
        self.ruler.getAxis("top").setScale(clip.motion.frame_time_s)
        self.ruler.setLimits(xMin=-0.5, xMax=frame_count - 0.5, minXRange=min(frame_count, _FEWEST_FRAMES))
        self.ruler.setXRange(-0.5, frame_count - 0.5, padding=0.0)
        for marker in self._markers:
            self.ruler.removeItem(marker)
        self._markers = [self._add_marker(frame, text) for frame, text in editor.markers]

    def _add_marker(self, frame: int, text: str) -> pg.InfiniteLine:
        escaped = text.replace("{", "{{").replace("}", "}}")  # pyqtgraph takes it for a format string
        look = {"color": theme.DOUBTFUL, "anchors": [(0, 0.5)] * 2}
        return self.ruler.addLine(x=frame, pen=theme.DOUBTFUL, label=escaped, labelOpts=look)

    def _build_rows(self, graphs: Sequence[Graph], joints: list[str]) -> None:
        for plot in self._rows:
            plot.setXLink(None)
            self.view.removeItem(plot)
        self._rows = []
        self.lanes = Lanes(self._bench, joints) if joints else None
        lanes_pixels = min(_LANE_PIXELS * len(joints), _MOST_PIXELS // 2)
        if self.lanes:
            plot = self._append_row(self.lanes)
            plot.getAxis("left").setTicks([[(at, self._shortened(joint)) for at, joint in enumerate(joints)]])
            plot.getAxis("left").setStyle(hideOverlappingLabels=False)
            plot.setFixedHeight(lanes_pixels)
        for at, graph in enumerate(graphs):
            repeats_legend = at > 0 and list(graph.curves) == list(graphs[at - 1].curves)
            draw_graph(self._append_row(ScrubBox(self._bench.seek)), graph, has_legend=not repeats_legend)
        for plot in self._rows:
            plot.setLimits(xMin=-0.5, xMax=self._bench.playhead.frame_count - 0.5)
            plot.setXRange(*self.ruler.viewRange()[0], padding=0.0)
            plot.setXLink(self.ruler)
        rows_pixels = lanes_pixels + _GRAPH_PIXELS * len(graphs) + _GAP_PIXELS * len(self._rows)
        self.setFixedHeight(min(_RULER_PIXELS + rows_pixels + _FOOT_PIXELS, _MOST_PIXELS))

    def _append_row(self, box: pg.ViewBox) -> pg.PlotItem:
        plot = self._add_row(box, 1 + len(self._rows))  # the ruler is row 0
        self._rows.append(plot)
        return plot
