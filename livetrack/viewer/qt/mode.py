"""One tab of the viewer: its panel, what it draws and plots, and what the mouse does in the 3D view."""

from collections.abc import Sequence
from functools import partial

from PyQt5.QtWidgets import QWidget

from livetrack.arrays import Floats
from livetrack.body.motion import Pose
from livetrack.drawing import theme
from livetrack.drawing.figure import Figure
from livetrack.drawing.picture import PROP_HALF_SIZES_M, Box, Picture, figure_of
from livetrack.viewer.qt.bench import Bench
from livetrack.viewer.qt.graphs import Graph

LEAST_DRAG_PIXELS = 3.0  # a press that moves less than this is a click


class Mode(QWidget):
    title = ""  # on the tab
    hint = ""  # in the status bar

    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self.bench = bench

    def refresh(self) -> None:
        """Bring the widgets up to date. It is called only while a motion is open and no job runs."""

    def enter(self) -> None:
        """Get ready to be shown, since the user has chosen this tab."""

    def picture(self) -> Picture:
        return self.picture_of(self.bench.motion.pose(self.bench.playhead.frame))

    def picture_of(self, pose: Pose) -> Picture:
        """Return a picture of a pose, with the motion's own floor and props."""
        editor = self.bench.editor
        props = editor.props(self.bench.playhead.frame).values()
        return Picture(
            figures=[figure_of(pose)],
            boxes=[Box(prop, PROP_HALF_SIZES_M, theme.PROP) for prop in props],
            floor_y=editor.opened.floor_y,
            as_humanoid=partial(self._humanoid, pose),
        )

    def graphs(self) -> Sequence[Graph]:
        """Return the timeline's graphs, which are drawn again only if they are other objects than the last time."""
        return ()

    def lanes(self) -> list[str]:
        """Return the joints whose footplants the timeline shows."""
        return []

    def delete(self) -> None:
        """Remove what is chosen, since the user has pressed Delete."""

    def press(self, pixel: Floats) -> bool:
        """Return whether this tab, and not the camera, takes the drag that begins at a pixel of the 3D view."""
        return False

    def drag(self, pixel: Floats) -> None:
        """Follow the mouse, in a drag that `press` took."""

    def drop_drag(self) -> None:
        """Forget a drag that is under way."""

    def release(self) -> None:
        """Finish a drag that `press` took."""

    def _humanoid(self, pose: Pose) -> Figure | None:
        converted = self.bench.editor.opened.as_humanoid(pose)
        return figure_of(converted) if converted else None
