"""Each device's role, health, battery and fit."""

import math
from collections.abc import Callable

from PyQt5.QtCore import Qt
from PyQt5.QtGui import QColor, QCursor
from PyQt5.QtWidgets import QAbstractItemView, QHeaderView, QMenu, QTreeWidget, QTreeWidgetItem

from livetrack.drawing.theme import BAD, DOUBTFUL, TEXT, health_colour
from livetrack.monitor.scene import Scene
from livetrack.tracking.frame import LOW_BATTERY
from livetrack.tracking.roles import ROLES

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
        self.can_assign, self._assign = False, assign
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
            chosen = scene.chosen_roles.get(serial, device.role) if scene else device.role
            role = chosen or "none" if chosen == device.role else f"→ {chosen}"  # from the next calibration on
            cells = (
                (serial, TEXT),
                (role + " ▾" * self.can_assign, TEXT if chosen == device.role else DOUBTFUL),
                (f"● {device.health}", health_colour(device.health)),
                (
                    "" if math.isnan(device.battery) else f"{device.battery:.0%}",
                    BAD if device.battery < LOW_BATTERY else TEXT,
                ),
                ("" if math.isnan(device.error_m) else f"{100 * device.error_m:.1f} cm", TEXT),
            )
            for place, (text, colour) in enumerate(cells):
                if item.text(place) != text:
                    item.setText(place, text)
                    item.setForeground(place, QColor(colour))

    def _offer_roles(self, serial: str) -> None:
        if self.can_assign:
            self.role_menu.clear()
            for role in ("auto", *ROLES):
                self.role_menu.addAction(role, lambda role=role: self._assign(serial, role))
            self.role_menu.popup(QCursor.pos())
