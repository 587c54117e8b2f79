"""One tab of the viewer: its panel, what it draws and plots, and what the mouse does in the 3D view."""

from collections.abc import Sequence
from dataclasses import replace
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


def _humanoid(bench: Bench, pose: Pose) -> Figure | None:
    converted = bench.editor.opened.as_humanoid(pose)
    return figure_of(converted) if converted else None


def picture_of_everyone(bench: Bench, preview: Pose | None = None) -> Picture:
    """Return the performers at the playhead, with their characters, floor and props.

    The chosen one is the first figure, and takes the pose `preview` if there is one.
    """
    editor = bench.editor
    roster = editor.roster
    frame = bench.playhead.frame
    previews = [preview if at == roster.chosen else None for at in range(len(roster.names))]
    poses = [own or clip.motion.pose(frame) for own, clip in zip(previews, roster.clips, strict=True)]
    figures = [
        replace(figure_of(pose), label=name, colour=theme.performer_colour(at, len(poses)))
        for at, (name, pose) in enumerate(zip(editor.performers or [""], poses, strict=True))
    ]
    picture = Picture(
        figures=figures,
        boxes=[Box(prop, PROP_HALF_SIZES_M, theme.PROP) for prop in editor.props(frame).values()],
        floor_y=min(opened.floor_y for opened in editor.file.performers),
    )
    bench.wardrobe.dress(picture, editor, frame, previews)
    if roster.chosen is not None:
        figures.insert(0, figures.pop(roster.chosen))
        picture.as_humanoid = partial(_humanoid, bench, poses[roster.chosen])
    return picture


class Mode(QWidget):
    title = ""  # on the tab
    hint = ""  # in the status bar

    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self.bench = bench

    def refresh(self) -> None:
        """Bring the widgets up to date. It is called only while a performer is chosen and no job runs."""

    def enter(self) -> None:
        """Get ready to be shown, since the user has chosen this tab."""

    def picture(self) -> Picture:
        return picture_of_everyone(self.bench)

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
