"""Text as large as its place allows."""

from PyQt5.QtCore import QRect, Qt
from PyQt5.QtGui import QColor, QFont, QFontMetrics, QPainter, QPaintEvent
from PyQt5.QtWidgets import QWidget

from livetrack.drawing.theme import BACKGROUND, DIM, DOUBTFUL, FIELD, GOOD
from livetrack.monitor.headlines import Headline, Level

# Behind the text, and of the text.
_COLOURS: dict[Level, tuple[str, str]] = {
    "quiet": (FIELD, DIM),
    "well": (FIELD, GOOD),
    "prompt": (DOUBTFUL, BACKGROUND),
    "recording": ("#c81e2b", "white"),
    "alarm": ("#8f0fb8", "white"),  # not red, which from across the room means that all is well and recording
}
_FLAGS = int(Qt.AlignmentFlag.AlignCenter) | int(Qt.TextFlag.TextWordWrap)
_SMALLEST_PIXELS = 14
_QUIET_SHARE = 0.4  # of the height, at most, for a headline that needs no attention
_LOUD_SHARE = 0.72


class BigText(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.headline = Headline("", "quiet")

    def show_headline(self, headline: Headline) -> None:
        if headline != self.headline:
            self.headline = headline
            self.update()

    def paintEvent(self, _: QPaintEvent | None) -> None:
        behind, ink = _COLOURS[self.headline.level]
        room = self.rect().adjusted(14, 2, -14, -2)
        painter = QPainter(self)
        painter.fillRect(self.rect(), QColor(behind))
        painter.setFont(self._largest_font(room))
        painter.setPen(QColor(ink))
        painter.drawText(room, _FLAGS, self.headline.text)

    def _largest_font(self, room: QRect) -> QFont:
        share = _QUIET_SHARE if self.headline.level == "quiet" else _LOUD_SHARE
        font = self.font()
        font.setBold(True)
        for pixels in range(int(room.height() * share), _SMALLEST_PIXELS, -2):
            font.setPixelSize(pixels)
            if room.contains(QFontMetrics(font).boundingRect(room, _FLAGS, self.headline.text)):
                break
        return font
