"""The segments and markers of the chosen take, and the buttons that make and remove them."""

from collections.abc import Callable
from functools import partial

from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from livetrack.drawing.widgets import button, check_state, column, row, without_margins
from livetrack.formats.documents.edits_toml import Segment
from livetrack.offline.takes import changes
from livetrack.offline.takes.facts import read_facts
from livetrack.offline.takes.rows import end_of
from livetrack.offline.takes.take import Take, added_markers, change_take
from livetrack.viewer.editor import Editor
from livetrack.viewer.qt.bench import Bench
from livetrack.viewer.takes import frames_of, has_open, show_markers, take_time_s

NAME, START, END, KEEP = range(4)  # the columns
Change = Callable[[Callable[[Take], object]], None]  # does something to the chosen take, and shows the result
_Part = Segment | tuple[float, str]  # the second is a marker


class TakeParts(QWidget):
    def __init__(self, bench: Bench, change: Change) -> None:
        super().__init__()
        self._bench = bench
        self._change = change
        self._take: Take | None = None
        self._parts: list[_Part] = []
        self.table = QTreeWidget()
        self.table.setHeaderLabels(["Segment", "Start", "End", "Keep"])
        self.table.setRootIsDecorated(False)
        self.table.setToolTip("Click one to go there. Double-click a segment's name to change it")
        self.table.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        header = self.table.header()
        assert header
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        self.name = QLineEdit()
        self.name.setPlaceholderText("Name of a new one")
        self.cut_range = button("Cut In to Out", partial(change, self._cut_range), "Open the take, then press I and O")
        self.mark = button("Mark", partial(change, self._mark), "Open the take, to add a marker at the playhead")
        self.cut_at_markers = button(
            "Cut at markers", partial(change, Take.cut_at_markers), "A segment from each marker to the next"
        )
        self.remove = button("Remove", partial(change, self._remove), "The chosen segment or added marker")
        layout = column(self.table, row(self.name, self.cut_range), row(self.cut_at_markers, self.mark, self.remove))
        self.setLayout(without_margins(layout))
        self.name.returnPressed.connect(self.cut_range.click)
        self.table.itemClicked.connect(self._go_to_chosen)
        self.table.itemDoubleClicked.connect(lambda item, _: self._edit_name(item))
        self.table.currentItemChanged.connect(self.enable)
        self.table.itemChanged.connect(self._save_item)

    def show_take(self, take: Take | None) -> None:
        self._take = take
        self._parts = [*take.segments, *take.markers] if take else []
        self.table.blockSignals(True)
        while self.table.topLevelItemCount() > len(self._parts):
            self.table.takeTopLevelItem(len(self._parts))
        for at, part in enumerate(self._parts):
            self._fill(self.table.topLevelItem(at) or QTreeWidgetItem(self.table), part)
        self.table.blockSignals(False)
        self.enable()

    def enable(self) -> None:
        take = self._take
        for each in (self.cut_range, self.mark):
            each.setEnabled(self._editor is not None)
        self.cut_at_markers.setEnabled(bool(take and take.markers))
        self.remove.setEnabled(isinstance(self._chosen, Segment) or bool(take and self._chosen in added_markers(take)))

    @property
    def _editor(self) -> Editor | None:
        """The editor that is shown, if it has this take open."""
        bench = self._bench
        return bench.editor if bench.editors and self._take and has_open(bench.editor, self._take.path) else None

    @property
    def _chosen(self) -> _Part | None:
        at = self.table.currentIndex().row()
        return self._parts[at] if 0 <= at < len(self._parts) else None

    def _fill(self, item: QTreeWidgetItem, part: _Part) -> None:
        assert self._take
        if isinstance(part, Segment):
            end_s = end_of(part, self._take)
            texts = (part.name, f"{part.start_s:.2f}", "" if end_s is None else f"{end_s:.2f}")
        else:
            texts = (f"▼ {part[1] or 'marker'}", f"{part[0]:.2f}", "")
        for place, text in enumerate(texts):
            item.setText(place, text)
        item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        item.setData(
            KEEP, Qt.ItemDataRole.CheckStateRole, check_state(part.keep) if isinstance(part, Segment) else None
        )

    def _edit_name(self, item: QTreeWidgetItem) -> None:
        if isinstance(self._chosen, Segment):
            self.table.editItem(item, NAME)

    def _save_item(self, item: QTreeWidgetItem, place: int) -> None:
        segment = self._parts[self.table.indexOfTopLevelItem(item)]
        assert isinstance(segment, Segment)
        if place == KEEP:
            edit = partial(changes.with_segment_kept, name=segment.name, keep=bool(item.checkState(KEEP)))
        else:
            edit = partial(changes.with_segment_renamed, name=segment.name, new_name=item.text(NAME).strip())
        self._change(lambda take: change_take(take, edit))

    def _go_to_chosen(self) -> None:
        """Make a segment the range that plays, or put the playhead on a marker."""
        editor = self._editor
        part = self._chosen
        if not (editor and part):
            return
        first, last = frames_of(editor, part if isinstance(part, Segment) else Segment("", part[0]))
        if isinstance(part, Segment):
            self._bench.playhead.select(first, last)
        self._bench.seek(first)
        self._bench.changed.emit()

    def _time_s(self, take: Take, frame: int) -> float:
        length_s = read_facts(take.path).length_s()
        return min(take_time_s(self._bench.editor, frame), length_s)  # the last frame may lie just past the end

    def _cut_range(self, take: Take) -> None:
        playhead = self._bench.playhead
        name = self.name.text().strip() or changes.free_name("", take.segments)
        take.cut(name, self._time_s(take, playhead.first), self._time_s(take, playhead.last))
        self.name.clear()
        self.name.clearFocus()

    def _mark(self, take: Take) -> None:
        take.add_marker(self._time_s(take, self._bench.playhead.frame), self.name.text().strip())
        self.name.clear()
        self._show_markers(take)

    def _remove(self, take: Take) -> None:
        part = self._chosen
        if isinstance(part, Segment):
            take.remove_segment(part.name)
        elif part:
            change_take(take, partial(changes.without_these_markers, markers=[part]))
            self._show_markers(take)

    def _show_markers(self, take: Take) -> None:
        for editor in self._bench.editors:
            if has_open(editor, take.path) and not show_markers(editor, take.markers):
                self._bench.said.emit(
                    "The markers are saved. This edited motion has the old ones until it is reopened."
                )
        self._bench.changed.emit()
