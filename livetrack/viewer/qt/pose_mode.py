"""Dragging joints."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.motion import Pose
from livetrack.drawing import theme
from livetrack.drawing.forms import SwappedForm
from livetrack.drawing.picture import Picture
from livetrack.drawing.scenery import lines_between
from livetrack.drawing.widgets import Number, button, choice, column, form, row
from livetrack.ik.methods import METHODS
from livetrack.viewer.qt.bench import Bench
from livetrack.viewer.qt.joint_table import JointTable
from livetrack.viewer.qt.mode import LEAST_DRAG_PIXELS, Mode

_METHOD_NAMES = {"Damped least squares": METHODS["damped"], "Pseudo-inverse": METHODS["pseudo_inverse"]}
_PREFERRED = ("None", "The rest pose", "A frame's pose")


class PoseMode(Mode):
    title, hint = "Pose", "Drag a joint. P pins the chosen one; Esc drops a drag."

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.table = JointTable(bench)
        self.table.currentItemChanged.connect(lambda: bench.changed.emit())
        self.weight = Number(1.0, 0.0, 100.0, 2, "", self._set_weight)
        self.method, self.method_form = choice(_METHOD_NAMES, self._choose_method), SwappedForm(self._set_method)
        self.travel = Number(0.0, 0.0, 100.0, 2, "", lambda: self._change_control(travel=self.travel.value()))
        self.preferred = choice(_PREFERRED, self._set_preferred)
        self.pull = Number(1.0, 0.0, 1.0, 2, "", lambda: self._change_control(pull=self.pull.value()))
        self.fade = Number(0.25, 0.0, 10.0, 2, "s")
        self.travel.setToolTip("How readily the root shifts; 0 keeps it in its place")
        self.preferred.setToolTip(
            "A pose to move towards, as far as that moves no goal. A frame's is the current one's"
        )
        self.pull.setToolTip("The share of the way to the preferred pose that each drag pursues")
        self.fade.setToolTip("How long a drag takes to fade out, before and after its frame")
        self.pin_feet = button("Pin the feet", lambda: bench.edit(bench.editor.pin_feet))
        method = form(("Method", self.method))
        settings = form(("Root travel", self.travel), ("Prefer", row(self.preferred, self.pull)), ("Fade", self.fade))
        self.setLayout(
            column(
                self.table, row(self.pin_feet, None, form(("Weight", self.weight))), method, self.method_form, settings
            )
        )
        self._grip: tuple[str, Floats, Floats] | None = None  # the joint, where it was, and the pixel pressed
        self._target: Floats | None = None
        self._preview: Pose | None = None
        self._method_shown: object = None

    def refresh(self) -> None:
        editor, control = self.bench.editor, self.bench.editor.control
        self.table.refresh()
        self.weight.setEnabled(self.table.joint in control.weights)
        self.weight.show_value(control.weights.get(self.table.joint or "", 0.0))
        self.travel.show_value(control.travel)
        self.pull.show_value(control.pull)
        self.pull.setEnabled(bool(control.preferred))
        self.preferred.setCurrentIndex(
            0 if not control.preferred else 1 if control.preferred is editor.rest_pose else 2
        )
        if editor.method is not self._method_shown:
            self._method_shown = editor.method
            self.method.setCurrentIndex(list(_METHOD_NAMES.values()).index(type(editor.method)))
            self.method_form.show_plugin(type(editor.method), vars(editor.method))
        if not self._grip:
            self._target = self._preview = None

    def picture(self) -> Picture:
        editor, frame = self.bench.editor, self.bench.playhead.frame
        if self._grip and self._target is not None and not self._preview:  # once a frame, however fast the mouse
            self._preview = editor.preview_drag(frame, self._grip[0], self._target)
        picture = self.picture_of(self._preview) if self._preview else super().picture()
        figure, chosen = picture.figures[0], self.table.joint
        for name, place in zip(figure.names, figure.positions, strict=True):
            if pin := editor.state.pins.get(name):
                picture.dots.append((place, 17.0, theme.BAD if pin.position else theme.PROP))
            picture.dots.append((place, 11.0, theme.DOUBTFUL) if name == chosen else (place, 5.0, theme.TEXT))
            if name == chosen and self._target is not None:
                picture.lines.append(lines_between(place, self._target, theme.DOUBTFUL))
        return picture

    def toggle_pin(self) -> None:
        if joint := self.table.joint:
            self.bench.edit(lambda: self.bench.editor.pin(joint, joint not in self.bench.editor.pins))

    def press(self, pixel: Floats) -> bool:
        figure = self.bench.stage.picture.figures[0]
        if (at := self.bench.stage.nearest(figure.positions, pixel)) is None:
            return False
        self.bench.playhead.is_playing = False
        self.table.select(figure.names[at])
        self._grip = figure.names[at], figure.positions[at], pixel
        return True

    def drag(self, pixel: Floats) -> None:
        if self._grip and (self._target is not None or np.linalg.norm(pixel - self._grip[2]) > LEAST_DRAG_PIXELS):
            stage, (_, start, pressed) = self.bench.stage, self._grip
            self._target, self._preview = start + stage.place_at(pixel, start) - stage.place_at(pressed, start), None
            self.bench.needs_drawing = True

    def release(self) -> None:
        if self._grip and self._target is not None:
            drag = partial(self.bench.editor.drag, self.bench.playhead.frame, self._grip[0], self._target)
            self.bench.jobs.run("Fading the edit", partial(drag, self.fade.value()))
        self._grip = None

    def drop_drag(self) -> None:
        self._grip = self._target = self._preview = None

    def _change_control(self, **changes: Any) -> None:
        editor = self.bench.editor
        self.bench.edit(lambda: setattr(editor, "control", replace(editor.control, **changes)))

    def _set_weight(self) -> None:
        self._change_control(weights={**self.bench.editor.control.weights, self.table.joint: self.weight.value()})

    def _set_preferred(self) -> None:
        editor = self.bench.editor
        poses = None, editor.rest_pose, editor.state.clip.motion.pose(self.bench.playhead.frame)
        self._change_control(preferred=poses[self.preferred.currentIndex()])

    def _choose_method(self) -> None:
        self.bench.edit(lambda: setattr(self.bench.editor, "method", _METHOD_NAMES[self.method.currentText()]()))

    def _set_method(self) -> None:
        self.bench.editor.method = self._method_shown = type(self.bench.editor.method)(**self.method_form.values())
