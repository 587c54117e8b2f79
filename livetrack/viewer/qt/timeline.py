"""The ruler, the footplants and the graphs, on one axis of frames."""

from collections.abc import Sequence

import pyqtgraph as pg
from PyQt5.QtCore import QPoint, QPointF, Qt
from PyQt5.QtWidgets import QWidget

from livetrack.drawing import theme
from livetrack.drawing.widgets import plain_plot, row
from livetrack.viewer.qt.bench import Bench
from livetrack.viewer.qt.graphs import Graph, ScrubBox, draw_graph
from livetrack.viewer.qt.lanes import Lanes

_AXIS_PIXELS, _RULER_PIXELS, _LANE_PIXELS, _GRAPH_PIXELS, _MOST_PIXELS = 92, 46, 17, 66, 290


class Timeline(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench, self.view = bench, pg.GraphicsLayoutWidget()
        self.lanes: Lanes | None = None
        self.view.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.view.ci.setContentsMargins(0, 0, 10, 4)
        self.view.ci.setSpacing(3)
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
        self._shown: tuple[object, ...] = ()
        self._ruled: tuple[object, ...] = ()
        self.setLayout(layout := row(self.view))
        layout.setContentsMargins(0, 0, 0, 0)
        # A widget over a kept picture, so that moving it draws no curve again.
        self._needle = QWidget(self)
        self._needle.setStyleSheet("background: white")
        self._needle.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.ruler.getViewBox().sigTransformChanged.connect(self.show_playhead)
        self.setFixedHeight(_RULER_PIXELS + 4)

    def pixel_of(self, frame: float, joint: str | None = None) -> QPoint:
        """On the ruler, or in a joint's lane."""
        box, y = (
            (self.lanes, self.lanes.joints.index(joint)) if joint and self.lanes else (self.ruler.getViewBox(), 0.5)
        )
        return self.view.mapFromScene(box.mapViewToScene(QPointF(frame, y)))

    def refresh(self, graphs: Sequence[Graph], joints: list[str]) -> None:
        self._rule()
        if (shown := (self._ruled, *graphs, *joints)) != self._shown:
            self._shown = shown
            self._build_rows(graphs, joints)
        if self.lanes:
            self.lanes.refresh()
        playhead = self._bench.playhead
        self._range.setOpts(x0=[playhead.first - 0.5], x1=[playhead.last + 0.5])

    def show_playhead(self) -> None:
        if not self._bench.editors:
            return
        playhead, (start, end) = self._bench.playhead, self.ruler.viewRange()[0]
        self._needle.setVisible(is_in_view := start <= playhead.frame <= end)
        if is_in_view:
            self._needle.setGeometry(self.pixel_of(playhead.frame).x() - 1, 18, 2, self.height() - 20)
        elif playhead.is_playing:
            self.ruler.setXRange(playhead.frame - 0.5, playhead.frame - 0.5 + end - start, padding=0.0)

    def _add_row(self, box: pg.ViewBox, at: int) -> pg.PlotItem:
        plot = plain_plot(self.view.addPlot(row=at, col=0, viewBox=box), _AXIS_PIXELS)
        plot.hideAxis("bottom")
        return plot

    def _shortened(self, joint: str) -> str:
        return self.fontMetrics().elidedText(joint, Qt.TextElideMode.ElideLeft, _AXIS_PIXELS - 8)

    def _rule(self) -> None:
        editor, clip = self._bench.editor, self._bench.editor.state.clip
        if (ruled := (id(editor), len(clip.rows), clip.rows[0], clip.rows[-1])) != self._ruled:
            self._ruled = ruled
            self.ruler.getAxis("top").setScale(clip.motion.frame_time_s)
            self.ruler.setLimits(xMin=-0.5, xMax=len(clip.rows) - 0.5, minXRange=min(len(clip.rows), 10))
            self.ruler.setXRange(-0.5, len(clip.rows) - 0.5, padding=0.0)
            for marker in self._markers:
                self.ruler.removeItem(marker)
            look = {"color": theme.DOUBTFUL, "anchors": [(0, 0.5)] * 2}
            self._markers = [
                self.ruler.addLine(
                    x=frame, pen=theme.DOUBTFUL, label=text.replace("{", "{{").replace("}", "}}"), labelOpts=look
                )
                for frame, text in editor.markers
            ]

    def _build_rows(self, graphs: Sequence[Graph], joints: list[str]) -> None:
        for plot in self._rows:
            plot.setXLink(None)
            self.view.removeItem(plot)
        self.lanes, self._rows = Lanes(self._bench, joints) if joints else None, []
        lanes_pixels = min(_LANE_PIXELS * len(joints), _MOST_PIXELS // 2)
        if self.lanes:
            self._rows.append(plot := self._add_row(self.lanes, 1))
            plot.getAxis("left").setTicks([[(at, self._shortened(joint)) for at, joint in enumerate(joints)]])
            plot.getAxis("left").setStyle(hideOverlappingLabels=False)
            plot.setFixedHeight(lanes_pixels)
        for at, graph in enumerate(graphs):
            self._rows.append(plot := self._add_row(ScrubBox(self._bench.seek), 1 + len(self._rows)))
            draw_graph(plot, graph, has_legend=not at or list(graph.curves) != list(graphs[at - 1].curves))
        for plot in self._rows:
            plot.setLimits(xMin=-0.5, xMax=self._bench.playhead.frame_count - 0.5)
            plot.setXRange(*self.ruler.viewRange()[0], padding=0.0)
            plot.setXLink(self.ruler)
        wanted = _RULER_PIXELS + 4 + lanes_pixels + 3 * len(self._rows) + _GRAPH_PIXELS * len(graphs)
        self.setFixedHeight(min(wanted, _MOST_PIXELS))
