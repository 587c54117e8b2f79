"""Each joint's pins, lock and weight."""

from dataclasses import replace

from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from livetrack.viewer.qt.bench import Bench

NAME, POSITION, ORIENTATION, LOCK, WEIGHT = range(5)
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
        self._bench, self._names = bench, tuple[str, ...]()
        self.setHeaderLabels(_HEADINGS)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setTextElideMode(Qt.TextElideMode.ElideLeft)
        self.setMinimumHeight(110)
        header, heading = self.header(), self.headerItem()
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
        if (names := editor.state.clip.motion.skeleton.names) != self._names:
            self._names = names
            self.clear()
        for at, name in enumerate(names):
            item = self.topLevelItem(at) or QTreeWidgetItem(self, [name])
            pin = editor.state.pins.get(name, (False, False))
            for place, is_on in zip((POSITION, ORIENTATION, LOCK), (*pin, name in editor.control.locked), strict=True):
                item.setCheckState(place, Qt.CheckState.Checked if is_on else Qt.CheckState.Unchecked)
            item.setText(WEIGHT, f"{editor.control.weights[name]:g}" if name in editor.control.weights else "")
        self.blockSignals(False)

    def _change(self, item: QTreeWidgetItem, place: int) -> None:
        editor, name = self._bench.editor, item.text(NAME)
        position, orientation, is_locked = (bool(item.checkState(at)) for at in (POSITION, ORIENTATION, LOCK))
        if place == LOCK:
            locked = {*editor.control.locked} - {name} | ({name} if is_locked else set())
            self._bench.edit(lambda: setattr(editor, "control", replace(editor.control, locked=locked)))
        else:
            self._bench.edit(lambda: editor.pin(name, position, orientation))
