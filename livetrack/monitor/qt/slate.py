"""The slate: the take's name and the running timecode, for a camera to film."""

import time
from collections.abc import Callable

from PyQt5.QtCore import QRectF, Qt, QTimer
from PyQt5.QtGui import QColor, QFont, QFontMetricsF, QHideEvent, QMouseEvent, QPainter, QPaintEvent, QShowEvent
from PyQt5.QtWidgets import QWidget

from livetrack.drawing.theme import DIM
from livetrack.drawing.widgets import Action
from livetrack.monitor.qt.banner import COLOURS, fitted_font
from livetrack.monitor.slate import SlateText

_LOOK_MS = 2  # between looks at the clock, so that a frame's label goes up as that frame begins
_WAY_BACK = "Esc or a click goes back"
_CENTRED = int(Qt.AlignmentFlag.AlignCenter)
_MARK_WIDTH = 0.45  # of a colon's place, in digits
_DIGITS = 8
_MARKS = 3
_DIGITS_SHARE = 0.96  # of the width
# Where each band begins and ends, as shares of the height.
_STATE_BAND = (0.0, 0.14)
_NAME_BAND = (0.16, 0.44)
_TIMECODE_BAND = (0.44, 0.88)
_FOOT_BAND = (0.9, 0.98)


class Slate(QWidget):
    def __init__(self, text_at: Callable[[float], SlateText], leave: Action) -> None:
        """`text_at` is given a time of `perf_counter`."""
        super().__init__()
        self.drawn: SlateText | None = None
        self._text_at = text_at
        self._leave = leave
        self._timer = QTimer(self)
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._look)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def showEvent(self, _: QShowEvent | None) -> None:
        self._timer.start(_LOOK_MS)

    def hideEvent(self, _: QHideEvent | None) -> None:
        self._timer.stop()

    def mouseReleaseEvent(self, _: QMouseEvent | None) -> None:
        self._leave()

    def paintEvent(self, _: QPaintEvent | None) -> None:
        self.drawn = text = self._text_at(time.perf_counter())
        behind, ink = COLOURS[text.state.level]
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), Qt.GlobalColor.black)
            painter.fillRect(self._band(_STATE_BAND), QColor(behind))
            self._write(painter, _STATE_BAND, text.state.text, ink)
            self._write(painter, _NAME_BAND, text.take, "white")
            self._write(painter, _FOOT_BAND, "  ·  ".join(filter(None, [text.foot, _WAY_BACK])), DIM)
            self._write_timecode(painter, text.timecode)

    def _look(self) -> None:
        if self._text_at(time.perf_counter()) != self.drawn:
            self.update()

    def _band(self, shares: tuple[float, float]) -> QRectF:
        top, bottom = shares
        return QRectF(0.0, top * self.height(), self.width(), (bottom - top) * self.height())

    def _write(self, painter: QPainter, band: tuple[float, float], text: str, colour: str) -> None:
        room = self._band(band).toRect().adjusted(14, 0, -14, 0)
        painter.setFont(fitted_font(self.font().family(), text, room.width(), room.height()))
        painter.setPen(QColor(colour))
        painter.drawText(room, _CENTRED | int(Qt.TextFlag.TextWordWrap), text)

    def _write_timecode(self, painter: QPainter, label: str) -> None:
        """Give each digit a place of the same width, so that none moves, whatever the font."""
        band = self._band(_TIMECODE_BAND)
        font = QFont(self.font().family(), weight=QFont.Weight.Bold)
        font.setPixelSize(100)
        digit_ems = max(map(QFontMetricsF(font).horizontalAdvance, "0123456789")) / 100.0
        digits_across = _DIGITS + _MARKS * _MARK_WIDTH
        digit_width = min(_DIGITS_SHARE * band.width() / digits_across, digit_ems * band.height())
        font.setPixelSize(max(int(digit_width / digit_ems), 1))
        painter.setFont(font)
        painter.setPen(Qt.GlobalColor.white)
        x = (band.width() - digits_across * digit_width) / 2.0
        for character in label:
            width = digit_width * (_MARK_WIDTH if character in ":;" else 1.0)
            place = QRectF(x, band.top(), width, band.height())
            painter.drawText(place, _CENTRED | int(Qt.TextFlag.TextDontClip), character)
            x += width
