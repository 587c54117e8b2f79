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
_NEAREST_M = 0.3  # of the camera to what it looks at
_FARTHEST_M = 60.0
_NEAR_PLANE = 0.02  # as a share of that distance
_FAR_PLANE = 100.0
_ASIDE_DEGREES = 18.0  # from straight in front of a figure, so that its depth shows

_LEAST_FRAMED_M = 1.2  # the height that a small thing is given in the view
_FRAMED_HALF_SHARE = 0.66  # half the view's height, as a share of the framed thing's
_FRAMED_LIFT_SHARE = 0.02  # the camera aims this far above the middle, since a head reaches past its joint

_FOLLOW_SLACK_M = 0.3  # a figure may stray this far before the camera follows
_FOLLOW_HALF_LIFE_S = 0.12
_ARRIVED_M = 0.005

_DEGREES_A_PIXEL = 0.4  # of orbiting
_ZOOM_A_WHEEL_STEP = 0.999  # Qt's steps are eighths of a degree
_REACH_PIXELS = 14.0  # a point this near to the mouse is under it

# pyqtgraph's camera has Z up.
_Z_UP_FROM_WORLD = QMatrix4x4(*np.block([[z_up_points(np.eye(3)).T, np.zeros((3, 1))], [np.eye(4)[3]]]).ravel())


class Tool(Protocol):
    """Something that is offered the left button before the camera is."""

    def press(self, pixel: Floats) -> bool:
        """Return whether the tool takes the drag that begins at this pixel."""

    def drag(self, pixel: Floats) -> None: ...
    def release(self) -> None: ...


def _as_array(matrix: QMatrix4x4) -> Floats:
    return np.array(matrix.data()).reshape(4, 4).T  # Qt stores columns


def _pixel(point: QPointF) -> Floats:
    return np.array([point.x(), point.y()])


