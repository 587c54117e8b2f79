"""A 3D widget that is moved with the mouse, and maps between its pixels and our world."""

import math
from typing import Protocol

import numpy as np
import pyqtgraph.opengl as gl
from PyQt5.QtCore import QPointF, Qt, pyqtSignal
from PyQt5.QtGui import QKeyEvent, QMatrix4x4, QMouseEvent, QVector3D, QWheelEvent

from livetrack.arrays import Floats
from livetrack.geometry.axes import y_up_points, z_up_points

_HALF_HEIGHT = math.tan(math.radians(16.0))  # of the view, at a distance of 1
_NEAREST_M, _FARTHEST_M = 0.3, 60.0
_FOLLOW_SLACK_M, _FOLLOW_HALF_LIFE_S = 0.3, 0.12
_ASIDE_DEGREES, _DEGREES_A_PIXEL, _REACH_PIXELS = 18.0, 0.4, 14.0
_Z_UP_FROM_WORLD = QMatrix4x4(*np.block([[z_up_points(np.eye(3)).T, np.zeros((3, 1))], [np.eye(4)[3]]]).ravel())


class Tool(Protocol):
    """It gets the left button before the camera does."""

    def press(self, pixel: Floats) -> bool:
        """Return whether the drag is the tool's."""

    def drag(self, pixel: Floats) -> None: ...
    def release(self) -> None: ...


def _pixel(point: QPointF) -> Floats:
    return np.array([point.x(), point.y()])


class Camera(gl.GLViewWidget):
    orbited, panned = pyqtSignal(), pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.tool: Tool | None = None
        self.is_dragging = False
        self._last_pixel: Floats = np.zeros(2)
        self.setCameraPosition(distance=4.2, elevation=11, azimuth=_ASIDE_DEGREES - 90.0)
        self.look_at(np.array([0.0, 0.9, 0.0]))

    @property
    def centre(self) -> Floats:
        at = self.opts["center"]
        return y_up_points(np.array([at.x(), at.y(), at.z()]), "z")

    def look_at(self, centre: Floats) -> None:
        self.setCameraPosition(pos=QVector3D(*z_up_points(centre)))

    def frame(self, points: Floats) -> None:
        """Bring these into view, with room to move."""
        if len(points):
            size = np.ptp(points, axis=0)
            height = max(size[1], math.hypot(size[0], size[2]) * self.height() / max(self.width(), 1), 1.2)
            self.look_at(points.min(axis=0) + size / 2.0 + (0.0, 0.02 * height, 0.0))
            self.setCameraPosition(
                distance=min(0.66 * height / _HALF_HEIGHT + math.hypot(size[0], size[2]) / 2, _FARTHEST_M)
            )

    @property
    def view_axes(self) -> Floats:
        """In rows: to the right of the screen, up it, and out of it."""
        return np.array(self.viewMatrix().data()).reshape(4, 4)[:3, :3].T

    def face(self, leftwards: Floats) -> None:
        """Go in front of a body whose left is this way, and a little to that side."""
        x, y, _ = z_up_points(leftwards)
        self.setCameraPosition(azimuth=math.degrees(math.atan2(y, x)) - 90.0 + _ASIDE_DEGREES)

    def follow(self, place: Floats, elapsed_s: float) -> bool:
        """Level, and only once it strays. Return whether the camera is still on its way."""
        away = (place - self.centre) * (1.0, 0.0, 1.0)
        excess_m = float(np.linalg.norm(away)) - _FOLLOW_SLACK_M
        if is_moving := excess_m > 0.005 and not self.is_dragging:
            share = 1.0 - 0.5 ** (elapsed_s / _FOLLOW_HALF_LIFE_S)
            self.look_at(self.centre + away * share * excess_m / (excess_m + _FOLLOW_SLACK_M))
        return is_moving

    def pixels_of(self, points: Floats) -> Floats:
        """NaN for those behind the camera."""
        clip = np.append(points, np.ones((len(points), 1)), axis=1) @ self._clip_from_world().T
        flat = clip[:, :2] / np.where(clip[:, 3:] > 0.0, clip[:, 3:], np.nan)
        return (flat * (0.5, -0.5) + 0.5) * (self.width(), self.height())

    def nearest(self, points: Floats, pixel: Floats) -> int | None:
        """The first of the points that is under the mouse."""
        distances = np.nan_to_num(np.linalg.norm(self.pixels_of(points) - pixel, axis=1), nan=np.inf)
        return int(distances.argmin()) if distances.min(initial=np.inf) < _REACH_PIXELS else None

    def ray(self, pixel: Floats) -> tuple[Floats, Floats]:
        x, y = (pixel / (self.width(), self.height()) - 0.5) * (2.0, -2.0)
        ends = np.array([(x, y, -1.0, 1.0), (x, y, 0.9, 1.0)]) @ np.linalg.inv(self._clip_from_world()).T
        near, far = ends[:, :3] / ends[:, 3:]
        return near, (far - near) / np.linalg.norm(far - near)

    def place_at(self, pixel: Floats, as_far_as: Floats) -> Floats:
        """The point under a pixel that is as deep in the view as another."""
        (origin, direction), ahead = self.ray(pixel), self._clip_from_world()[3, :3]
        return origin + direction * ((as_far_as - origin) @ ahead) / (direction @ ahead)

    def _clip_from_world(self) -> Floats:
        whole = self.getViewport()
        return np.array((self.projectionMatrix(whole, whole) * self.viewMatrix()).data()).reshape(4, 4).T

    def viewMatrix(self) -> QMatrix4x4:
        return super().viewMatrix() * _Z_UP_FROM_WORLD

    def projectionMatrix(self, region: object, viewport: tuple[int, int, int, int]) -> QMatrix4x4:
        """pyqtgraph fixes the view's width, which cuts the head off a figure in a wide window."""
        matrix, distance = QMatrix4x4(), self.opts["distance"]
        degrees = 2.0 * math.degrees(math.atan(_HALF_HEIGHT))
        matrix.perspective(degrees, viewport[2] / max(viewport[3], 1), 0.02 * distance, 100.0 * distance)
        return matrix

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._last_pixel = _pixel(event.localPos())
        if event.button() == Qt.MouseButton.LeftButton and not event.modifiers() and self.tool:
            self.is_dragging = self.tool.press(self._last_pixel)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        before, pixel = self._last_pixel, _pixel(event.localPos())
        self._last_pixel = pixel
        if self.is_dragging and self.tool:
            self.tool.drag(pixel)
        elif event.buttons() == Qt.MouseButton.LeftButton and not event.modifiers():
            self.orbit(*(_DEGREES_A_PIXEL * (pixel - before) * (-1.0, 1.0)))
            self.orbited.emit()
        elif event.buttons():
            self.look_at(self.centre + self.place_at(before, self.centre) - self.place_at(pixel, self.centre))
            self.panned.emit()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.is_dragging and self.tool and event.button() == Qt.MouseButton.LeftButton:
            self.is_dragging = False
            self.tool.release()

    def wheelEvent(self, event: QWheelEvent) -> None:
        distance = self.opts["distance"] * 0.999 ** event.angleDelta().y()
        self.setCameraPosition(distance=min(max(distance, _NEAREST_M), _FARTHEST_M))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.ignore()  # the arrows are the window's
