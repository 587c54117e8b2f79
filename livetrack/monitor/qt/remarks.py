"""The controls that keep, rate, annotate and rename the take that is being recorded, or else the last."""

from collections.abc import Callable
from functools import partial

from PyQt5.QtWidgets import QLineEdit, QWidget

from livetrack.drawing.widgets import button, choice, row, without_margins
from livetrack.formats.documents.edits_toml import BEST_RATING

_RATINGS = ("No rating", *("★" * stars for stars in range(1, BEST_RATING + 1)))


def _field(placeholder: str, tip: str, send: Callable[[str], None]) -> QLineEdit:
    """Return a field that sends its text at Enter, and gives the keys back to the window."""
    field = QLineEdit()
    field.setPlaceholderText(placeholder)
    field.setToolTip(tip)

    def enter() -> None:
        if text := field.text().strip():
            send(text)
        field.clear()
        field.clearFocus()

    field.returnPressed.connect(enter)
    return field


class Remarks(QWidget):
    def __init__(self, send: Callable[..., None], send_to_all: Callable[..., None]) -> None:
        """Runs that record together are rated together. A name goes to the chosen run, as they may share a folder."""
        super().__init__()
        self._send_to_all = send_to_all
        self.keep = button("Keep", partial(send_to_all, "keep"), "Keep this take, or the last, for export (K)")
        self.reject = button("Reject", partial(send_to_all, "reject"), "Never export it; nothing is deleted (D)")
        self.rating = choice(("Rate…", *_RATINGS), self._rate_as_chosen)
        self.rating.setToolTip("R, then 1 to 5")
        self.note = _field("Add a note", "Enter saves it (W)", partial(send_to_all, "note"))
        self.name = _field("Rename take", "Enter renames its files, once it has ended (G)", partial(send, "rename"))
        self.setLayout(without_margins(row(self.keep, self.reject, self.rating, self.note, self.name)))

    def rate(self, stars: int) -> None:
        self._send_to_all("rate", str(stars))  # as text, since OSC's 0 is a button's release

    def _rate_as_chosen(self) -> None:
        index = self.rating.currentIndex()
        self.rating.setCurrentIndex(0)
        if index > 0:  # the first item is the list's title
            self.rate(index - 1)