class Camera(gl.GLViewWidget):
    orbited = pyqtSignal()
    panned = pyqtSignal()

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
        """Bring these points into view, with room to move."""
        if not len(points):
            return
        size_m = np.ptp(points, axis=0)
        breadth_m = math.hypot(size_m[0], size_m[2])
        height_m = max(size_m[1], breadth_m * self.height() / max(self.width(), 1), _LEAST_FRAMED_M)
        middle = points.min(axis=0) + size_m / 2.0
        self.look_at(middle + np.array([0.0, _FRAMED_LIFT_SHARE * height_m, 0.0]))
        distance_m = _FRAMED_HALF_SHARE * height_m / _HALF_HEIGHT + breadth_m / 2
        self.setCameraPosition(distance=min(distance_m, _FARTHEST_M))

    def widen(self, by_m: float) -> None:
        """Back off until so much more is in view on every side of the centre, level with the floor."""
        half_width = _HALF_HEIGHT * max(self.width(), 1) / max(self.height(), 1)
        distance_m = self.opts["distance"] + by_m / math.sin(math.atan(half_width))
        self.setCameraPosition(distance=min(distance_m, _FARTHEST_M))

    @property
    def view_axes(self) -> Floats:
        """Three directions in the world, as rows: to the right of the screen, up it, and out of it."""
        return _as_array(self.viewMatrix())[:3, :3]

    def face(self, leftwards: Floats) -> None:
        """Go in front of a body whose left is this way, and a little to that side."""
        x, y, _ = z_up_points(leftwards)
        self.setCameraPosition(azimuth=math.degrees(math.atan2(y, x)) - 90.0 + _ASIDE_DEGREES)

    def follow(self, place: Floats, elapsed_s: float) -> bool:
        """Move level with the floor after a place that has strayed. Return whether the camera is still on its way."""
        away = place - self.centre
        away[1] = 0.0
        excess_m = float(np.linalg.norm(away)) - _FOLLOW_SLACK_M
        is_moving = excess_m > _ARRIVED_M and not self.is_dragging
        if is_moving:
            share = 1.0 - 0.5 ** (elapsed_s / _FOLLOW_HALF_LIFE_S)
            self.look_at(self.centre + away * share * excess_m / (excess_m + _FOLLOW_SLACK_M))
        return is_moving

    def pixels_of(self, points: Floats) -> Floats:
        """Return the pixel at which each point of the world is drawn, or NaN for one behind the camera."""
        homogeneous = np.append(points, np.ones((len(points), 1)), axis=1)
        clip = homogeneous @ self._clip_from_world().T
        depths = clip[:, 3:]
        flat = clip[:, :2] / np.where(depths > 0.0, depths, np.nan)  # from -1 to 1, with Y up
        return (flat * (0.5, -0.5) + 0.5) * (self.width(), self.height())

    def nearest(self, points: Floats, pixel: Floats) -> int | None:
        """Return the index of the point that is drawn nearest to a pixel, or None if none is within reach."""
        distances = np.nan_to_num(np.linalg.norm(self.pixels_of(points) - pixel, axis=1), nan=np.inf)
        return int(distances.argmin()) if distances.min(initial=np.inf) < _REACH_PIXELS else None

    def ray(self, pixel: Floats) -> tuple[Floats, Floats]:
        """Return the origin and the unit direction, in the world, of the line of sight through a pixel."""
        x, y = (pixel / (self.width(), self.height()) - 0.5) * (2.0, -2.0)
        world_from_clip = np.linalg.inv(self._clip_from_world())
        ends = np.array([(x, y, -1.0, 1.0), (x, y, 0.9, 1.0)]) @ world_from_clip.T
        near, far = ends[:, :3] / ends[:, 3:]
        return near, (far - near) / np.linalg.norm(far - near)

    def place_at(self, pixel: Floats, as_far_as: Floats) -> Floats:
        """Return the point under a pixel that is as deep in the view as another point."""
        origin, direction = self.ray(pixel)
        ahead = self._clip_from_world()[3, :3]
        return origin + direction * ((as_far_as - origin) @ ahead) / (direction @ ahead)

    def _clip_from_world(self) -> Floats:
        whole = self.getViewport()
        return _as_array(self.projectionMatrix(whole, whole) * self.viewMatrix())

    def viewMatrix(self) -> QMatrix4x4:
        return super().viewMatrix() * _Z_UP_FROM_WORLD

    def projectionMatrix(self, region: object, viewport: tuple[int, int, int, int]) -> QMatrix4x4:
        """Fix the view's height. pyqtgraph fixes its width, which cuts the head off a figure in a wide window."""
        _, _, width, height = viewport
        degrees = 2.0 * math.degrees(math.atan(_HALF_HEIGHT))
        distance_m = self.opts["distance"]
        matrix = QMatrix4x4()
        matrix.perspective(degrees, width / max(height, 1), _NEAR_PLANE * distance_m, _FAR_PLANE * distance_m)
        return matrix

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._last_pixel = _pixel(event.localPos())
        if event.button() == Qt.MouseButton.LeftButton and not event.modifiers() and self.tool:
            self.is_dragging = self.tool.press(self._last_pixel)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        before = self._last_pixel
        pixel = _pixel(event.localPos())
        self._last_pixel = pixel
        if self.is_dragging and self.tool:
            self.tool.drag(pixel)
        elif event.buttons() == Qt.MouseButton.LeftButton and not event.modifiers():
            rightwards, downwards = _DEGREES_A_PIXEL * (pixel - before)
            self.orbit(-rightwards, downwards)
            self.orbited.emit()
        elif event.buttons():
            self.look_at(self.centre + self.place_at(before, self.centre) - self.place_at(pixel, self.centre))
            self.panned.emit()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.is_dragging and self.tool and event.button() == Qt.MouseButton.LeftButton:
            self.is_dragging = False
            self.tool.release()

    def wheelEvent(self, event: QWheelEvent) -> None:
        distance = self.opts["distance"] * _ZOOM_A_WHEEL_STEP ** event.angleDelta().y()
        self.setCameraPosition(distance=min(max(distance, _NEAREST_M), _FARTHEST_M))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.ignore()  # the arrows are the window's
