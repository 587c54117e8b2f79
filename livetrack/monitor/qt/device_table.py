"""Each device's role, health, battery and fit."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from PyQt5.QtCore import Qt
from PyQt5.QtGui import QColor, QCursor
from PyQt5.QtWidgets import QAbstractItemView, QHeaderView, QMenu, QTreeWidget, QTreeWidgetItem

from livetrack.drawing.theme import BAD, DIM, DOUBTFUL, TEXT, health_colour
from livetrack.monitor.cast import Member
from livetrack.monitor.performer import SeenDevice, SeenPerformer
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


class _Row(NamedTuple):
    cells: list[tuple[str, str]]  # the text and the colour of each column
    serial: str = ""  # nothing in a heading
    chosen_role: str = ""


def _heading(text: str, colour: str) -> _Row:
    return _Row([(text, colour), *[("", colour)] * (len(_COLUMNS) - 1)])


class DeviceTable(QTreeWidget):
    def __init__(self, assign: Callable[..., None]) -> None:
        """`assign` is given a serial number, a role and, to give the device to a performer, their name."""
        super().__init__()
        self.can_assign = False
        self._assign = assign
        self._rows: list[_Row] = []
        self._names: list[str] = []  # of the performers, if there are several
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
        self.itemClicked.connect(lambda item: self._offer_roles(self._rows[self.indexOfTopLevelItem(item)]))

    def show_cast(self, cast: Sequence[Member], chosen: SeenPerformer | None) -> None:
        """Show the devices and sources of one run's performers, or of the chosen one, and those that are nobody's."""
        self._names = [member.performer.name for member in cast] if len(cast) > 1 else []
        rows = []
        if cast and (strays := self._rows_of(cast[0].scene.nobody)):
            rows += [_heading("Nobody's yet", DIM), *strays]
        for member in cast:
            if chosen in (None, member.performer):
                if self._names:
                    rows.append(_heading(f"■ Performer {member.label}", member.colour))
                rows += self._rows_of(member.performer)
        self._show_rows(rows)

    def _show_rows(self, rows: list[_Row]) -> None:
        while self.topLevelItemCount() > len(rows):
            self.takeTopLevelItem(len(rows))
        for at, (row, before) in enumerate(zip(rows, [*self._rows, *[None] * len(rows)], strict=False)):
            if row != before:
                item = self.topLevelItem(at) or QTreeWidgetItem(self)
                item.setFirstColumnSpanned(not row.cells[1][0])
                for place, (text, colour) in enumerate(row.cells):
                    item.setText(place, text)
                    item.setForeground(place, QColor(colour))
        self._rows = rows

    def _rows_of(self, wearer: SeenPerformer) -> list[_Row]:
        rows = []
        for serial, device in wearer.devices.items():
            cells = self._cells(serial, device, wearer.chosen_roles.get(serial, device.role))
            rows.append(_Row(cells, serial, wearer.chosen_roles.get(serial, "auto")))
        for source, is_shown in wearer.details.sources().items():
            health = "ok" if is_shown else "silent"
            cells = [(source, TEXT), ("source", DIM), (f"● {health}", health_colour(health)), ("", DIM), ("", DIM)]
            rows.append(_Row(cells))
        return rows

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

    def _offer_roles(self, row: _Row) -> None:
        if self.can_assign and row.serial:
            self.role_menu.clear()
            for name in self._names:
                title = f"Give to performer {name}".replace("&", "&&")
                self.role_menu.addAction(title, partial(self._assign, row.serial, row.chosen_role, name))
            self.role_menu.addSeparator()
            for role in ("auto", *ROLES):
                self.role_menu.addAction(role, partial(self._assign, row.serial, role))
            self.role_menu.popup(QCursor.pos())
