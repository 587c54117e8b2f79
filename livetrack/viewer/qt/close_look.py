"""A list that keeps the camera on one hand."""

from typing import NamedTuple

import numpy as np

from livetrack.arrays import Floats
from livetrack.drawing.picture import Picture
from livetrack.drawing.widgets import choice
from livetrack.viewer.editor import Editor
from livetrack.viewer.qt.bench import Bench

_EVERYTHING = "Whole body"
_DISTANCE_M = 0.6
_MOVED_M = 1e-3


class _Hand(NamedTuple):
    label: str  # of the figure that has it
    joint_names: tuple[str, ...]  # of that figure
    joints: list[int]


def _hands_in(editor: Editor) -> dict[str, _Hand]:
    hands = {}
    for name, opened in zip(editor.performers or [""], editor.file.performers, strict=True):
        for side, joints in opened.hands.items():
            text = f"{side} hand of {name}" if name else f"{side} hand"
            hands[text] = _Hand(name, opened.clip.motion.skeleton.names, joints)
    return hands


class CloseLook:
    """The user can orbit and zoom meanwhile. Panning or Fit ends it."""

    def __init__(self, bench: Bench) -> None:
        self.hand = choice((), self._choose)
        self.hand.setToolTip("Keep the camera on a hand (H)")
        self._bench = bench
        self._editor: Editor | None = None
        self._hands: dict[str, _Hand] = {}
        self._centre: Floats | None = None  # where the camera was last aimed
        self._followed = True  # before it began
        bench.view3d.panned.connect(lambda: self._end(follows=False))

    @property
    def has_hands(self) -> bool:
        return bool(self._hands)

    def refresh(self) -> None:
        if self._bench.editor is not self._editor:
            self._end(self._followed)
            self._editor = self._bench.editor
            self._hands = _hands_in(self._editor)
            self.hand.clear()
            self.hand.addItems([_EVERYTHING, *self._hands])

    def next_hand(self) -> None:
        self.hand.setCurrentIndex((self.hand.currentIndex() + 1) % self.hand.count())
        self._choose()

    def end_if_left(self) -> None:
        """End the close look if something else, such as Fit, has moved the camera away."""
        if self._centre is not None and np.linalg.norm(self._bench.view3d.centre - self._centre) > _MOVED_M:
            self._end(self._followed)

    def aim(self, picture: Picture) -> None:
        """Move the camera to the hand in a picture that is about to be drawn."""
        view3d = self._bench.view3d
        hand = self._hands.get(self.hand.currentText())
        if not hand or view3d.is_dragging:
            return
        owners = [each for each in picture.figures if (each.label, each.names) == (hand.label, hand.joint_names)]
        if not owners:
            self._bench.said.emit("This tab shows no fingers.")
            self._back_to_everything()
        else:
            self._centre = owners[0].positions[hand.joints].mean(axis=0)
            view3d.look_at(self._centre)

    def _choose(self) -> None:
        bench = self._bench
        if self.hand.currentText() not in self._hands:
            self._back_to_everything()
            return
        if not bench.looks_closely:
            self._followed = bench.view3d.follows.isChecked()
        bench.looks_closely = True
        bench.view3d.follows.setChecked(False)
        bench.view3d.setCameraPosition(distance=_DISTANCE_M)
        bench.needs_drawing = True

    def _back_to_everything(self) -> None:
        self._end(self._followed)
        self._bench.view3d.fit()

    def _end(self, follows: bool) -> None:
        bench = self._bench
        if bench.looks_closely:
            bench.looks_closely = False
            bench.view3d.follows.setChecked(follows)
            bench.needs_drawing = True
            self.hand.setCurrentIndex(0)
            self._centre = None
