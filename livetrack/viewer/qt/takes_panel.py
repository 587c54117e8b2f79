"""The panel that lists a folder's takes."""

import html
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PyQt5.QtCore import Qt
from PyQt5.QtGui import QColor
from PyQt5.QtWidgets import (
    QDockWidget,
    QFileDialog,
    QHeaderView,
    QMainWindow,
    QSizePolicy,
    QTreeWidget,
    QTreeWidgetItem,
)

from livetrack.drawing import theme
from livetrack.drawing.widgets import button, column, holding, label, row
from livetrack.formats.file_names import USUAL_FOLDER
from livetrack.offline.takes.listing import list_takes
from livetrack.offline.takes.names import TAKE_SUFFIX
from livetrack.offline.takes.renaming import check_renaming, files_of
from livetrack.offline.takes.rows import COLUMNS, take_row
from livetrack.offline.takes.take import Take
from livetrack.viewer.qt.bench import Bench
from livetrack.viewer.qt.closing import when_saved_or_given_up
from livetrack.viewer.qt.export_dialog import ExportDialog
from livetrack.viewer.qt.take_form import STAR, TakeForm
from livetrack.viewer.qt.take_parts import TakeParts
from livetrack.viewer.takes import has_open

_HEIGHT_EMS = 13  # at first, in heights of the font
_NOTES = COLUMNS.index("notes")


def _ink(take: Take) -> QColor:
    if take.problems:
        return QColor(theme.DOUBTFUL)
    return QColor(theme.DIM if take.keep is False else theme.TEXT)


