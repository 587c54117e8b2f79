"""Each joint's pins, lock and weight."""

from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from livetrack.drawing.widgets import check_state
from livetrack.viewer.qt.bench import Bench

NAME, POSITION, ORIENTATION, LOCK, WEIGHT = range(5)  # the columns
# Each heading, with its tooltip.
_HEADINGS = {
    "Joint": "",
    "Pin": "Hold its position in the world",
    "Aim": "Hold its orientation in the world",
    "Lock": "Do not turn it against its parent",
    "Weight": "How readily it turns",
}


class JointTable(QTreeWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self._names: tuple[str, ...] = ()
        self.setHeaderLabels(_HEADINGS)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setTextElideMode(Qt.TextElideMode.ElideLeft)
        self.setMinimumHeight(110)
        header = self.header()
        heading = self.headerItem()
        assert header and heading
        header.setStretchLastSection(False)
        for at, (text, tip) in enumerate(_HEADINGS.items()):
            heading.setToolTip(at, tip)
            header.resizeSection(at, self.fontMetrics().horizontalAdvance(text) + 10)
        header.setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        # Queued, since the edit refreshes the very item that is being changed.
        self.itemChanged.connect(self._change, Qt.ConnectionType.QueuedConnection)  # type: ignore[call-arg]

    @property
    def joint(self) -> str | None:
        item = self.currentItem()
        return item.text(NAME) if item else None

    def select(self, joint: str) -> None:
        self.setCurrentItem(self.topLevelItem(self._names.index(joint)))

    def refresh(self) -> None:
        editor = self._bench.editor
        self.blockSignals(True)
        names = self._bench.motion.skeleton.names
        if names != self._names:
            self._names = names
            self.clear()
        for at, name in enumerate(names):
            item = self.topLevelItem(at) or QTreeWidgetItem(self, [name])
            pin = editor.state.pins.get(name)
            item.setCheckState(POSITION, check_state(bool(pin and pin.position)))
            item.setCheckState(ORIENTATION, check_state(bool(pin and pin.orientation)))
            item.setCheckState(LOCK, check_state(name in editor.control.locked))
            item.setText(WEIGHT, f"{editor.control.weights[name]:g}" if name in editor.control.weights else "")
        self.blockSignals(False)

    def _change(self, item: QTreeWidgetItem, place: int) -> None:
        editor = self._bench.editor
        name = item.text(NAME)
        if place == LOCK:
            locked = set(editor.control.locked) - {name}
            if item.checkState(LOCK):
                locked.add(name)
            self._bench.change_control(locked=locked)
        else:
            holds_position = bool(item.checkState(POSITION))
            holds_orientation = bool(item.checkState(ORIENTATION))
            self._bench.edit(lambda: editor.pin(name, holds_position, holds_orientation))
