"""One tab of the viewer: its panel, what it draws and plots, and what the mouse does in the 3D view."""

from collections.abc import Sequence
from functools import partial

from PyQt5.QtWidgets import QWidget

from livetrack.arrays import Floats
from livetrack.body.motion import Pose
from livetrack.drawing import theme
from livetrack.drawing.figure import Figure
from livetrack.drawing.picture import PROP_M, Picture, figure_of
from livetrack.viewer.qt.bench import Bench
from livetrack.viewer.qt.graphs import Graph

LEAST_DRAG_PIXELS = 3.0


class Mode(QWidget):
    title, hint = "", ""

    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self.bench = bench

    def refresh(self) -> None:
        """Bring the widgets up to date. It is called only while a motion is open and no job runs."""

    def enter(self) -> None:
        """The user has chosen this tab."""

    def picture(self) -> Picture:
        return self.picture_of(self.bench.editor.state.clip.motion.pose(self.bench.playhead.frame))

    def picture_of(self, pose: Pose) -> Picture:
        """With the motion's own floor and props."""
        editor = self.bench.editor
        props = editor.props(self.bench.playhead.frame).values()
        boxes: list[tuple[Floats, tuple[float, ...], str]] = [(prop, PROP_M, theme.PROP) for prop in props]
        return Picture(
            [figure_of(pose)], boxes, floor_y=editor.opened.floor_y, as_humanoid=partial(self._humanoid, pose)
        )

    def graphs(self) -> Sequence[Graph]:
        """They are drawn again only if they are other objects than the last time."""
        return ()

    def lanes(self) -> list[str]:
        """The joints whose footplants the timeline shows."""
        return []

    def delete(self) -> None:
        """The Delete key."""

    def press(self, pixel: Floats) -> bool:
        return False

    def drag(self, pixel: Floats) -> None:
        """Only after a press that it took."""

    def drop_drag(self) -> None:
        """Forget a drag that is under way."""

    def release(self) -> None:
        """Likewise."""

    def _humanoid(self, pose: Pose) -> Figure | None:
        converted = self.bench.editor.opened.as_humanoid(pose)
        return figure_of(converted) if converted else None
