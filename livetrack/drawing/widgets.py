"""Short ways to make the widgets that both windows use."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import pyqtgraph as pg
from PyQt5.QtCore import Qt
from PyQt5.QtGui import QKeyEvent, QPen, QWheelEvent
from PyQt5.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

Action = Callable[[], Any]
Layout = TypeVar("Layout", bound=QLayout)


def _leave_field() -> None:
    """Take the focus from a field, which commits what is being typed and gives the keys back to the window."""
    if isinstance(focused := QApplication.focusWidget(), QAbstractSpinBox | QLineEdit | QComboBox):
        focused.clearFocus()


def button(text: str, action: Action, tip: str = "", checkable: bool = False, main: bool = False) -> QPushButton:
    made = QPushButton(text)
    made.setToolTip(tip)
    made.setCheckable(checkable)
    made.setProperty("main", main)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.pressed.connect(_leave_field)
    made.clicked.connect(lambda: action())
    return made


def label(text: str = "", kind: str = "") -> QLabel:
    """Return a plain label, a "heading" or a "hint". Names come from files and the network, so it is never HTML."""
    made = QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setWordWrap(kind == "hint")
    made.setProperty(kind or "plain", True)
    return made


def legend(*entries: tuple[str, str, str]) -> QLabel:
    """Return a label that explains some signs, each given with its colour and its meaning."""
    return QLabel(" &nbsp; ".join(f'<font color="{colour}">{sign}</font> {text}' for sign, colour, text in entries))


class _Choice(QComboBox):
    def wheelEvent(self, event: QWheelEvent | None) -> None:
        if event:
            event.ignore()  # scrolling a panel must not change what the pointer passes over


def choice(items: Iterable[str], action: Action | None = None) -> QComboBox:
    """Return a drop-down list. `action` is called for the user's choices alone, not for those that code makes."""
    made = _Choice()
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.addItems(items)
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    made.setMinimumContentsLength(8)
    made.setMaxVisibleItems(24)
    if action:
        made.activated.connect(lambda: action())
    return made


def offer(box: QComboBox, items: list[str]) -> None:
    """Give a drop-down list these items, and keep its choice if that is among them."""
    if items != [box.itemText(at) for at in range(box.count())]:
        chosen = box.currentText()
        box.clear()
        box.addItems(items)
        box.setCurrentText(chosen)


def check_state(is_ticked: bool) -> Qt.CheckState:
    return Qt.CheckState.Checked if is_ticked else Qt.CheckState.Unchecked


class Number(QDoubleSpinBox):
    """A field for a number, which calls `action` when a new value is committed."""

    def __init__(
        self,
        value: float,
        lowest: float,
        highest: float,
        *,
        decimals: int,
        unit: str = "",
        action: Action | None = None,
    ) -> None:
        super().__init__()
        self.setDecimals(decimals)
        self.setRange(lowest, highest)
        self.setValue(value)
        self.setSuffix(f" {unit}" if unit else "")
        self.setKeyboardTracking(False)
        self.setMinimumWidth(56)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        if decimals:
            self.setStepType(QAbstractSpinBox.StepType.AdaptiveDecimalStepType)
        if action:
            self.valueChanged.connect(lambda: action())

    def show_value(self, value: float) -> None:
        """Set the value without calling the field's action."""
        self.blockSignals(True)
        self.setValue(value)
        self.blockSignals(False)

    def value(self) -> float:
        return round(super().value(), self.decimals())

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        elif event:
            event.ignore()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        super().keyPressEvent(event)
        if event and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.clearFocus()

    def textFromValue(self, value: float) -> str:
        text = super().textFromValue(value)
        point = self.locale().decimalPoint()
        return text.rstrip("0").rstrip(point) if point in text else text


def _fill(layout: QHBoxLayout | QVBoxLayout, parts: Iterable[QWidget | QLayout | None]) -> None:
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)


def row(*parts: QWidget | QLayout | None) -> QHBoxLayout:
    """Lay the parts out from left to right. None is a gap that stretches."""
    layout = QHBoxLayout()
    _fill(layout, parts)
    return layout


def column(*parts: QWidget | QLayout | None) -> QVBoxLayout:
    """Lay the parts out from top to bottom. None is a gap that stretches."""
    layout = QVBoxLayout()
    _fill(layout, parts)
    return layout


def form(*rows: tuple[str, QWidget | QLayout]) -> QFormLayout:
    layout = QFormLayout()
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for text, field in rows:
        name = label(text)
        layout.addRow(name, field)
        name.setMinimumWidth(5 * name.fontMetrics().height())  # so that forms above one another line up
    return layout


def without_margins(layout: Layout) -> Layout:
    layout.setContentsMargins(0, 0, 0, 0)
    return layout


def holding(layout: QLayout, margin: int = 0) -> QWidget:
    """Return a widget that holds a layout, so that it can be hidden or sized as one."""
    layout.setContentsMargins(margin, margin, margin, margin)
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def curve_pen(colour: str) -> QPen:
    """Return a pen that looks one pixel wide at any density."""
    screen = QApplication.primaryScreen()
    return pg.mkPen(colour, width=round(screen.devicePixelRatio()) if screen else 1)


def plain_plot(plot: pg.PlotItem, axis_width: int) -> pg.PlotItem:
    """Strip a plot of its buttons, menu and minor ticks, and return it."""
    plot.hideButtons()
    plot.setMenuEnabled(False)
    plot.getAxis("left").setWidth(axis_width)
    plot.getAxis("left").enableAutoSIPrefix(False)
    plot.getAxis("left").setStyle(maxTickLevel=0)
    return plot
