"""Each device's role, health, battery and fit."""

import math
from collections.abc import Callable

from PyQt5.QtCore import Qt
from PyQt5.QtGui import QColor, QCursor
from PyQt5.QtWidgets import QAbstractItemView, QHeaderView, QMenu, QTreeWidget, QTreeWidgetItem

from livetrack.drawing.theme import BAD, DOUBTFUL, TEXT, health_colour
from livetrack.monitor.scene import Scene, SeenDevice
from livetrack.tracking.frame import LOW_BATTERY
from livetrack.tracking.roles import ROLES

# Each heading, with a text as wide as its column should be.
_COLUMNS = {
    "Device": "LHR-00000",
    "Role": "right_shoulder ▾",
    "Health": "● out of ran",
    "Battery": "Battery",
    "Fit": "00.0 cm",
}


class DeviceTable(QTreeWidget):
    def __init__(self, assign: Callable[[str, str], None]) -> None:
        super().__init__()
        self.can_assign = False
        self._assign = assign
        self.setHeaderLabels(_COLUMNS)
        self.setRootIsDecorated(False)
        self.setAlternatingRowColors(True)
        self.setUniformRowHeights(True)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFrameShape(QTreeWidget.Shape.NoFrame)
        self.setToolTip("Click a device to give it a role")
        header = self.header()
        assert header
        header.setStretchLastSection(False)
        for at, widest in enumerate(_COLUMNS.values()):
            header.resizeSection(at, self.fontMetrics().horizontalAdvance(widest) + 8)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.role_menu = QMenu(self)
        self.itemClicked.connect(lambda item: self._offer_roles(item.text(0)))

    def show_scene(self, scene: Scene | None) -> None:
        devices = scene.devices if scene else {}
        while self.topLevelItemCount() > len(devices):
            self.takeTopLevelItem(len(devices))
        for at, (serial, device) in enumerate(devices.items()):
            item = self.topLevelItem(at) or QTreeWidgetItem(self)
            chosen_role = scene.chosen_roles.get(serial, device.role) if scene else device.role
            for place, (text, colour) in enumerate(self._cells(serial, device, chosen_role)):
                if item.text(place) != text:
                    item.setText(place, text)
                    item.setForeground(place, QColor(colour))

    def _cells(self, serial: str, device: SeenDevice, chosen_role: str) -> list[tuple[str, str]]:
        """Return the text and the colour of each column in a device's row."""
        is_pending = chosen_role != device.role  # it holds from the next calibration on
        role = f"→ {chosen_role}" if is_pending else device.role or "none"
        if self.can_assign:
            role += " ▾"
        battery = "" if math.isnan(device.battery) else f"{device.battery:.0%}"
        fit = "" if math.isnan(device.error_m) else f"{100 * device.error_m:.1f} cm"
        return [
            (serial, TEXT),
            (role, DOUBTFUL if is_pending else TEXT),
            (f"● {device.health}", health_colour(device.health)),
            (battery, BAD if device.battery < LOW_BATTERY else TEXT),
            (fit, TEXT),
        ]

    def _offer_roles(self, serial: str) -> None:
        if self.can_assign:
            self.role_menu.clear()
            for role in ("auto", *ROLES):
                self.role_menu.addAction(role, lambda role=role: self._assign(serial, role))
            self.role_menu.popup(QCursor.pos())
