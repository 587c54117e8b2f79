"""Footplants as bars, one lane a joint, edited with the mouse."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt5.QtCore import QPointF, Qt
from PyQt5.QtWidgets import QGraphicsItem

from livetrack.animation.footplants import Plant
from livetrack.drawing import theme
from livetrack.viewer.qt.bench import Bench
from livetrack.viewer.qt.graphs import ScrubBox

DETECTED = theme.GOOD
EDITED = theme.DOUBTFUL
_EDGE_PIXELS = 6  # of a bar, by which its end can be taken hold of


@dataclass(frozen=True)
class _Grip:
    """A drag in a lane, which moves a plant or one of its ends, or draws a new one."""

    joint: str
    start_frame: int
    state: object  # the editor's, when the drag began
    plant: Plant | None = None
    moves_first: bool = True
    moves_last: bool = True

    def dragged_to(self, frame: int, frame_count: int) -> Plant:
        """Return the plant that letting go at this frame would make."""
        ends = self._moved_ends(frame - self.start_frame, frame_count) if self.plant else (self.start_frame, frame)
        first, last = sorted(min(max(end, 0), frame_count - 1) for end in ends)
        return Plant(self.joint, first, last, edited=True)

    def _moved_ends(self, shift: int, frame_count: int) -> tuple[int, int]:
        assert self.plant
        first = self.plant.first_frame
        last = self.plant.last_frame
        if not self.moves_last:
            return first + shift, last
        if not self.moves_first:
            return first, last + shift
        shift = min(max(shift, -first), frame_count - 1 - last)  # it keeps its length at the ends of the clip
        return first + shift, last + shift


class Lanes(ScrubBox):
    def __init__(self, bench: Bench, joints: list[str]) -> None:
        super().__init__(seek=lambda _: None)
        self._bench = bench
        self.joints = joints
        self.selected: Plant | None = None
        self._grip: _Grip | None = None
        self._detected = pg.BarGraphItem(x0=[], x1=[], y=[], height=0.7, brush=DETECTED, pen=None)
        self._edited = pg.BarGraphItem(x0=[], x1=[], y=[], height=0.7, brush=EDITED, pen=None)
        self._outline = pg.BarGraphItem(x0=[], x1=[], y=[], height=0.8, brush=(255, 255, 255, 70), pen="w")
        for item in (self._detected, self._edited, self._outline):
            self.addItem(item)
            item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        self.invertY()
        self.setYRange(-0.5, len(joints) - 0.5, padding=0.0)

    def refresh(self) -> None:
        plants = self._bench.editor.plants
        if self.selected not in plants:
            self.selected = None
        self._show(self._detected, [plant for plant in plants if not plant.edited])
        self._show(self._edited, [plant for plant in plants if plant.edited])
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
            self._grip = self._grip_at(self.mapSceneToView(event.buttonDownScenePos()))
        grip = self._grip
        if not grip or grip.state is not self._bench.editor.state:  # a key has changed something since
            return
        frame = round(self.mapSceneToView(event.scenePos()).x())
        dragged = grip.dragged_to(frame, self._bench.playhead.frame_count)
        self._show(self._outline, [dragged])
        if event.isFinish():
            self._grip = None
            self.selected = dragged
            self._bench.edit(lambda: self._put(grip.plant, dragged))

    def _put(self, old: Plant | None, new: Plant) -> None:
        if old:
            self._bench.editor.move_plant(old, new.first_frame, new.last_frame)
        else:
            self._bench.editor.add_plant(new.joint, new.first_frame, new.last_frame)

    def _show(self, bars: pg.BarGraphItem, plants: list[Plant]) -> None:
        shown = [plant for plant in plants if plant.joint in self.joints]
        bars.setVisible(bool(shown))
        if shown:
            bars.setOpts(
                x0=np.array([plant.first_frame - 0.5 for plant in shown]),
                x1=np.array([plant.last_frame + 0.5 for plant in shown]),
                y=np.array([self.joints.index(plant.joint) for plant in shown], float),
            )

    def _edge_frames(self) -> float:
        frames_a_pixel, _ = self.viewPixelSize()
        return _EDGE_PIXELS * frames_a_pixel

    def _joint_at(self, place: QPointF) -> str:
        return self.joints[min(max(round(place.y()), 0), len(self.joints) - 1)]

    def _plant_at(self, place: QPointF) -> Plant | None:
        def frames_away(plant: Plant) -> float:
            return max(plant.first_frame - place.x(), place.x() - plant.last_frame)

        joint = self._joint_at(place)
        nearest = min(
            (plant for plant in self._bench.editor.plants if plant.joint == joint), key=frames_away, default=None
        )
        return nearest if nearest and frames_away(nearest) <= 0.5 + 0.5 * self._edge_frames() else None

    def _grip_at(self, place: QPointF) -> _Grip:
        grip = _Grip(joint=self._joint_at(place), start_frame=round(place.x()), state=self._bench.editor.state)
        plant = self._plant_at(place)
        if not plant:
            return grip
        edge = min(self._edge_frames(), (plant.last_frame - plant.first_frame) / 3.0)  # a short one keeps a middle
        if place.x() < plant.first_frame + edge:
            return replace(grip, plant=plant, moves_last=False)
        if place.x() >= plant.last_frame - edge:
            return replace(grip, plant=plant, moves_first=False)
        return replace(grip, plant=plant)
