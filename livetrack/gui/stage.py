"""The 3D view: a floor, a figure and its devices."""

import numpy as np
import pyqtgraph.opengl as gl
from OpenGL.GL import GL_DEPTH_TEST
from PyQt5.QtGui import QColor, QVector3D

from livetrack.arrays import Floats
from livetrack.geometry.axes import z_up_points
from livetrack.gui.figure import figure_triangles
from livetrack.osc.receiver import Scene

BACKGROUND = "#1c1f26"
GOOD, DOUBTFUL, BAD, GONE = "#3ddc84", "#ffd23f", "#ff4d4d", "#8a8f99"
_FOLLOW_SLACK_M = 0.4  # the camera stays put while the performer is this near to where it looks


def health_colour(health: str) -> str:
    return {"ok": GOOD, "out of range": DOUBTFUL, "rotation only": DOUBTFUL, "disconnected": GONE}.get(health, BAD)


class Stage(gl.GLViewWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setBackgroundColor(BACKGROUND)
        self.opts["fov"] = 45
        self.setCameraPosition(pos=QVector3D(0.0, 0.0, 0.9), distance=4.6, elevation=12, azimuth=-80)
        floor = gl.GLGridItem(color=(255, 255, 255, 45))
        floor.setSize(12, 12)
        floor.setSpacing(0.5, 0.5)
        self._shadow = gl.GLMeshItem(color=(0.04, 0.045, 0.06, 1.0), smooth=False, computeNormals=False)
        self._figure = gl.GLMeshItem(smooth=False, computeNormals=False)
        # Drawn over the figure, so that a failing device behind the body still shows.
        self._devices = gl.GLScatterPlotItem(size=13, glOptions="translucent")
        self._devices.updateGLOptions({GL_DEPTH_TEST: False})
        for item in (self._shadow, floor, self._figure, self._devices):
            item.setVisible(item is floor)
            self.addItem(item)

    def show_scene(self, scene: Scene) -> None:
        self._figure.setVisible(scene.poses is not None)
        self._shadow.setVisible(scene.poses is not None)
        if scene.poses is not None:
            corners, colours = figure_triangles(scene.bones, scene.parents, scene.poses)
            self._figure.setMeshData(vertexes=z_up_points(corners), vertexColors=colours)
            self._shadow.setMeshData(vertexes=z_up_points(corners * (1.0, 0.0, 1.0) - (0.0, 0.002, 0.0)))
            self._follow(z_up_points(scene.poses[0, :3]))
        placed = [device for device in scene.devices.values() if np.isfinite(device.position).all()]
        self._devices.setVisible(bool(placed))
        if placed:
            positions = np.array([device.position for device in placed]) - (0.0, scene.floor_y, 0.0)
            colours = np.array([QColor(health_colour(device.health)).getRgbF() for device in placed])
            self._devices.setData(pos=z_up_points(positions), color=colours)

    def _follow(self, hips: Floats) -> None:
        centre = self.opts["center"]
        away = hips[:2] - (centre.x(), centre.y())
        if (distance := float(np.linalg.norm(away))) > _FOLLOW_SLACK_M:
            self.pan(*(0.1 * away * (1.0 - _FOLLOW_SLACK_M / distance)), 0.0)
