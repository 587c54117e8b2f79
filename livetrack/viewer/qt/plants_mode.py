"""Finding, editing and applying footplants."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QListWidget, QListWidgetItem

from livetrack.animation.contacts import PLANT_HEIGHT_M, PLANT_SPEED_M_S
from livetrack.body.guessing import foot_joints
from livetrack.drawing.picture import Picture
from livetrack.drawing.widgets import Number, button, column, form, legend, row
from livetrack.viewer.qt.bench import Bench
from livetrack.viewer.qt.graphs import Graph, side_colours
from livetrack.viewer.qt.lanes import DETECTED, EDITED
from livetrack.viewer.qt.mode import Mode


class PlantsMode(Mode):
    title, hint = (
        "Footplants",
        "Drag in a lane to add a plant, drag a bar or its end to move it, right-click to delete it.",
    )

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.joints = QListWidget()
        self.joints.setMinimumHeight(60)
        self.joints.itemChanged.connect(lambda: bench.changed.emit())
        self.speed = Number(PLANT_SPEED_M_S, 0.001, 100.0, 3, "m/s", bench.changed.emit)
        self.height_m = Number(PLANT_HEIGHT_M, 0.001, 100.0, 3, "m", bench.changed.emit)
        self.detect = button("Detect", self._detect, "On the ticked joints. Edited plants stay", main=True)
        self.apply = button("Apply", self._apply, "Hold each planted joint still", main=True)
        self.load = button("Load…", lambda: bench.ask_to_open("Load footplants", "Footplants (*.json)", self._load))
        self.save = button("Save…", lambda: bench.ask_to_save("footplants"))
        key = legend(("■", DETECTED, "detected"), ("■", EDITED, "edited"))
        limits = form(("Slower than", self.speed), ("Lower than", self.height_m))
        self.setLayout(column(self.joints, limits, key, row(self.detect, self.apply, self.load, self.save)))
        self._names: tuple[str, ...] = ()
        self._graphs: tuple[object, Sequence[Graph]] = None, ()

    def refresh(self) -> None:
        editor = self.bench.editor
        if (names := editor.state.clip.motion.skeleton.names) != self._names:
            self._names, feet = names, foot_joints(names)
            self.joints.clear()
            for name in dict.fromkeys([*feet, *names]):
                item = QListWidgetItem(name)
                item.setCheckState(Qt.CheckState.Checked if name in feet else Qt.CheckState.Unchecked)
                self.joints.addItem(item)
        self.detect.setEnabled(bool(self._ticked()))
        self.apply.setEnabled(bool(editor.plants))

    def lanes(self) -> list[str]:
        return list(dict.fromkeys([*self._ticked(), *(plant.joint for plant in self.bench.editor.plants)]))

    def graphs(self) -> Sequence[Graph]:
        editor, joints, speed, height = self.bench.editor, self._ticked(), self.speed.value(), self.height_m.value()
        if (key := (editor.state.clip, joints, speed, height)) != self._graphs[0]:
            (speeds, heights), colours = editor.speeds_and_heights(joints), side_colours(joints)
            graphs = Graph("speed, m/s", speeds, 0, colours, speed), Graph("height, m", heights, 0, colours, height)
            self._graphs = key, graphs if joints else ()
        return self._graphs[1]

    def picture(self) -> Picture:
        picture, frame = super().picture(), self.bench.playhead.frame
        figure = picture.figures[0]
        for plant in self.bench.editor.state.plants:
            if plant.first_frame <= frame <= plant.last_frame:
                place = figure.positions[figure.names.index(plant.joint)]
                picture.dots.append((place, 14.0, EDITED if plant.edited else DETECTED))
        return picture

    def _ticked(self) -> list[str]:
        items = map(self.joints.item, range(self.joints.count()))
        return [item.text() for item in items if item and item.checkState() == Qt.CheckState.Checked]

    def _detect(self) -> None:
        detect = partial(self.bench.editor.detect_plants, self._ticked(), self.speed.value(), self.height_m.value())
        self.bench.jobs.run("Detecting footplants", detect)

    def _apply(self) -> None:
        def say(moved_m: float) -> None:
            self.bench.said.emit(f"Planted joints were moved by up to {100 * moved_m:.1f} cm.")

        self.bench.jobs.run("Applying footplants", self.bench.editor.apply_plants, say)

    def _load(self, path: Path) -> None:
        self.bench.edit(lambda: self.bench.editor.load_plants(path))