class TakesPanel(QDockWidget):
    """It lies along the top of the window, and is hidden until it is given a folder."""

    def __init__(self, window: QMainWindow, bench: Bench) -> None:
        super().__init__("Takes", window)
        self.folder: Path | None = None
        self.takes: list[Take] = []
        self._window = window
        self._bench = bench
        self.table = QTreeWidget()
        self.title = label()
        self.form = TakeForm(self._change, self._open, self._rename)
        self.parts = TakeParts(bench, self._change)
        self.choose_folder = button("Folder…", self._ask_for_folder, "List another folder's takes")
        self.reload = button("Refresh", self._reload, "Read the folder again, for what a run has added")
        self.export_dialog = ExportDialog(window, bench)
        self.export = button("Export…", self._ask_to_export, "Every kept segment, on the character that is shown")
        self._followed: Path | None = None  # the take that the window last showed
        self._lay_out()
        self.table.currentItemChanged.connect(self._show_chosen)
        self.table.itemActivated.connect(self._open)
        bench.changed.connect(self._enable)
        bench.changed.connect(self._follow_the_window)

    @property
    def chosen(self) -> Take | None:
        at = self.table.currentIndex().row()
        return self.takes[at] if 0 <= at < len(self.takes) else None

    def toggle(self) -> None:
        """Hide the panel, or show it with its last folder, the shown take's, or recordings/. Failing those, ask."""
        shown = self._shown_path()
        folder = self.folder or (shown.parent if shown else Path(USUAL_FOLDER))
        if self.isVisible():
            self.hide()
        elif folder.is_dir():
            self.show_folder(folder, shown)
        else:
            self._ask_for_folder()

    def show_folder(self, folder: Path, chosen: Path | None = None) -> None:
        """List a folder in the background, and choose the take with this path, or else the latest."""

        def adopt(takes: list[Take]) -> None:
            self.form.save_notes()
            self.folder = folder
            self.takes = takes
            self.title.setText(f"{folder.resolve().name}: {len(takes)} {'take' if len(takes) == 1 else 'takes'}")
            self.title.setToolTip(str(folder.resolve()))
            self.table.clear()
            self._fill()
            names = [take.path.name for take in takes]
            at = names.index(chosen.name) if chosen and chosen.name in names else len(takes) - 1
            self.table.setCurrentItem(self.table.topLevelItem(at))
            self._show_chosen()

        if self.isHidden():
            self.show()
            self._window.resizeDocks([self], [_HEIGHT_EMS * self.fontMetrics().height()], Qt.Orientation.Vertical)
        self._bench.jobs.run("Listing the takes", partial(list_takes, folder), adopt)

    def _shown_path(self) -> Path | None:
        path = self._bench.editor.path if self._bench.editors else None
        return path.with_suffix(TAKE_SUFFIX) if path and path.with_suffix(TAKE_SUFFIX).is_file() else None

    def _follow_the_window(self) -> None:
        """Choose the take that the window has begun to show, if it is listed."""
        editor = self._bench.editor if self._bench.editors else None
        path = editor.path if editor else None
        if path == self._followed:
            return
        self._followed = path
        for at, take in enumerate(self.takes):
            if editor and has_open(editor, take.path):
                self.form.save_notes()
                self.table.setCurrentItem(self.table.topLevelItem(at))

    def _ask_to_export(self) -> None:
        if self.folder:
            self.export_dialog.ask(self.folder)

    def _reload(self) -> None:
        if self.folder:
            self.show_folder(self.folder, self.chosen.path if self.chosen else None)

    def _ask_for_folder(self) -> None:
        dialog = QFileDialog(self._window, "A folder of takes", str(self.folder or Path.cwd()))
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        dialog.fileSelected.connect(lambda name: self.show_folder(Path(name)))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _fill(self) -> None:
        for at, take in enumerate(self.takes):
            item = self.table.topLevelItem(at) or QTreeWidgetItem(self.table)
            for place, text in enumerate(take_row(take, STAR).values()):
                item.setText(place, text)
                item.setForeground(place, _ink(take))
            item.setToolTip(_NOTES, f"<p>{html.escape(take.notes)}</p>" if take.notes else "")

    def _show_chosen(self) -> None:
        self.form.show_take(self.chosen)
        self.parts.show_take(self.chosen)
        self._enable()

    def _enable(self) -> None:
        is_idle = not self._bench.jobs.is_busy  # a job may be reading the take
        for part in (self.form, self.parts):
            part.setEnabled(is_idle and self.chosen is not None)
        self.parts.enable()
        self.export.setEnabled(is_idle and bool(self.takes))

    def _change(self, action: Callable[[Take], object]) -> None:
        """Do something to the chosen take. Whether or not it succeeds, the widgets then show the truth."""
        try:
            if take := self.chosen:
                action(take)
        finally:
            self._fill()
            self._show_chosen()

    def _open(self) -> None:
        bench = self._bench
        take = self.chosen
        if not take or bench.jobs.is_busy:
            return
        self.form.save_notes()
        bench.view3d.setFocus()
        for at, editor in enumerate(bench.editors):
            if has_open(editor, take.path):
                bench.show(at)
                return
        bench.open(take.path)

    def _rename(self, name: str) -> None:
        """Rename the chosen take. If it is open it is opened again, since its sound is read from its file."""
        bench = self._bench
        take = self.chosen
        if not take or name == take.name:
            return
        self.form.save_notes()
        check_renaming(take.path, name)
        files = files_of(take.path.parent, take.name)
        editors = [editor for editor in bench.editors if any(has_open(editor, path) for path in files)]

        def rename(_: Take) -> None:
            bench.silence()
            old = take.name
            take.rename(name)
            self.form.name.setModified(False)
            bench.said.emit(f"Renamed {old} to {take.name}.")
            for editor in editors:
                bench.close(editor)
                bench.open(editor.path.with_name(take.name + editor.path.name[len(old) :]))

        when_saved_or_given_up(self._window, bench, editors, partial(self._change, rename))

    def _lay_out(self) -> None:
        self.table.setHeaderLabels([name.capitalize() for name in COLUMNS])
        self.table.setRootIsDecorated(False)
        self.table.setAlternatingRowColors(True)
        self.table.setUniformRowHeights(True)
        header = self.table.header()
        assert header
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(_NOTES, QHeaderView.ResizeMode.Stretch)
        for name in ("keep", "rating"):  # beside the take's name, where a narrow window still shows them
            header.moveSection(header.visualIndex(COLUMNS.index(name)), 1)
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        for part in (self.form, self.parts):
            part.setFixedWidth(part.minimumSizeHint().width())
        bar = row(self.choose_folder, self.reload, self.title, self.export)
        bar.setStretchFactor(self.title, 1)
        self.setWidget(holding(row(column(bar, self.table, self.form.problems), self.form, self.parts), 6))
        self.setFeatures(QDockWidget.DockWidgetFeature.DockWidgetClosable)
        self._window.addDockWidget(Qt.DockWidgetArea.TopDockWidgetArea, self)
        self.hide()
        self._show_chosen()
