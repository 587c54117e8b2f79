"""Asking how to export a folder's kept segments, and saying what came of it."""

from functools import partial
from pathlib import Path

from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QCheckBox, QDialog, QFileDialog, QLineEdit, QMessageBox, QWidget

from livetrack.drawing.widgets import button, choice, column, form, label, row
from livetrack.offline.batch.export import ExportReport
from livetrack.offline.batch.public import export_takes
from livetrack.viewer.qt.bench import Bench
from livetrack.viewer.qt.costumes import Costume

_FORMATS = ("fbx", "glb", "vrma", "bvh")
_USUAL_OUTPUT = "export"  # in the folder of takes
_FROM_THE_TAKES = (
    "The takes are solved again. Drags, footplants, trims and loops made in this window are not included: "
    "Ctrl+S saves those."
)
_MOST_FAILURES_SHOWN = 5
_WIDTH_EMS = 30  # in heights of the font


class ExportDialog(QDialog):
    """It keeps its choices, so that the next export finds the last one's files up to date."""

    def __init__(self, window: QWidget, bench: Bench) -> None:
        super().__init__(window)
        self._window = window
        self._bench = bench
        self._folder: Path | None = None
        self.setWindowTitle("Export the kept segments")
        self.character = label()
        self.format = choice(_FORMATS)
        self.output = QLineEdit()
        self.refine = QCheckBox("Refine: fit the body, fill gaps, smooth, and plant the feet")
        self.recentre = QCheckBox("Start each at the origin, facing +Z")
        self.treadmill = QCheckBox("Take out the steady travel and turn")
        self.overwrite = QCheckBox("Replace files that no export wrote, or that were changed since")
        browse = button("Choose…", self._ask_for_output)
        self.export = button("Export", self._export, main=True)
        self.export.setDefault(True)
        fields = form(("Character", self.character), ("Format", self.format), ("To", row(self.output, browse)))
        buttons = row(None, button("Cancel", self.reject), self.export)
        self.source = label(_FROM_THE_TAKES, "hint")
        ticks = (self.refine, self.recentre, self.treadmill, self.overwrite)
        self.setLayout(column(self.source, fields, *ticks, buttons))
        self.setMinimumWidth(_WIDTH_EMS * self.fontMetrics().height())

    def ask(self, folder: Path) -> None:
        if folder != self._folder:
            self._folder = folder
            self.output.setText(str(folder.absolute() / _USUAL_OUTPUT))
        costume = self._costume
        self.character.setText(
            f"{costume.name}, for every performer" if costume else "none; Ctrl+K in the viewer chooses one"
        )
        self.overwrite.setChecked(False)
        self.open()

    @property
    def _costume(self) -> Costume | None:
        return next(iter(self._bench.costumes), None)

    def _ask_for_output(self) -> None:
        dialog = QFileDialog(self, "The folder to export to", str(self._folder))
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        dialog.fileSelected.connect(self.output.setText)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _export(self) -> None:
        assert self._folder
        self.accept()
        output = self._folder / Path(self.output.text().strip() or _USUAL_OUTPUT).expanduser()
        export = partial(
            export_takes,
            self._folder,
            output,
            format=self.format.currentText(),
            refine=self.refine.isChecked(),
            recentre=self.recentre.isChecked(),
            treadmill=self.treadmill.isChecked(),
            overwrite=self.overwrite.isChecked(),
        )
        if costume := self._costume:
            export = partial(
                export,
                avatar=costume.avatar.path,
                avatar_mapping=self._bench.avatar_mappings.get(costume.avatar.path),
                root_motion=costume.has_root_motion,
            )
        self._bench.jobs.run(
            "Exporting", lambda progress: export(progress=progress), partial(self._show_report, output)
        )

    def _show_report(self, output: Path, report: ExportReport) -> None:
        icon = QMessageBox.Icon.Warning if report.failures else QMessageBox.Icon.Information
        text = "\n\n".join([f"{output}\n{report}", *report.failures[:_MOST_FAILURES_SHOWN]])
        box = QMessageBox(icon, "livetrack", text, QMessageBox.StandardButton.Ok, self._window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setDetailedText("\n".join([*report.failures, *map(str, report.written), *report.notices]))
        box.finished.connect(box.deleteLater)
        box.open()
