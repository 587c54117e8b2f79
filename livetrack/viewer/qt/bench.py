"""What the viewer's parts share: the open motions, the playhead, and the way to edit and to ask."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from PyQt5.QtCore import QObject, pyqtSignal
from PyQt5.QtWidgets import QFileDialog, QWidget

from livetrack.drawing.stage import Stage
from livetrack.progress import Progress
from livetrack.viewer.editor import Editor
from livetrack.viewer.playhead import Playhead
from livetrack.viewer.qt.jobs import Jobs

MOTION_FILES = "Motion (*.bvh *.mcap *.csv);;All files (*)"
_SAVED: dict[str, tuple[str, str, Callable[[Editor, Path, bool, Progress], None]]] = {
    "motion": ("-edited.bvh", "BVH (*.bvh)", Editor.save),
    "footplants": (
        "-plants.json",
        "Footplants (*.json)",
        lambda editor, path, overwrite, _: editor.save_plants(path, overwrite),
    ),
    "layout": (
        "-layout.toml",
        "Tracker layout (*.toml)",
        lambda editor, path, overwrite, _: editor.save_layout(path, overwrite),
    ),
}


class Bench(QObject):
    changed = pyqtSignal()  # anything but the frame
    said = pyqtSignal(str)

    def __init__(self, window: QWidget, opening: Mapping[str, Any]) -> None:
        """`opening` holds the Editor's arguments for every file."""
        super().__init__(window)
        self.stage, self.jobs, self.editors = Stage(), Jobs(), list[Editor]()
        self.current, self.needs_drawing = -1, True
        self._window, self._opening, self._folder = window, opening, Path.cwd()
        self._playheads: dict[Editor, Playhead] = {}
        self.jobs.changed.connect(self.changed)
        self.jobs.cancelled.connect(lambda: self.said.emit("Cancelled."))

    @property
    def editor(self) -> Editor:
        return self.editors[self.current]

    @property
    def playhead(self) -> Playhead:
        motion = self.editor.state.clip.motion
        playhead = self._playheads.setdefault(self.editor, Playhead(len(motion), motion.frame_time_s))
        playhead.fit(len(motion))
        return playhead

    def open(self, path: Path, stay: bool = False) -> None:
        """With `stay`, the motion that is shown remains so."""

        def adopt(editor: Editor) -> None:
            self.editors.append(editor)
            self.current, self._folder = self.current if stay else len(self.editors) - 1, path.absolute().parent
            self.said.emit(f"Opened {path.name}.")

        def work(progress: Progress) -> Editor:
            editor = Editor(path, progress=progress, **self._opening)
            editor.warm_up()
            return editor

        self.jobs.run(f"Opening {path.name}", work, adopt)

    def show(self, index: int) -> None:
        if index >= 0:
            self.current = index
            self.changed.emit()

    def seek(self, frame: float) -> None:
        if self.editors:
            self.playhead.seek(frame)

    def close(self, editor: Editor) -> None:
        shown = self.editor
        self.editors.remove(editor)
        self._playheads.pop(editor, None)
        self.current = min(self.current, len(self.editors) - 1) if shown is editor else self.editors.index(shown)
        self.changed.emit()

    def edit(self, action: Callable[[], object]) -> None:
        """Whether or not it succeeds, the widgets then show the truth."""
        try:
            if self.jobs.is_busy:
                self.said.emit("Nothing can be changed until the work below is done, or cancelled.")
            else:
                self.said.emit("")  # what was said may no longer hold
                action()
        finally:
            self.changed.emit()

    def ask_to_open(self, title: str, kinds: str, then: Callable[[Path], object], several: bool = False) -> None:
        dialog = self._dialog(title, kinds, then)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFiles if several else QFileDialog.FileMode.ExistingFile)
        dialog.open()

    def ask_to_save(self, what: str, editor: Editor | None = None, then: Callable[[], object] | None = None) -> None:
        """`what` is one of an editor's `unsaved`. The dialog asks before it lets a file be replaced."""
        chosen, (ending, kinds, save) = editor or self.editor, _SAVED[what]

        def saved(path: Path) -> None:
            self.said.emit(f"Wrote {path}.")
            if then:
                then()

        def start(path: Path) -> None:
            self.jobs.run(f"Saving {path.name}", partial(save, chosen, path, True), lambda _: saved(path))

        dialog = self._dialog(f"Save the {what} of {chosen.path.name}", kinds, start)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(ending.partition(".")[2])
        dialog.selectFile(chosen.path.stem + ending)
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
