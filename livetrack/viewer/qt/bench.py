"""What the viewer's parts share: the open motions, the playhead, and the way to edit and to ask."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from PyQt5.QtCore import QObject, pyqtSignal
from PyQt5.QtWidgets import QFileDialog, QWidget

from livetrack.body.motion import Motion
from livetrack.drawing.view3d import View3D
from livetrack.formats.time_range import WHOLE, TimeRange
from livetrack.progress import Progress
from livetrack.service.sound.player import SoundPlayer
from livetrack.viewer.editor import Editor
from livetrack.viewer.playhead import Playhead
from livetrack.viewer.qt.jobs import Jobs
from livetrack.viewer.soundtrack import Soundtrack

MOTION_FILES = "Motion (*.bvh *.mcap *.csv *.vrma *.glb *.gltf);;All files (*)"


class _Saving(NamedTuple):
    ending: str  # of the name that is offered
    file_kinds: str  # as a file dialog takes them
    save: Callable[[Editor, Path, Progress], list[str] | None]  # it may return what the file leaves out


# The dialog has already asked before it lets a file be replaced.
_SAVINGS = {
    "motion": _Saving(
        "-edited.bvh",
        "BVH (*.bvh);;glTF, with the face (*.glb);;VRM animation, with the face (*.vrma)",
        lambda editor, path, progress: editor.save(path, overwrite=True, progress=progress),
    ),
    "footplants": _Saving(
        "-plants.json", "Footplants (*.json)", lambda editor, path, _: editor.save_plants(path, overwrite=True)
    ),
    "layout": _Saving(
        "-layout.toml", "Tracker layout (*.toml)", lambda editor, path, _: editor.save_layout(path, overwrite=True)
    ),
}


def whose(editor: Editor, performer: str | None) -> str:
    """Return the words that name a file, or one of several performers in it."""
    return f"performer {performer} in {editor.path.name}" if performer else editor.path.name


class Bench(QObject):
    """The workbench that every part of the viewer is handed, so that none of them needs to know another."""

    changed = pyqtSignal()  # anything but the frame
    said = pyqtSignal(str)  # something for the status bar

    def __init__(self, window: QWidget, editor_options: Mapping[str, Any]) -> None:
        """Every file is opened by an Editor that is given `editor_options` as keyword arguments."""
        super().__init__(window)
        self.view3d = View3D()
        self.jobs = Jobs()
        self.editors: list[Editor] = []
        self.current = -1  # the index of the editor that is shown
        self.needs_drawing = True
        self.is_muted = False
        self.looks_closely = False  # at a hand
        self.omissions: dict[Editor, list[str]] = {}  # what the file that each last saved leaves out
        self._window = window
        self._editor_options = editor_options
        self._folder = Path.cwd()  # where the next file dialog opens
        self._playheads: dict[Editor, Playhead] = {}
        self._soundtracks: dict[Editor, Soundtrack] = {}
        self.jobs.changed.connect(self.changed)
        self.jobs.cancelled.connect(lambda: self.said.emit("Cancelled."))

    @property
    def editor(self) -> Editor:
        return self.editors[self.current]

    @property
    def has_performer(self) -> bool:
        """Whether a file is open, and there is no doubt whose motion the tools would act on."""
        return bool(self.editors) and self.editor.roster.chosen is not None

    @property
    def motion(self) -> Motion:
        """The chosen performer's motion, without the copy that `Editor.motion` makes."""
        return self.editor.state.clip.motion

    @property
    def playhead(self) -> Playhead:
        motion = self.editor.timeline.motion
        playhead = self._playheads.setdefault(self.editor, Playhead(len(motion), motion.frame_time_s))
        playhead.fit(len(motion))
        return playhead

    def open(self, path: Path, stay: bool = False, time_range: TimeRange = WHOLE) -> None:
        """Open a file in the background and then show it, or with `stay` go on showing the present one."""

        def adopt(editor: Editor) -> None:
            self.editors.append(editor)
            if editor.file.sound:
                self._soundtracks[editor] = Soundtrack(SoundPlayer(editor.file.sound), self.said.emit)
            if not stay:
                self.current = len(self.editors) - 1
            self._folder = path.absolute().parent
            self.said.emit(f"Opened {path.name}.")

        def work(progress: Progress) -> Editor:
            editor = Editor(path, progress=progress, **self._editor_options, **time_range.keywords())
            editor.warm_up()
            return editor

        self.jobs.run(f"Opening {path.name}", work, adopt)

    def show(self, index: int) -> None:
        if index >= 0:
            self.current = index
            self.changed.emit()

    def choose(self, performer: str | None) -> None:
        def choose() -> None:
            self.editor.performer = performer
            self.said.emit("")  # the hint depends on it

        self.edit(choose)

    def advance(self, elapsed_s: float) -> None:
        """Move the shown file's playhead on, with its sound if it has any."""
        heard = None if self.is_muted else self._soundtracks.get(self.editor)
        self.silence(but=heard)
        before = self.playhead.place
        if heard:
            heard.advance(self.playhead, self.editor.timeline, elapsed_s)
        else:
            self.playhead.advance(elapsed_s)
        lap_m = self.editor.roster.states[0].lap_m
        is_whole = self.playhead.last - self.playhead.first + 1 == self.playhead.frame_count
        if lap_m is not None and is_whole and self.playhead.place < before:
            self.view3d.shift_with_figure(-lap_m)

    def silence(self, but: Soundtrack | None = None) -> None:
        for soundtrack in self._soundtracks.values():
            if soundtrack is not but:
                soundtrack.stop()

    def seek(self, frame: float) -> None:
        if self.editors:
            self.playhead.seek(frame)

    def close(self, editor: Editor) -> None:
        shown = self.editor
        self.editors.remove(editor)
        self.silence(but=None if shown is editor else self._soundtracks.get(shown))
        self._playheads.pop(editor, None)
        self._soundtracks.pop(editor, None)
        self.omissions.pop(editor, None)
        self.current = min(self.current, len(self.editors) - 1) if shown is editor else self.editors.index(shown)
        self.changed.emit()

    def edit(self, action: Callable[[], object]) -> None:
        """Make an edit, unless a job is running. Whether or not it succeeds, the widgets then show the truth."""
        try:
            if self.jobs.is_busy:
                self.said.emit("Nothing can be changed until the work below is done, or cancelled.")
            else:
                self.said.emit("")  # what was said may no longer hold
                action()
        finally:
            self.changed.emit()

    def change_control(self, **changes: Any) -> None:
        """Change some fields of the shown editor's `control`, as one edit."""

        def change() -> None:
            self.editor.control = replace(self.editor.control, **changes)

        self.edit(change)

    def ask_to_open(self, title: str, kinds: str, then: Callable[[Path], object], several: bool = False) -> None:
        dialog = self._dialog(title, kinds, then)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFiles if several else QFileDialog.FileMode.ExistingFile)
        dialog.open()

    def ask_to_save(self, what: str, editor: Editor | None = None, then: Callable[[], object] | None = None) -> None:
        """Ask where to save the chosen performer's "motion", "footplants" or "layout", save it, and call `then`."""
        chosen = editor or self.editor
        saving = _SAVINGS[what]

        def saved(path: Path, omissions: list[str] | None) -> None:
            if omissions is not None:
                self.omissions[chosen] = omissions
            self.said.emit(f"Wrote {path}.")
            if then:
                then()

        def start(path: Path) -> None:
            self.jobs.run(f"Saving {path.name}", partial(saving.save, chosen, path), partial(saved, path))

        dialog = self._dialog(f"Save the {what} of {whose(chosen, chosen.performer)}", saving.file_kinds, start)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(saving.ending.partition(".")[2])
        dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(kind.rpartition(".")[2].rstrip(")")))
        dialog.selectFile("-".join(filter(None, (chosen.path.stem, chosen.performer))) + saving.ending)
        dialog.open()

    def _dialog(self, title: str, kinds: str, then: Callable[[Path], object]) -> QFileDialog:
        def accepted(names: list[str]) -> None:
            for name in names:
                self._folder = Path(name).parent
                then(Path(name))

        dialog = QFileDialog(self._window, title, str(self._folder), kinds)
        dialog.filesSelected.connect(accepted)
        dialog.finished.connect(dialog.deleteLater)
        return dialog
