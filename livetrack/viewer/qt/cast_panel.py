"""The column beside the 3D view: who is chosen, which hand is looked at, and each performer's face."""

from PyQt5.QtWidgets import QWidget

from livetrack.drawing.face import FaceView
from livetrack.drawing.name_tags import show_name
from livetrack.drawing.theme import performer_colour
from livetrack.drawing.widgets import choice, column, holding, label, offer
from livetrack.limits import MOST_PERFORMERS
from livetrack.viewer.qt.bench import Bench
from livetrack.viewer.qt.close_look import CloseLook

_NOBODY = "Choose…"
_WIDTH_EMS = 10  # in heights of the font


class CastPanel(QWidget):
    """It is hidden for one performer who has neither fingers nor a face."""

    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self.performer = choice((), self._choose)
        self.performer.setToolTip("Whose motion the tools act on, and is saved (N)")
        self.close_look = CloseLook(bench)
        self.faces = [FaceView() for _ in range(MOST_PERFORMERS)]
        self._tags = [label() for _ in self.faces]
        self._who = holding(column(label("Performer", "heading"), self.performer))
        self._where = holding(column(label("Look at", "heading"), self.close_look.hand))
        cards = [part for card in zip(self._tags, self.faces, strict=True) for part in card]
        self.setLayout(column(self._who, self._where, *cards, None))
        self.setFixedWidth(_WIDTH_EMS * self.fontMetrics().height())

    def refresh(self) -> None:
        if not self._bench.editors:
            self.hide()
            return
        editor = self._bench.editor
        roster = editor.roster
        offer(self.performer, [_NOBODY, *editor.performers])
        self.performer.setCurrentIndex(roster.index + 1 if editor.performer else 0)
        self.performer.setEnabled(not self._bench.jobs.is_busy)
        self.close_look.refresh()
        with_a_face = [at for at, clip in enumerate(roster.clips) if clip.performance.actor.details]
        for at, (tag, face) in enumerate(zip(self._tags, self.faces, strict=True)):
            face.setVisible(at in with_a_face)
            tag.setVisible(at in with_a_face and roster.has_several)
            if at in with_a_face:
                face.colour = performer_colour(at, len(roster.names))
                face.update()
                show_name(tag, roster.names[at], face.colour)
        self._who.setVisible(roster.has_several)
        self._where.setVisible(self.close_look.has_hands)
        self.setVisible(roster.has_several or self.close_look.has_hands or bool(with_a_face))

    def show_playhead(self) -> None:
        frame = self._bench.playhead.frame
        for face, clip in zip(self.faces, self._bench.editor.roster.clips, strict=False):
            if details := clip.performance.actor.details:
                face.show_details(details.at(min(frame, len(clip.motion) - 1)))  # a job may just have shortened it

    def next_performer(self) -> None:
        if count := len(self._bench.editor.performers):
            self.performer.setCurrentIndex(self.performer.currentIndex() % count + 1)
            self._choose()

    def _choose(self) -> None:
        self._bench.choose(self.performer.currentText() if self.performer.currentIndex() > 0 else None)
