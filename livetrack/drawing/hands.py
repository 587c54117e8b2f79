"""Captured fingers: on a figure, and close up in a widget of their own."""

from dataclasses import replace
from functools import cache, lru_cache

import numpy as np
from PyQt5.QtCore import QPointF, QSize, Qt
from PyQt5.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from PyQt5.QtWidgets import QWidget

from livetrack.arrays import Floats
from livetrack.body.details import Details
from livetrack.body.hands import FINGER_BONES, FINGERS, SEGMENTS, tips_with_fingers, with_fingers
from livetrack.body.humanoid import BONE_INDEX, BONES, SIDES, average_rest_positions, humanoid
from livetrack.body.skeleton import Skeleton
from livetrack.drawing.figure import Figure
from livetrack.drawing.theme import FIELD, LEFT, RIGHT
from livetrack.geometry.rotations import multiply, rotate

_BY_FINGER = (len(SIDES) * len(FINGERS), len(SEGMENTS), -1)  # the shape of an array of FINGER_BONES
_HAND_OF_FINGER = np.repeat([BONE_INDEX[side + "Hand"] for side in SIDES], len(FINGERS))
_hands_of = lru_cache(maxsize=16)(with_fingers)


def _posed_fingers(body: Skeleton, details: Details, wrists: Floats, hand_rotations: Floats) -> tuple[Floats, Floats]:
    """Return the positions and rotations (fingers, segments, ...) of the joints, given each finger's hand."""
    offsets = _hands_of(body).offsets[len(BONES) :].reshape(_BY_FINGER)
    local_rotations = details.rotations_of(FINGER_BONES).reshape(_BY_FINGER)
    positions = [wrists]
    rotations = [hand_rotations]
    for segment in range(len(SEGMENTS)):
        positions.append(positions[-1] + rotate(rotations[-1], offsets[:, segment]))
        rotations.append(multiply(rotations[-1], local_rotations[:, segment]))
    return np.stack(positions[1:], axis=1), np.stack(rotations[1:], axis=1)


def figure_with_fingers(figure: Figure, body: Skeleton, details: Details) -> Figure:
    """Return a figure of the humanoid `body` with the fingers of these details, if they have any."""
    if not details.has_fingers or figure.names != BONES:
        return figure
    hands = _HAND_OF_FINGER
    positions, rotations = _posed_fingers(body, details, figure.positions[hands], figure.rotations[hands])
    tints = figure.tints
    return replace(
        figure,
        names=_hands_of(body).names,
        parents=_hands_of(body).parents,
        positions=np.vstack([figure.positions, *positions]),
        rotations=np.vstack([figure.rotations, *rotations]),
        tints=None if tints is None else np.vstack([tints, tints[hands.repeat(len(SEGMENTS))]]),
    )


_BODY = humanoid(average_rest_positions(1.75))
_TIPS = np.array([tip for joint, tip in sorted(tips_with_fingers(_BODY).items()) if joint >= len(BONES)])
_ASIDE = np.radians(35.0)  # from straight at the palm towards the thumb, so that a curl shows
# Rows: to the right of the widget, down it and out of it, for a left hand that is held up with its palm to the viewer.
_VIEW_FROM_HAND = np.array(
    [(0.0, -np.sin(_ASIDE), -np.cos(_ASIDE)), (-1.0, 0.0, 0.0), (0.0, -np.cos(_ASIDE), np.sin(_ASIDE))]
)
_CELL_M = (0.19, 0.225)  # the width and height that a hand is given
_WRIST_IN_CELL_M = (0.095, 0.208)
_FINGER_M = 0.017  # across
_OUTLINE_M = 0.005
_PALM_DARKNESS = 170  # in Qt's percent


def _polygon(points: Floats) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y, _ in points.tolist()])


@cache
def _round_pen(colour: str, width: float) -> QPen:
    return QPen(QColor(colour), width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)


def hand_outlines(details: Details) -> Floats:
    """Return each finger's joints and tip (hands, fingers, 4, 3) in the view's axes, as if both were left hands."""
    at_rest = np.tile((0.0, 0.0, 0.0, 1.0), (len(_TIPS), 1))
    positions, rotations = _posed_fingers(_BODY, details, np.zeros_like(_TIPS), at_rest)
    tips = positions[:, -1] + rotate(rotations[:, -1], _TIPS)
    points = np.concatenate([positions, tips[:, None]], axis=1).reshape(len(SIDES), len(FINGERS), -1, 3)
    points[1, ..., 0] *= -1.0
    return points @ _VIEW_FROM_HAND.T


class HandsView(QWidget):
    """Both hands, close up and still, as someone who faces the viewer would hold them up: the right on the left."""

    def __init__(self) -> None:
        super().__init__()
        self.details = Details()
        self.setMinimumSize(80, 48)

    def sizeHint(self) -> QSize:
        return QSize(190, 112)

    def show_details(self, details: Details) -> None:
        if details is not self.details:
            self.details = details
            self.update()

    def paintEvent(self, _: QPaintEvent | None) -> None:
        if not self.details.has_fingers:
            return
        width_m, height_m = _CELL_M
        scale = min(self.width() / (2.0 * width_m), self.height() / height_m)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for fingers, sign, colour in zip(hand_outlines(self.details), (1, -1), (LEFT, RIGHT), strict=True):
                painter.resetTransform()
                painter.translate(self.width() / 2.0, (self.height() - scale * height_m) / 2.0)
                painter.scale(sign * scale, scale)
                painter.translate(*_WRIST_IN_CELL_M)
                self._paint_hand(painter, fingers, colour)

    def _paint_hand(self, painter: QPainter, fingers: Floats, colour: str) -> None:
        palm = QColor(colour).darker(_PALM_DARKNESS)
        painter.setPen(_round_pen(palm.name(), _FINGER_M))
        painter.setBrush(palm)
        heel = fingers[-1, :1] * (0.7, 0.0, 0.0)
        painter.drawPolygon(_polygon(np.vstack([np.zeros(3), fingers[:, 0], heel])))
        for finger in fingers[np.argsort(fingers[..., 2].mean(axis=1))]:  # the nearest last
            line = _polygon(finger)
            painter.setPen(_round_pen(FIELD, _FINGER_M + _OUTLINE_M))
            painter.drawPolyline(line)
            painter.setPen(_round_pen(colour, _FINGER_M))
            painter.drawPolyline(line)
