"""The Pose tab: dragging joints."""

from functools import partial
from typing import NamedTuple

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.motion import Pose
from livetrack.drawing import theme
from livetrack.drawing.forms import SwappedForm
from livetrack.drawing.picture import Dot, Picture
from livetrack.drawing.scenery import lines_between
from livetrack.drawing.widgets import Number, button, choice, column, form, row
from livetrack.ik.methods import METHODS
from livetrack.viewer.qt.bench import Bench
from livetrack.viewer.qt.joint_table import JointTable
from livetrack.viewer.qt.mode import LEAST_DRAG_PIXELS, Mode, picture_of_everyone

_METHOD_NAMES = {"Damped least squares": METHODS["damped"], "Pseudo-inverse": METHODS["pseudo_inverse"]}
_NO_POSE = "None"
_REST_POSE = "The rest pose"
_FRAME_POSE = "A frame's pose"
_JOINT_PIXELS = 5.0
_CHOSEN_JOINT_PIXELS = 11.0
_PIN_PIXELS = 17.0


class _Grip(NamedTuple):
    joint: str
    position: Floats  # where the joint was, in the world
    pixel: Floats  # that was pressed


class PoseMode(Mode):
    title = "Pose"
    hint = "Drag a joint. P pins the chosen one; Esc drops a drag."

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.table = JointTable(bench)
        self.table.currentItemChanged.connect(lambda: bench.changed.emit())
        self.weight = Number(1.0, 0.0, 100.0, decimals=2, action=self._set_weight)
        self.method = choice(_METHOD_NAMES, self._choose_method)
        self.method_form = SwappedForm(self._set_method_parameters)
        self.travel = Number(0.0, 0.0, 100.0, decimals=2, action=self._set_travel)
        self.preferred = choice((_NO_POSE, _REST_POSE, _FRAME_POSE), self._set_preferred)
        self.pull = Number(1.0, 0.0, 1.0, decimals=2, action=self._set_pull)
        self.fade = Number(0.25, 0.0, 10.0, decimals=2, unit="s")
        self.travel.setToolTip("How readily the root shifts; 0 keeps it in its place")
        self.preferred.setToolTip(
            "A pose to move towards, as far as that moves no goal. A frame's is the current one's"
        )
        self.pull.setToolTip("The share of the way to the preferred pose that each drag pursues")
        self.fade.setToolTip("How long a drag takes to fade out, before and after its frame")
        self.pin_feet = button("Pin the feet", lambda: bench.edit(bench.editor.pin_feet))
        self.limits = button(
            "Joint limits", self._set_limits, "Bend no joint further than a person can", checkable=True
        )
        method = form(("Method", self.method))
        settings = form(("Root travel", self.travel), ("Prefer", row(self.preferred, self.pull)), ("Fade", self.fade))
        below_table = row(self.pin_feet, self.limits, None, form(("Weight", self.weight)))
        self.setLayout(column(self.table, below_table, method, self.method_form, settings))
        self._grip: _Grip | None = None
        self._target: Floats | None = None  # where the joint is being dragged to, in the world
        self._preview: Pose | None = None  # the pose that reaches for it
        self._method_shown: object = None

    def refresh(self) -> None:
        editor = self.bench.editor
        control = editor.control
        self.table.refresh()
        self.weight.setEnabled(self.table.joint in control.weights)
        self.weight.show_value(control.weights.get(self.table.joint or "", 0.0))
        self.limits.setChecked(editor.joint_limits)
        self.travel.show_value(control.travel)
        self.pull.show_value(control.pull)
        self.pull.setEnabled(bool(control.preferred))
        self.preferred.setCurrentText(self._name_of_preferred(control.preferred))
        if editor.method is not self._method_shown:
            self._method_shown = editor.method
            self.method.setCurrentIndex(list(_METHOD_NAMES.values()).index(type(editor.method)))
            self.method_form.show_plugin(type(editor.method), vars(editor.method))
        if not self._grip:
            self.drop_drag()

    def picture(self) -> Picture:
        editor = self.bench.editor
        # Solved here and not in `drag`, so that it is once a frame however fast the mouse.
        if self._grip and self._target is not None and not self._preview:
            self._preview = editor.preview_drag(self.bench.playhead.frame, self._grip.joint, self._target)
        picture = picture_of_everyone(self.bench, self._preview)
        figure = picture.figures[0]
        chosen = self.table.joint
        hidden = self._out_of_reach()
        for joint, (name, place) in enumerate(zip(figure.names, figure.positions, strict=True)):
            if pin := editor.state.pins.get(name):
                picture.dots.append(Dot(place, _PIN_PIXELS, theme.BAD if pin.position else theme.PROP))
            if name != chosen:
                if joint not in hidden:
                    picture.dots.append(Dot(place, _JOINT_PIXELS, theme.TEXT))
                continue
            picture.dots.append(Dot(place, _CHOSEN_JOINT_PIXELS, theme.DOUBTFUL))
            if self._target is not None:
                picture.lines.append(lines_between(place, self._target, theme.DOUBTFUL))
        return picture

    def _set_limits(self) -> None:
        self.bench.editor.joint_limits = self.limits.isChecked()

    def toggle_pin(self) -> None:
        if joint := self.table.joint:
            self.bench.edit(lambda: self.bench.editor.pin(joint, joint not in self.bench.editor.pins))

    def press(self, pixel: Floats) -> bool:
        figure = self.bench.view3d.picture.figures[0]
        offered = figure.positions.copy()
        offered[list(self._out_of_reach())] = np.nan
        at = self.bench.view3d.nearest(offered, pixel)
        if at is None:
            return False
        self.bench.playhead.is_playing = False
        self.table.select(figure.names[at])
        self._grip = _Grip(figure.names[at], figure.positions[at], pixel)
        return True

    def drag(self, pixel: Floats) -> None:
        grip = self._grip
        if not grip:
            return
        if self._target is None and np.linalg.norm(pixel - grip.pixel) <= LEAST_DRAG_PIXELS:
            return
        pressed = self.bench.view3d.place_at(grip.pixel, grip.position)
        pointed_at = self.bench.view3d.place_at(pixel, grip.position)
        self._target = grip.position + pointed_at - pressed
        self._preview = None
        self.bench.needs_drawing = True

    def release(self) -> None:
        if self._grip and self._target is not None:
            frame = self.bench.playhead.frame
            drag = partial(self.bench.editor.drag, frame, self._grip.joint, self._target, self.fade.value())
            self.bench.jobs.run("Fading the edit", drag)
        self._grip = None

    def drop_drag(self) -> None:
        self._grip = None
        self._target = None
        self._preview = None

    def _out_of_reach(self) -> frozenset[int]:
        """Return the fingers' joints, unless a hand is seen closely: from afar they would be grabbed for the wrist."""
        return frozenset() if self.bench.looks_closely else self.bench.editor.opened.fingers

    def _set_weight(self) -> None:
        self.bench.change_control(weights={**self.bench.editor.control.weights, self.table.joint: self.weight.value()})

    def _set_travel(self) -> None:
        self.bench.change_control(travel=self.travel.value())

    def _set_pull(self) -> None:
        self.bench.change_control(pull=self.pull.value())

    def _name_of_preferred(self, pose: Pose | None) -> str:
        if not pose:
            return _NO_POSE
        return _REST_POSE if pose is self.bench.editor.rest_pose else _FRAME_POSE

    def _set_preferred(self) -> None:
        poses = {
            _NO_POSE: None,
            _REST_POSE: self.bench.editor.rest_pose,
            _FRAME_POSE: self.bench.motion.pose(self.bench.playhead.frame),
        }
        self.bench.change_control(preferred=poses[self.preferred.currentText()])

    def _choose_method(self) -> None:
        def choose() -> None:
            self.bench.editor.method = _METHOD_NAMES[self.method.currentText()]()

        self.bench.edit(choose)

    def _set_method_parameters(self) -> None:
        editor = self.bench.editor
        editor.method = type(editor.method)(**self.method_form.values())
        self._method_shown = editor.method  # so that the form that is being typed in is not built again
