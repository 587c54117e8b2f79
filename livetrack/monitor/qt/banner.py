"""Text as large as its place allows."""

from functools import lru_cache

from PyQt5.QtCore import QRect, Qt
from PyQt5.QtGui import QColor, QFont, QFontMetrics, QPainter, QPaintEvent
from PyQt5.QtWidgets import QWidget

from livetrack.drawing.theme import BACKGROUND, DIM, DOUBTFUL, FIELD, GOOD
from livetrack.monitor.headlines import Headline, Level

# Behind the text, and of the text.
COLOURS: dict[Level, tuple[str, str]] = {
    "quiet": (FIELD, DIM),
    "well": (FIELD, GOOD),
    "prompt": (DOUBTFUL, BACKGROUND),
    "recording": ("#c81e2b", "white"),
    "alarm": ("#8f0fb8", "white"),  # not red, which from across the room means that all is well and recording
}
_FLAGS = int(Qt.AlignmentFlag.AlignCenter) | int(Qt.TextFlag.TextWordWrap)
_SMALLEST_PIXELS = 10
_SHRINKING = 0.94  # from one size that is tried to the next
_QUIET_SHARE = 0.4  # of the height, at most, for a headline that needs no attention
_LOUD_SHARE = 0.72


@lru_cache(maxsize=64)
def fitted_font(family: str, text: str, width: int, height: int, share: float = _LOUD_SHARE) -> QFont:
    """Return the largest bold font, up to a share of the height, in which a text fits a place when it is wrapped."""
    room = QRect(0, 0, width, height)
    font = QFont(family, weight=QFont.Weight.Bold)
    font.setPixelSize(max(int(height * share), _SMALLEST_PIXELS))
    while font.pixelSize() > _SMALLEST_PIXELS and not room.contains(
        QFontMetrics(font).boundingRect(room, _FLAGS, text)
    ):
        font.setPixelSize(int(_SHRINKING * font.pixelSize()))
    return font


class BigText(QWidget):
    def __init__(self, is_small: bool = False) -> None:
        """One that `is_small` keeps less margin, and is never loud."""
        super().__init__()
        self._is_small = is_small
        self.headline = Headline("", "quiet")

    def show_headline(self, headline: Headline) -> None:
        if headline != self.headline:
            self.headline = headline
            self.update()

    def paintEvent(self, _: QPaintEvent | None) -> None:
        behind, ink = COLOURS[self.headline.level]
        room = self.rect().adjusted(3, 0, -3, 0) if self._is_small else self.rect().adjusted(14, 2, -14, -2)
        share = _QUIET_SHARE if self._is_small or self.headline.level == "quiet" else _LOUD_SHARE
        painter = QPainter(self)
        painter.fillRect(self.rect(), QColor(behind))
        painter.setFont(fitted_font(self.font().family(), self.headline.text, room.width(), room.height(), share))
        painter.setPen(QColor(ink))
        painter.drawText(room, _FLAGS, self.headline.text)
