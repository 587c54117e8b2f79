"""The 3D view that both windows share."""

import time
from dataclasses import replace

import numpy as np
import pyqtgraph.opengl as gl
from OpenGL.GL import GL_CULL_FACE, GL_DEPTH_TEST
from PyQt5.QtWidgets import QApplication, QHBoxLayout

from livetrack.drawing import scenery
from livetrack.drawing.camera import Camera
from livetrack.drawing.figure import Mesh
from livetrack.drawing.picture import Picture
from livetrack.drawing.theme import BACKGROUND, rgba
from livetrack.drawing.widgets import button, row

_GHOST = np.array([0.9, 0.93, 1.0, 0.33])
_TOWARDS_LIGHT = np.array([-0.35, 0.62, 0.7])  # over the viewer's left shoulder
_FLOOR_STEP_M = 0.1
_LEAP_M = 3.0  # the camera does not pan after a figure that is this far off, but cuts to it
MOUSE_HELP = "Drag to orbit, right-drag to pan, scroll to zoom"


def _show_meshes(item: gl.GLMeshItem, meshes: list[Mesh]) -> None:
    item.setVisible(bool(meshes))
    if meshes:
        mesh = scenery.joined(meshes)
        item.setMeshData(vertexes=mesh.points, faces=mesh.faces, vertexColors=mesh.colours)


class Stage(Camera):
    def __init__(self) -> None:
        super().__init__()
        self.setFormat(QApplication.instance().property("stage_format"))  # type: ignore[union-attr]
        self.setBackgroundColor(BACKGROUND)
        self.setMinimumSize(320, 200)
        self.picture, self.is_settled = Picture(), True
        self.follows = button("Follow", self.redraw, "Keep the figure in view", checkable=True)
        self.axes = button("Axes", self.redraw, "Each joint's axes: X red, Y green, Z blue", checkable=True)
        self.cones = button("Limits", self.redraw, "The cone that each bone of a person stays in", checkable=True)
        self.follows.setChecked(True)
        self._floor, self._shadows, self._solids, self._ghosts = (
            gl.GLMeshItem(computeNormals=False, glOptions=kind) for kind in ("opaque", "translucent") * 2
        )
        self._lines, self._dots = gl.GLLinePlotItem(mode="lines"), gl.GLScatterPlotItem()
        for item in (self._lines, self._dots):
            item.setGLOptions("translucent")
        for order, item in enumerate((self._floor, self._shadows, self._solids, self._ghosts, self._lines, self._dots)):
            is_body = item in (self._solids, self._ghosts)
            item.updateGLOptions({GL_DEPTH_TEST: is_body, GL_CULL_FACE: isinstance(item, gl.GLMeshItem)})
            item.setDepthValue(order)
            self.addItem(item)
        self.orbited.connect(self.redraw)
        self.panned.connect(self._stop_following)
        self._floor_at: tuple[float, ...] = ()
        self._drawn_at = time.perf_counter()
        self.redraw()

    def switches(self) -> QHBoxLayout:
        fit = button("Fit", self.fit, f"Bring the figure into view (F). {MOUSE_HELP}")
        return row(fit, self.follows, self.axes, self.cones)

    def fit(self, from_the_front: bool = False) -> None:
        if from_the_front and self.picture.figures:
            self.face(self.picture.figures[0].leftwards())
        self.frame(self.picture.points())
        self.redraw()

    def redraw(self) -> None:
        self.draw(self.picture)

    def draw(self, picture: Picture) -> None:
        self.picture = picture
        self._keep_in_view(picture)
        solid, ghosts = ([f for f in picture.figures if f.is_ghost == wanted] for wanted in (False, True))
        meshes, light = [figure.mesh for figure in solid], _TOWARDS_LIGHT @ self.view_axes
        if picture.boxes:
            poses, sizes, colours = zip(*picture.boxes, strict=True)
            meshes.append(scenery.boxes(np.array(poses), np.array(sizes), np.array([rgba(c) for c in colours])))
        _show_meshes(self._solids, [mesh.lit(light) for mesh in meshes])
        _show_meshes(self._ghosts, [replace(f.mesh, colours=f.mesh.colours * _GHOST).lit(light) for f in ghosts])
        _show_meshes(self._shadows, [scenery.shadow_of(figure, picture.floor_y) for figure in solid])
        lines = [*picture.lines, *(map(scenery.joint_axes, solid) if self.axes.isChecked() else ())]
        lines += map(scenery.limit_cones, picture.humanoids()) if self.cones.isChecked() else ()
        scale = self.devicePixelRatioF()
        self._lines.setVisible(bool(lines))
        if lines:
            ends, tints = map(np.concatenate, zip(*lines, strict=True))
            self._lines.setData(pos=ends.reshape(-1, 3), color=tints.reshape(-1, 4), width=1.5 * scale)
        self._dots.setVisible(bool(picture.dots))
        if picture.dots:
            places, pixels, colours = zip(*picture.dots, strict=True)
            self._dots.setData(pos=np.array(places), size=np.array(pixels), color=np.array([rgba(c) for c in colours]))

    def _stop_following(self) -> None:
        """It would undo the user's pan."""
        self.follows.setChecked(False)
        self.redraw()

    def _keep_in_view(self, picture: Picture) -> None:
        now, points = time.perf_counter(), picture.points()
        elapsed_s, self._drawn_at, self.is_settled = min(now - self._drawn_at, 0.05), now, True
        if self.follows.isChecked() and len(points):
            place = np.mean([figure.positions[0] for figure in picture.figures] or points, axis=0)
            self.is_settled = not self.follow(
                place, 9.0 if np.linalg.norm(place - self.centre) > _LEAP_M else elapsed_s
            )
        x, _, z = (np.rint(self.centre / _FLOOR_STEP_M) * _FLOOR_STEP_M).tolist()
        if (at := (x, picture.floor_y, z)) != self._floor_at:
            self._floor_at = at
            _show_meshes(self._floor, [scenery.floor_around(*at)])
