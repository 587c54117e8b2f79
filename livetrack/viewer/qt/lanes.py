"""Footplants as bars, one lane a joint, edited with the mouse."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt5.QtCore import QPointF, Qt
from PyQt5.QtWidgets import QGraphicsItem

from livetrack.animation.footplants import Plant
from livetrack.drawing import theme
from livetrack.viewer.qt.bench import Bench
from livetrack.viewer.qt.graphs import ScrubBox

DETECTED, EDITED = theme.GOOD, theme.DOUBTFUL
_EDGE_PIXELS = 6


class Lanes(ScrubBox):
    def __init__(self, bench: Bench, joints: list[str]) -> None:
        super().__init__(lambda _: None)
        self._bench, self.joints = bench, joints
        self.selected: Plant | None = None
        self._grip: tuple[Plant | None, bool, bool, int, str] | None = None  # and which ends move, from which frame
        self._gripped_in: object = None
        self._bars = [pg.BarGraphItem(x0=[], x1=[], y=[], height=0.7, brush=c, pen=None) for c in (DETECTED, EDITED)]
        self._outline = pg.BarGraphItem(x0=[], x1=[], y=[], height=0.8, brush=(255, 255, 255, 70), pen="w")
        for item in (*self._bars, self._outline):
            self.addItem(item)
            item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        self.invertY()
        self.setYRange(-0.5, len(joints) - 0.5, padding=0.0)

    def refresh(self) -> None:
        plants = self._bench.editor.plants
        self.selected = self.selected if self.selected in plants else None
        for bars, edited in zip(self._bars, (False, True), strict=True):
            self._show(bars, [plant for plant in plants if plant.edited == edited])
        self._show(self._outline, [self.selected] if self.selected else [])

    def delete_selected(self) -> None:
        if plant := self.selected:
            self._bench.edit(lambda: self._bench.editor.delete_plant(plant))

    def mouseClickEvent(self, event: Any) -> None:
        event.accept()
        self.selected = self._plant_at(self.mapToView(event.pos()))
        self.refresh()
        if event.button() == Qt.MouseButton.RightButton:
            self.delete_selected()

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        if event.isStart():
            self._take_hold(self.mapSceneToView(event.buttonDownScenePos()))
        if self._grip and self._gripped_in is self._bench.editor.state:  # and no key has changed anything since
            old, new = self._grip[0], self._dragged(round(self.mapSceneToView(event.scenePos()).x()))
            self._show(self._outline, [new])
            if event.isFinish():
                editor, ends, self._grip = self._bench.editor, (new.first_frame, new.last_frame), None
                self.selected = new
                self._bench.edit(lambda: editor.move_plant(old, *ends) if old else editor.add_plant(new.joint, *ends))

    def _show(self, bars: pg.BarGraphItem, plants: list[Plant]) -> None:
        rows = [
            (p.first_frame - 0.5, p.last_frame + 0.5, self.joints.index(p.joint))
            for p in plants
            if p.joint in self.joints
        ]
        bars.setVisible(bool(rows))
        if rows:
            bars.setOpts(**dict(zip(("x0", "x1", "y"), np.array(rows).T, strict=True)))

    def _joint_at(self, place: QPointF) -> str:
        return self.joints[min(max(round(place.y()), 0), len(self.joints) - 1)]

    def _plant_at(self, place: QPointF) -> Plant | None:
        def gap(plant: Plant) -> float:
            return max(plant.first_frame - place.x(), place.x() - plant.last_frame)

        nearest = min((p for p in self._bench.editor.plants if p.joint == self._joint_at(place)), key=gap, default=None)
        return nearest if nearest and gap(nearest) <= 0.5 + 0.5 * _EDGE_PIXELS * self.viewPixelSize()[0] else None

    def _take_hold(self, place: QPointF) -> None:
        plant, moves_first, moves_last = self._plant_at(place), True, True
        if plant:
            edge = min(_EDGE_PIXELS * self.viewPixelSize()[0], (plant.last_frame - plant.first_frame) / 3.0)
            moves_first, moves_last = place.x() < plant.last_frame - edge, place.x() >= plant.first_frame + edge
            moves_first = moves_first or not moves_last
        self._gripped_in = self._bench.editor.state
        self._grip = plant, moves_first, moves_last, round(place.x()), self._joint_at(place)

    def _dragged(self, frame: int) -> Plant:
        assert self._grip
        (old, moves_first, moves_last, start, joint), end = self._grip, self._bench.playhead.frame_count - 1
        shift = frame - start
        if old and moves_first and moves_last:
            shift = min(max(shift, -old.first_frame), end - old.last_frame)
        ends = (old.first_frame + shift * moves_first, old.last_frame + shift * moves_last) if old else (start, frame)
        first, last = sorted(min(max(each, 0), end) for each in ends)
        return Plant(joint, first, last, edited=True)
