"""One virtual tracker's place, role and model."""

from pathlib import Path

from PyQt5.QtWidgets import QWidget

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONES
from livetrack.drawing.forms import SwappedForm
from livetrack.drawing.widgets import Number, button, choice, column, form, holding, row
from livetrack.formats.documents.model_toml import BUILT_IN
from livetrack.plugins import load_plugin, plugin_names
from livetrack.tracking.roles import ROLES
from livetrack.viewer.qt.bench import Bench
from livetrack.viewer.trackers import Stages

_RIGS, _CUSTOM, _FILE, _ADD = "the rig's", "custom", "from a file…", "Add a stage…"


class TrackerForm(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench, self._serial, self._stages = bench, "", list[tuple[str, dict[str, object]]]()
        self.bone, self.role = choice(BONES, self._move_to_bone), choice(ROLES, self._place)
        self.offset_cm = [Number(0.0, -100.0, 100.0, 1, "", self._place) for _ in range(3)]
        self.turn_degrees = [Number(0.0, -360.0, 360.0, 0, "", self._place) for _ in range(3)]
        self.model = choice((_RIGS, *BUILT_IN, _CUSTOM, _FILE), self._choose_model)
        self.stage, self.parameters = choice((), self._show_stage), SwappedForm(self._set_parameters)
        self.add_stage = choice((_ADD, *plugin_names("virtualizer")), self._add_stage)
        self.remove_stage = button("Remove", lambda: self._with_stage(None), "Take this stage out of the model")
        self._stage_box = holding(column(row(self.stage, self.remove_stage, self.add_stage), self.parameters))
        fields = form(
            ("Bone, role", row(self.bone, self.role)),
            ("Offset, cm", row(*self.offset_cm)),
            ("Turn, °", row(*self.turn_degrees)),
            ("Model", self.model),
        )
        self.setLayout(layout := column(fields, self._stage_box))
        layout.setContentsMargins(0, 0, 0, 0)

    def show_tracker(self, serial: str, offset_m: Floats) -> None:
        """`offset_m` is where it is, even if that is the usual place."""
        tracker = self._bench.editor.trackers[serial]
        self.bone.setCurrentText(tracker.bone)
        self.role.setCurrentText(tracker.role)
        for field, value in zip(
            (*self.offset_cm, *self.turn_degrees), (*100.0 * offset_m, *tracker.turn_degrees), strict=True
        ):
            field.show_value(value)
        self.model.setCurrentText(tracker.model if tracker.model in BUILT_IN else _CUSTOM if tracker.model else _RIGS)
        self._stage_box.setVisible(bool(tracker.model))
        if (serial, stages := tracker.stages) != (self._serial, self._stages):
            at = len(stages) - 1 if len(stages) == len(self._stages) + 1 else self.stage.currentIndex()
            self._serial, self._stages = serial, stages
            self.stage.clear()
            self.stage.addItems(kind for kind, _ in stages)
            self.stage.setCurrentIndex(min(max(at, 0), len(stages) - 1))
            self._show_stage()

    def _show_stage(self) -> None:
        kind, values = self._stages[self.stage.currentIndex()] if self._stages else ("", {})
        self.parameters.show_plugin(load_plugin("virtualizer", kind) if kind else None, values)
        for widget in (self.stage, self.remove_stage):
            widget.setVisible(bool(kind))

    def _move_to_bone(self) -> None:
        if self.bone.currentText() != self._bench.editor.trackers[self._serial].bone:
            self._bench.edit(lambda: self._bench.editor.place_tracker(self.bone.currentText(), serial=self._serial))

    def _place(self) -> None:
        offset_m, turn = [f.value() / 100.0 for f in self.offset_cm], [f.value() for f in self.turn_degrees]
        editor, bone, role = self._bench.editor, self.bone.currentText(), self.role.currentText()
        self._bench.edit(
            lambda: editor.place_tracker(bone, offset_m, serial=self._serial, role=role, turn_degrees=turn)
        )

    def _set_model(self, model: str | Path | Stages | None) -> None:
        chosen = str(model) if isinstance(model, Path) else model
        self._bench.edit(lambda: self._bench.editor.set_tracker_model(self._serial, chosen))

    def _choose_model(self) -> None:
        if (name := self.model.currentText()) == _FILE:
            self._bench.changed.emit()  # in case the dialog is cancelled
            self._bench.ask_to_open("Open a hardware model", "Model (*.toml *.mcap)", self._set_model)
        else:
            self._set_model(None if name == _RIGS else self._stages if name == _CUSTOM else name)

    def _add_stage(self) -> None:
        kind = self.add_stage.currentText()
        self.add_stage.setCurrentIndex(0)
        if kind != _ADD:
            self._set_model([*self._stages, (kind, {})])

    def _set_parameters(self) -> None:
        self._with_stage(self.parameters.values())

    def _with_stage(self, values: dict[str, object] | None) -> None:
        """The chosen stage with these parameters, or with none removed."""
        stages, at = list(self._stages), self.stage.currentIndex()
        stages[at : at + 1] = [] if values is None else [(stages[at][0], values)]
        if values is not None:
            self._stages = stages  # so that the form that is being typed in is not built again
        self._set_model(stages)
