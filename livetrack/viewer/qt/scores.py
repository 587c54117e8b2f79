"""Showing a comparison: two figures coloured by error, and the chosen metrics."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from livetrack.arrays import Floats
from livetrack.drawing import theme
from livetrack.drawing.picture import Picture, figure_of
from livetrack.drawing.widgets import Number, choice, column, form, label, row
from livetrack.evaluation.scores import ALL, Score
from livetrack.viewer.comparison import Comparison
from livetrack.viewer.qt.bench import Bench
from livetrack.viewer.qt.graphs import Graph

_APART_M, _ALL_JOINTS = 1.8, "The worst"


class Scores(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self.comparison: Comparison | None = None
        self.arrangement, self.joint = (
            choice(("Overlaid", "Side by side"), self._arrange),
            choice((), bench.changed.emit),
        )
        self.most_cm, scale, self.notes = (
            Number(5.0, 0.1, 1000.0, 1, "cm", bench.changed.emit),
            label(),
            label("", "hint"),
        )
        stops = ", ".join(f"stop: {at / 3:.2f} {colour}" for at, colour in enumerate(theme.ERROR_SCALE))
        scale.setStyleSheet(f"background: qlineargradient(x1: 0, y1: 0, x2: 1, y2: 0, {stops}); border-radius: 3px")
        scale.setToolTip("A joint's colour, by its distance from the reference's")
        scale.setMinimumWidth(70)
        self.metrics = QTreeWidget()
        self.metrics.setHeaderLabels(["Metric", "Mean", "95%"])
        self.metrics.setRootIsDecorated(False)
        self.metrics.setMinimumHeight(8 * self.fontMetrics().height())
        header = self.metrics.header()
        assert header
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.metrics.itemChanged.connect(lambda: bench.changed.emit(), Qt.ConnectionType.QueuedConnection)  # type: ignore[call-arg]
        fields = form(("Show", self.arrangement), ("Error", row(scale, self.most_cm)), ("Plot", self.joint))
        self.setLayout(layout := column(fields, self.metrics, self.notes))
        layout.setContentsMargins(0, 0, 0, 0)
        self._chosen, self._scores = {"position"}, dict[str, tuple[Score, dict[str, float]] | None]()
        self._graphs: dict[tuple[str, str], Graph] = {}
        self._shift: Floats = np.zeros(3)

    def show_comparison(self, comparison: Comparison | None) -> None:
        if comparison is not self.comparison:
            self.comparison, self._scores, self._graphs = comparison, {}, {}
            self.metrics.clear()
            self.notes.setText(" ".join(comparison.notes) if comparison else "")
        self.setVisible(comparison is not None)
        if comparison:
            self._show_metrics(comparison)

    def graphs(self) -> Sequence[Graph]:
        graphs, joint = [], self.joint.currentText()
        for name, scored in self._scores.items():
            if scored and name in self._chosen and self.comparison:
                if (name, joint) not in self._graphs:
                    score = scored[0]
                    other = (
                        {joint: score.curves[joint]} if joint in score.curves else {"worst": score.over_joints("max")}
                    )
                    curves = {"mean": score.over_joints("mean"), **other}
                    self._graphs[name, joint] = Graph(f"{name}, {score.unit}", curves, self.comparison.first_frame)
                graphs.append(self._graphs[name, joint])
        return graphs

    def picture(self) -> Picture:
        """The reference comes first."""
        comparison, is_apart = self.comparison, bool(self.arrangement.currentIndex())
        assert comparison
        frame = min(max(self._bench.playhead.frame - comparison.first_frame, 0), len(comparison.reference) - 1)
        tints = theme.error_tints(100.0 * comparison.distances_m(frame) / self.most_cm.value())
        grey = np.tile(theme.rgba(theme.MIDDLE)[:3], (len(tints), 1))
        reference = figure_of(comparison.reference.pose(frame), grey, is_ghost=not is_apart)
        estimate = figure_of(comparison.estimate.pose(frame), tints, shift=self._shift)
        return Picture([reference, estimate], floor_y=comparison.floor_y)

    def _arrange(self) -> None:
        self._shift = _APART_M * self.arrangement.currentIndex() * self._bench.stage.view_axes[0]
        self._bench.stage.draw(self.picture())
        self._bench.stage.fit()
        self._bench.changed.emit()

    def _show_metrics(self, comparison: Comparison) -> None:
        self.metrics.blockSignals(True)
        for at, name in enumerate(comparison.metrics):
            if not (item := self.metrics.topLevelItem(at)):
                item = QTreeWidgetItem(self.metrics, [name])
                item.setCheckState(0, Qt.CheckState.Checked if name in self._chosen else Qt.CheckState.Unchecked)
            (self._chosen.add if item.checkState(0) == Qt.CheckState.Checked else self._chosen.discard)(name)
            if name in self._chosen and name not in self._scores:
                self._scores[name] = None  # one that fails, or is cancelled, is tried again when it is next ticked
                self._bench.jobs.run(f"Scoring {name}", partial(_scored, comparison, name), partial(self._keep, name))
            elif name not in self._chosen and not self._scores.get(name):
                self._scores.pop(name, None)
            elif scored := self._scores[name]:
                for place, figure in enumerate(("mean", "p95"), 1):
                    item.setText(place, f"{scored[1][figure]:.2f} {scored[0].unit}" if scored[1] else "none")
        self.metrics.blockSignals(False)
        curves = [
            _ALL_JOINTS,
            *dict.fromkeys(c for scored in self._scores.values() if scored for c in scored[0].curves),
        ]
        if curves != [self.joint.itemText(at) for at in range(self.joint.count())]:
            chosen = self.joint.currentText()
            self.joint.clear()
            self.joint.addItems(curves)
            self.joint.setCurrentText(chosen)

    def _keep(self, name: str, scored: tuple[Score, dict[str, float]]) -> None:
        self._scores[name] = scored


def _scored(comparison: Comparison, metric: str, _: object) -> tuple[Score, dict[str, float]]:
    score = comparison.score(metric)
    return score, score.summary().get(ALL, {})
