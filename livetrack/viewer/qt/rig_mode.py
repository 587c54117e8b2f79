"""Placing virtual trackers, and seeing the solve against the truth."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONES
from livetrack.body.motion import Motion
from livetrack.drawing import theme
from livetrack.drawing.forms import SwappedForm
from livetrack.drawing.picture import DEVICE_M, Picture, figure_of
from livetrack.drawing.widgets import Number, button, choice, column, form, holding, label, row
from livetrack.errors import LivetrackError
from livetrack.formats.documents.model_toml import BUILT_IN
from livetrack.plugins import load_plugin, plugin_names
from livetrack.progress import Progress
from livetrack.simulation.layouts import PRESETS
from livetrack.viewer.comparison import Comparison
from livetrack.viewer.editor import Editor
from livetrack.viewer.qt.bench import Bench
from livetrack.viewer.qt.graphs import Graph
from livetrack.viewer.qt.mode import LEAST_DRAG_PIXELS, Mode
from livetrack.viewer.qt.scores import Scores
from livetrack.viewer.qt.tracker_form import TrackerForm
from livetrack.viewer.trackers import offset_on_bone, tracker_in, tracker_poses

_PRESETS = {f"{name} trackers" if name.isdigit() else name: name for name in PRESETS}
_START, _FILE = "Start from…", "a file…"


class RigMode(Mode):
    title, hint = "Rig", "Click the body to add a tracker, drag one to move it, press Delete to remove it."

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.preset, self.tracker = choice((_START, *_PRESETS, _FILE), self._load), choice((), bench.changed.emit)
        self.tracker_form, self.scores, self.message = TrackerForm(bench), Scores(bench), label("", "hint")
        self.model, self.solver = (
            choice(BUILT_IN, bench.changed.emit),
            choice(plugin_names("solver"), self._show_solver),
        )
        self.model.setToolTip("For trackers without a model of their own")
        self.solver.setCurrentText("live")
        self.seed, self.solver_form = Number(0, 0, 1e9, 0, "", bench.changed.emit), SwappedForm(bench.changed.emit)
        self.solver_form.show_plugin(load_plugin("solver", "live"))
        self.solve = button("Solve", self._solve, "Run the motion through these trackers", main=True)
        self.save = button("Save…", lambda: bench.ask_to_save("layout"), "As a layout file, for simulate and studies")
        self._body = holding(
            column(
                row(self.solve, self.preset, self.save),
                self.scores,
                label("Tracker", "heading"),
                row(self.tracker, button("Remove", self.delete)),
                self.tracker_form,
                label("Solving", "heading"),
                form(("Model, seed", row(self.model, self.seed)), ("Solver", self.solver)),
                self.solver_form,
            )
        )
        self.setLayout(column(self.message, self._body, None))
        self._truth: tuple[object, Motion | None] = None, None
        self._result: tuple[object, Comparison | None] = None, None
        self._grip: tuple[str | None, Floats] | None = None  # the tracker, or None for a new one, and the pixel pressed
        self._place: tuple[int, Floats] | None = None  # the bone, and the point in the world

    def enter(self) -> None:
        self._truth = self._truth if self._truth[1] else (None, None)

    def refresh(self) -> None:
        editor = self.bench.editor
        if self._truth[0] is not editor.state.clip:
            self._truth = editor.state.clip, None
            self.message.setText("Choose this tab again to find the rig.")
            self.bench.jobs.run("Finding the rig", partial(_truth_of, editor), self._keep_truth)
        truth = self._truth[1]
        self._body.setVisible(bool(truth))
        self.message.setVisible(not truth and not self.bench.jobs.is_busy)
        if list(editor.trackers) != [self.tracker.itemText(at) for at in range(self.tracker.count())]:
            chosen = self.tracker.currentText()
            self.tracker.clear()
            self.tracker.addItems(editor.trackers)
            self.tracker.setCurrentText(chosen)
        self.tracker_form.setVisible(bool(editor.trackers))
        if truth and editor.trackers:
            tracker = tracker_in(editor.state.layout, self.tracker.currentText())
            self.tracker_form.show_tracker(tracker.serial, tracker.mount_on_bone(truth.skeleton).position)
        self.scores.show_comparison(self._result[1] if self._result[0] == self._experiment() else None)

    def picture(self) -> Picture:
        editor, (clip, truth) = self.bench.editor, self._truth
        if not truth or clip is not editor.state.clip:
            return super().picture()
        pose = truth.pose(self.bench.playhead.frame)
        picture = self.scores.picture() if self.scores.comparison else Picture([figure_of(pose)])
        for serial, placed in zip(editor.trackers, tracker_poses(editor.state.layout, pose), strict=True):
            colour = theme.DOUBTFUL if serial == self.tracker.currentText() else theme.GOOD
            picture.boxes.append((placed, DEVICE_M, colour))
            picture.dots.append((placed[:3], 7.0, colour))
        picture.dots += [(self._place[1], 16.0, theme.DOUBTFUL)] if self._place else []
        return picture

    def graphs(self) -> Sequence[Graph]:
        return self.scores.graphs()

    def delete(self) -> None:
        if serial := self.tracker.currentText():
            self.bench.edit(lambda: self.bench.editor.remove_tracker(serial))

    def press(self, pixel: Floats) -> bool:
        if not self._truth[1]:
            return False
        stage = self.bench.stage
        at = stage.nearest(np.array([pose[:3] for pose, _, _ in stage.picture.boxes]).reshape(-1, 3), pixel)
        if at is None:
            self._place = stage.picture.figures[0].hit(*stage.ray(pixel))
            if not self._place:
                return False
        else:
            self.tracker.setCurrentIndex(at)
        self._grip, self.bench.playhead.is_playing = (None if at is None else self.tracker.currentText(), pixel), False
        self.bench.changed.emit()
        return True

    def drop_drag(self) -> None:
        self._grip = self._place = None

    def drag(self, pixel: Floats) -> None:
        """It sticks to the body; off the body, it stays on its bone."""
        stage, editor = self.bench.stage, self.bench.editor
        if self._grip and (self._place or np.linalg.norm(pixel - self._grip[1]) > LEAST_DRAG_PIXELS):
            at = self.tracker.currentIndex()
            bone, point = self._place or (editor.state.layout.trackers[at].bone, stage.picture.boxes[at][0][:3])
            self._place = stage.picture.figures[0].hit(*stage.ray(pixel)) or (bone, stage.place_at(pixel, point))
            self.bench.needs_drawing = True

    def release(self) -> None:
        grip, place, truth, self._grip, self._place = self._grip, self._place, self._truth[1], None, None
        if grip and place and truth:
            offset_m = offset_on_bone(truth.pose(self.bench.playhead.frame), *place)
            self.bench.edit(lambda: self._put(grip[0], BONES[place[0]], offset_m))

    def _put(self, serial: str | None, bone: str, offset_m: Floats) -> None:
        placed = self.bench.editor.place_tracker(bone, offset_m, serial=serial)
        self.refresh()
        self.tracker.setCurrentText(placed)

    def _settings(self) -> tuple[str, str, dict[str, object], int]:
        return self.model.currentText(), self.solver.currentText(), self.solver_form.values(), int(self.seed.value())

    def _experiment(self) -> object:
        """A result is shown only for as long as this stays the same."""
        return self.bench.editor.state.clip, self.bench.editor.state.layout, self._settings()

    def _solve(self) -> None:
        experiment = self._experiment()

        def keep(comparison: Comparison) -> None:
            self._result = experiment, comparison

        self.bench.jobs.run("Solving", partial(self.bench.editor.try_rig, *self._settings()), keep)

    def _show_solver(self) -> None:
        self.solver_form.show_plugin(load_plugin("solver", self.solver.currentText()))
        self.bench.changed.emit()

    def _load(self) -> None:
        def load(name: object) -> None:
            self.bench.edit(lambda: self.bench.editor.load_layout(str(name)))

        name = self.preset.currentText()
        self.preset.setCurrentIndex(0)
        if name == _FILE:
            self.bench.ask_to_open("Open a tracker layout", "Tracker layout (*.toml)", load)
        elif name != _START:
            load(_PRESETS[name])

    def _keep_truth(self, outcome: Motion | str) -> None:
        self.message.setText(outcome if isinstance(outcome, str) else "")
        self._truth = self._truth[0], None if isinstance(outcome, str) else outcome


def _truth_of(editor: Editor, progress: Progress) -> Motion | str:
    """Or why there is none."""
    try:
        clip = editor.humanoid()
        progress(0.3)
        return clip.on_floor()
    except LivetrackError as error:
        return f"Trackers need a person. {error}"
