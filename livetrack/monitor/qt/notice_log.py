"""All that the runs have said, with the latest in view."""

from collections import deque
from collections.abc import Sequence

from PyQt5.QtCore import Qt
from PyQt5.QtGui import QColor, QResizeEvent
from PyQt5.QtWidgets import QAbstractItemView, QListWidget, QListWidgetItem

from livetrack.drawing.theme import DIM, DOUBTFUL, TEXT
from livetrack.monitor.scene import Scene

_LINES_IN_VIEW = 4
_KEPT = 200


class NoticeLog(QListWidget):
    """Refusals are yellow, and the newest notices brighter than the rest. Any hint comes last."""

    def __init__(self) -> None:
        super().__init__()
        self._entries: deque[tuple[str, bool]] = deque(maxlen=_KEPT)  # each text, and whether it is a refusal
        self._echoes: deque[str] = deque(maxlen=_LINES_IN_VIEW)  # refusals, which the run will also say
        self._hint = ""
        self.setWordWrap(True)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFrameShape(QListWidget.Shape.NoFrame)
        self.setFixedHeight(_LINES_IN_VIEW * self.fontMetrics().height() + 2)

    def text(self) -> str:
        return "\n".join(item.text() for at in range(self.count()) if (item := self.item(at)))

    def take_in(self, replies: list[tuple[bool, str]], scenes: Sequence[Scene], hint: str) -> None:
        """Show the refusals among some replies and the scenes' notices, which are used up, and a hint after them."""
        refusals = [answer for is_done, answer in replies if not is_done]
        replies.clear()
        self._echoes += refusals
        new = [(refusal, True) for refusal in refusals]
        for scene in scenes:
            while scene.notices:
                notice = scene.notices.popleft()
                if notice in self._echoes:
                    self._echoes.remove(notice)
                else:
                    new.append((notice, False))
        if new or hint != self._hint:
            self._entries += new
            self._hint = hint
            self._write(len(new))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self.scrollToBottom()

    def _write(self, new_count: int) -> None:
        self.clear()
        first_new = len(self._entries) - new_count
        for at, (text, is_refusal) in enumerate(self._entries):
            usual_colour = TEXT if at >= first_new else DIM
            self._add(text, DOUBTFUL if is_refusal else usual_colour)
        if self._hint:
            self._add(self._hint, DIM)
        self.scrollToBottom()

    def _add(self, text: str, colour: str) -> None:
        item = QListWidgetItem(" ".join(text.split()), self)
        item.setForeground(QColor(colour))
