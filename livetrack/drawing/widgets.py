"""Short ways to make the widgets that both windows use."""

from collections.abc import Callable, Iterable
from typing import Any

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


def _leave_field() -> None:
    """That commits a number that is being typed, and gives the keys back to the window."""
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
    """`kind` is "heading" or "hint". Names come from files and the network, so the text is never read as HTML."""
    made = QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setWordWrap(kind == "hint")
    made.setProperty(kind or "plain", True)
    return made


def legend(*entries: tuple[str, str, str]) -> QLabel:
    """Each is a sign, its colour and its meaning."""
    return QLabel(" &nbsp; ".join(f'<font color="{colour}">{sign}</font> {text}' for sign, colour, text in entries))


class _Choice(QComboBox):
    def wheelEvent(self, event: QWheelEvent | None) -> None:
        if event:
            event.ignore()  # scrolling a panel must not change what the pointer passes over


def choice(items: Iterable[str], action: Action | None = None) -> QComboBox:
    """`action` is for the user's choices alone, not for those that code makes."""
    made = _Choice()
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.addItems(items)
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    made.setMinimumContentsLength(8)
    made.setMaxVisibleItems(24)
    if action:
        made.activated.connect(lambda: action())
    return made


class Number(QDoubleSpinBox):
    def __init__(
        self, value: float, lowest: float, highest: float, decimals: int, unit: str = "", action: Action | None = None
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
        """Without its action."""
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
        text, point = super().textFromValue(value), self.locale().decimalPoint()
        return text.rstrip("0").rstrip(point) if point in text else text


def _filled(layout: QHBoxLayout | QVBoxLayout, parts: Iterable[QWidget | QLayout | None]) -> None:
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)


def row(*parts: QWidget | QLayout | None) -> QHBoxLayout:
    """None is a gap that stretches."""
    _filled(layout := QHBoxLayout(), parts)
    return layout


def column(*parts: QWidget | QLayout | None) -> QVBoxLayout:
    _filled(layout := QVBoxLayout(), parts)
    return layout


def form(*rows: tuple[str, QWidget | QLayout]) -> QFormLayout:
    layout = QFormLayout()
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for text, field in rows:
        layout.addRow(name := label(text), field)
        name.setMinimumWidth(5 * name.fontMetrics().height())  # so that forms above one another line up
    return layout


def holding(layout: QLayout, margin: int = 0) -> QWidget:
    layout.setContentsMargins(margin, margin, margin, margin)
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def curve_pen(colour: str) -> QPen:
    """One pixel wide at any density."""
    screen = QApplication.primaryScreen()
    return pg.mkPen(colour, width=round(screen.devicePixelRatio()) if screen else 1)


def plain_plot(plot: pg.PlotItem, axis_width: int) -> pg.PlotItem:
    plot.hideButtons()
    plot.setMenuEnabled(False)
    plot.getAxis("left").setWidth(axis_width)
    plot.getAxis("left").enableAutoSIPrefix(False)
    plot.getAxis("left").setStyle(maxTickLevel=0)
    return plot
