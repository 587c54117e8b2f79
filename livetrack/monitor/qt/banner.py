"""Text as large as its place allows."""

from PyQt5.QtCore import Qt
from PyQt5.QtGui import QColor, QFontMetrics, QPainter, QPaintEvent
from PyQt5.QtWidgets import QWidget

from livetrack.drawing.theme import BACKGROUND, DIM, DOUBTFUL, FIELD, GOOD
from livetrack.monitor.headlines import Headline, Level

_COLOURS: dict[Level, tuple[str, str]] = {
    "quiet": (FIELD, DIM),
    "well": (FIELD, GOOD),
    "prompt": (DOUBTFUL, BACKGROUND),
    "recording": ("#c81e2b", "white"),
    "alarm": ("#8f0fb8", "white"),  # not red, which from across the room means that all is well and recording
}
_FLAGS = int(Qt.AlignmentFlag.AlignCenter) | int(Qt.TextFlag.TextWordWrap)
_SMALLEST_PIXELS = 14


class BigText(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.headline = Headline("", "quiet")

    def show_headline(self, headline: Headline) -> None:
        if headline != self.headline:
            self.headline = headline
            self.update()

    def paintEvent(self, _: QPaintEvent | None) -> None:
        painter, font, (behind, ink) = QPainter(self), self.font(), _COLOURS[self.headline.level]
        room, text = self.rect().adjusted(14, 2, -14, -2), self.headline.text
        font.setBold(True)
        largest = int(room.height() * (0.4 if self.headline.level == "quiet" else 0.72))
        for pixels in range(largest, _SMALLEST_PIXELS, -2):
            font.setPixelSize(pixels)
            if room.contains(QFontMetrics(font).boundingRect(room, _FLAGS, text)):
                break
        painter.fillRect(self.rect(), QColor(behind))
        painter.setFont(font)
        painter.setPen(QColor(ink))
        painter.drawText(room, _FLAGS, text)
