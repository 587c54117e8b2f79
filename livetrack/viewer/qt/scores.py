"""Showing a comparison: two figures coloured by error, and the chosen metrics."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QHeaderView, QLabel, QTreeWidget, QTreeWidgetItem, QWidget

from livetrack.arrays import Floats
from livetrack.drawing import theme
from livetrack.drawing.picture import Picture, figure_of
from livetrack.drawing.widgets import Number, check_state, choice, column, form, label, offer, row, without_margins
from livetrack.evaluation.scores import ALL, Score
from livetrack.viewer.comparison import Comparison
from livetrack.viewer.qt.bench import Bench
from livetrack.viewer.qt.graphs import Graph

_APART_M = 1.8  # between figures that are side by side
_WORST_JOINT = "The worst"
_NAME, _MEAN, _P95 = range(3)  # the columns of the table of metrics


class _Scored(NamedTuple):
    score: Score
    summary: dict[str, float]  # over all joints; empty if there was nothing to measure

    def text_of(self, statistic: str) -> str:
        return f"{self.summary[statistic]:.2f} {self.score.unit}" if self.summary else "none"


def _scored(comparison: Comparison, metric: str, _: object) -> _Scored:
    score = comparison.score(metric)
    return _Scored(score, score.summary().get(ALL, {}))


def _graph_of(metric: str, score: Score, joint: str, first_frame: int) -> Graph:
    """Return a graph of the mean over all joints and of one joint, or of the worst if the score has no such joint."""
    curves = {"mean": score.over_joints("mean")}
    if joint in score.curves:
        curves[joint] = score.curves[joint]
    else:
        curves["worst"] = score.over_joints("max")
    return Graph(f"{metric}, {score.unit}", curves, first_frame)


def _colour_scale() -> QLabel:
    last = len(theme.ERROR_SCALE) - 1
    stops = ", ".join(f"stop: {at / last:.2f} {colour}" for at, colour in enumerate(theme.ERROR_SCALE))
    scale = label()
    scale.setStyleSheet(f"background: qlineargradient(x1: 0, y1: 0, x2: 1, y2: 0, {stops}); border-radius: 3px")
    scale.setToolTip("A joint's colour, by its distance from the reference's")
    scale.setMinimumWidth(70)
    return scale


class Scores(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self.comparison: Comparison | None = None
        self.arrangement = choice(("Overlaid", "Side by side"), self._arrange)
        self.joint = choice((), bench.changed.emit)
        self.most_cm = Number(5.0, 0.1, 1000.0, decimals=1, unit="cm", action=bench.changed.emit)
        self.notes = label(kind="hint")
        self.metrics = QTreeWidget()
        self.metrics.setHeaderLabels(["Metric", "Mean", "95%"])
        self.metrics.setRootIsDecorated(False)
        self.metrics.setMinimumHeight(8 * self.fontMetrics().height())
        header = self.metrics.header()
        assert header
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.metrics.itemChanged.connect(lambda: bench.changed.emit(), Qt.ConnectionType.QueuedConnection)  # type: ignore[call-arg]
        fields = form(("Show", self.arrangement), ("Error", row(_colour_scale(), self.most_cm)), ("Plot", self.joint))
        self.setLayout(without_margins(column(fields, self.metrics, self.notes)))
        self._ticked = {"position"}
        self._scores: dict[str, _Scored | None] = {}  # by metric; None for one that was asked for and has not come
        self._graphs: dict[tuple[str, str], Graph] = {}  # by metric and joint
        self._shift: Floats = np.zeros(3)  # of the estimate from the reference, in the world

    @property
    def _is_side_by_side(self) -> bool:
        return self.arrangement.currentIndex() > 0

    def show_comparison(self, comparison: Comparison | None) -> None:
        if comparison is not self.comparison:
            self.comparison = comparison
            self._scores = {}
            self._graphs = {}
            self.metrics.clear()
            self.notes.setText(" ".join(comparison.notes) if comparison else "")
        self.setVisible(comparison is not None)
        if comparison:
            self._show_metrics(comparison)
            joints = [joint for scored in self._scores.values() if scored for joint in scored.score.curves]
            offer(self.joint, [_WORST_JOINT, *dict.fromkeys(joints)])

    def graphs(self) -> Sequence[Graph]:
        joint = self.joint.currentText()
        graphs = []
        for metric, scored in self._scores.items():
            if scored and metric in self._ticked and self.comparison:
                if (metric, joint) not in self._graphs:
                    self._graphs[metric, joint] = _graph_of(metric, scored.score, joint, self.comparison.first_frame)
                graphs.append(self._graphs[metric, joint])
        return graphs

    def picture(self) -> Picture:
        """Return a picture whose first figure is the reference, and whose second is the estimate."""
        comparison = self.comparison
        assert comparison
        frame = min(max(self._bench.playhead.frame - comparison.first_frame, 0), len(comparison.reference) - 1)
        tints = theme.error_tints(100.0 * comparison.distances_m(frame) / self.most_cm.value())
        grey = np.tile(theme.rgba(theme.MIDDLE)[:3], (len(tints), 1))
        reference = figure_of(comparison.reference.pose(frame), grey, is_ghost=not self._is_side_by_side)
        estimate = figure_of(comparison.estimate.pose(frame), tints, shift=self._shift)
        return Picture([reference, estimate], floor_y=comparison.floor_y)

    def _arrange(self) -> None:
        view3d = self._bench.view3d
        rightwards, _, _ = view3d.view_axes
        self._shift = _APART_M * rightwards if self._is_side_by_side else np.zeros(3)
        view3d.draw(self.picture())
        view3d.fit()
        self._bench.changed.emit()

    def _show_metrics(self, comparison: Comparison) -> None:
        self.metrics.blockSignals(True)
        for at, metric in enumerate(comparison.metrics):
            item = self.metrics.topLevelItem(at)
            if not item:
                item = QTreeWidgetItem(self.metrics, [metric])
                item.setCheckState(_NAME, check_state(metric in self._ticked))
            if item.checkState(_NAME) == Qt.CheckState.Checked:
                self._tick(comparison, metric)
            else:
                self._untick(metric)
            if scored := self._scores.get(metric):
                item.setText(_MEAN, scored.text_of("mean"))
                item.setText(_P95, scored.text_of("p95"))
        self.metrics.blockSignals(False)

    def _tick(self, comparison: Comparison, metric: str) -> None:
        self._ticked.add(metric)
        if metric not in self._scores:
            self._scores[metric] = None
            self._bench.jobs.run(f"Scoring {metric}", partial(_scored, comparison, metric), partial(self._keep, metric))

    def _untick(self, metric: str) -> None:
        self._ticked.discard(metric)
        if not self._scores.get(metric):  # one that failed, or was cancelled, is tried again when it is next ticked
            self._scores.pop(metric, None)

    def _keep(self, metric: str, scored: _Scored) -> None:
        self._scores[metric] = scored
