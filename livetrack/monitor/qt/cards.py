"""A card for each performer: their name, what they should know, and their face and hands close up."""

from collections.abc import Sequence

from PyQt5.QtWidgets import QFrame, QGridLayout, QSizePolicy, QWidget

from livetrack.body.details import NO_DETAILS
from livetrack.drawing.face import FaceView, has_face
from livetrack.drawing.hands import HandsView
from livetrack.drawing.name_tags import show_name
from livetrack.drawing.theme import ACCENT, FIELD
from livetrack.drawing.widgets import column, label, row, without_margins
from livetrack.monitor.cast import Member
from livetrack.monitor.headlines import performer_headline
from livetrack.monitor.qt.banner import BigText

_COLUMN_PIXELS = 250
_TALLEST_PIXELS = 150  # of a card in the column
_HEADLINE_PIXELS = 34
_CARD_STRETCH = 100  # against the empty room's 1
_LEAST_TURNS = 3  # a card in the column is painted in one frame of so many
_UNLIMITED = 16777215  # Qt's largest size


class Card(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.name = label()
        self.headline = BigText(is_small=True)
        self.face = FaceView()
        self.hands = HandsView()
        self._is_chosen: bool | None = None
        self.name.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.name.setMaximumWidth(_COLUMN_PIXELS // 2)
        self.headline.setFixedHeight(_HEADLINE_PIXELS)
        for view in (self.face, self.hands):
            view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            view.setMinimumSize(0, 0)
        top = row(self.name, self.headline)
        top.setStretch(1, 1)
        details = row(self.face, self.hands)
        details.setStretch(0, 1)
        details.setStretch(1, 2)
        layout = column(top, details)
        layout.setStretch(1, 1)
        layout.setContentsMargins(4, 2, 2, 4)
        layout.setSpacing(2)
        self.setLayout(layout)

    def show_member(self, member: Member, is_chosen: bool) -> None:
        show_name(self.name, member.label, member.colour)
        self.name.setVisible(bool(member.label))
        self.headline.setVisible(bool(member.label))  # for one who is alone, the banner says it all
        self.headline.show_headline(performer_headline(member.scene, member.performer))
        self.face.colour = member.colour
        if is_chosen != self._is_chosen:
            self._is_chosen = is_chosen
            self.setStyleSheet(f"Card {{ background: {FIELD}; border: 2px solid {ACCENT if is_chosen else FIELD} }}")

    def show_details(self, member: Member) -> None:
        details = member.performer.details.latest if member.scene.is_connected else NO_DETAILS
        self.face.show_details(details)
        self.hands.show_details(details)
        self.face.setVisible(has_face(details))
        self.hands.setVisible(details.has_fingers)


class Cards(QWidget):
    """The cards, in a column beside the 3D view, or close up in its place."""

    def __init__(self) -> None:
        super().__init__()
        self.cards: list[Card] = []
        self._laid_out_for: object = None
        self._turn = 0
        self._grid = without_margins(QGridLayout(self))
        self._grid.setSpacing(2)
        self.hide()

    def show_cast(self, cast: Sequence[Member], chosen: Member | None, is_close_up: bool) -> None:
        has_details = any(member.has_details for member in cast)
        self.setVisible(has_details or len(cast) > 1)
        if (layout := (len(cast), has_details, is_close_up)) != self._laid_out_for:
            self._laid_out_for = layout
            self._lay_out(*layout)
        for card, member in zip(self.cards, cast, strict=False):
            card.show_member(member, member == chosen and len(cast) > 1)

    def show_details(self, cast: Sequence[Member], of_all: bool) -> None:
        """Show the faces and hands of all, or of the one whose turn it is, since a card is slow to paint."""
        if not self.isVisible():
            return
        self._turn = (self._turn + 1) % max(len(cast), _LEAST_TURNS)
        for at, (card, member) in enumerate(zip(self.cards, cast, strict=False)):
            if of_all or at == self._turn:
                card.show_details(member)

    def _lay_out(self, count: int, has_details: bool, is_close_up: bool) -> None:
        self.cards += [Card() for _ in range(count - len(self.cards))]
        columns = 2 if is_close_up and count > 2 else 1
        is_tall = is_close_up or has_details
        for line in range(self._grid.rowCount()):
            self._grid.setRowStretch(line, 0)
        for at, card in enumerate(self.cards):
            self._grid.removeWidget(card)
            if at < count:
                self._grid.addWidget(card, *divmod(at, columns))
                self._grid.setRowStretch(at // columns, _CARD_STRETCH if is_tall else 0)
            card.setVisible(at < count)
            card.setMaximumHeight(_UNLIMITED if is_close_up else _TALLEST_PIXELS)
        self._grid.setRowStretch(count, 0 if is_close_up else 1)  # the room that is left under the column
        self.setMinimumWidth(_COLUMN_PIXELS)
        self.setMaximumWidth(_UNLIMITED if is_close_up else _COLUMN_PIXELS)
