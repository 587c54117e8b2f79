"""What a window asks the 3D view to draw."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONES
from livetrack.body.motion import Pose
from livetrack.drawing.figure import Figure
from livetrack.drawing.scenery import Lines
from livetrack.drawing.skin import PosedSkin

DEVICE_HALF_SIZES_M = (0.028, 0.028, 0.016)
PROP_HALF_SIZES_M = (0.03, 0.03, 0.12)


class Box(NamedTuple):
    pose: Floats  # (7,), in the world
    half_sizes_m: tuple[float, ...]
    colour: str

    @property
    def position(self) -> Floats:
        return self.pose[:3]


class Dot(NamedTuple):
    """A mark that is drawn over all else, and is as large at any distance."""

    position: Floats
    pixels: float  # across
    colour: str


def figure_of(pose: Pose, tints: Floats | None = None, is_ghost: bool = False, shift: Floats | float = 0.0) -> Figure:
    positions, rotations = pose.world_poses()
    return Figure(pose.skeleton.names, pose.skeleton.parents, positions + shift, rotations, tints, is_ghost)


@dataclass
class Picture:
    figures: list[Figure] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)
    dots: list[Dot] = field(default_factory=list)
    lines: list[Lines] = field(default_factory=list)
    skins: list[PosedSkin] = field(default_factory=list)
    floor_y: float = 0.0
    as_humanoid: Callable[[], Figure | None] | None = None  # for the limit cones of a figure with another rig

    def humanoids(self) -> list[Figure]:
        """Return the figures on which limit cones can be drawn."""
        if self.as_humanoid and (converted := self.as_humanoid()):
            return [converted]
        return [figure for figure in self.figures if figure.names[: len(BONES)] == BONES and not figure.is_ghost]

    def points(self) -> Floats:
        """Return the points that the camera should keep in view: the figures' joints and skins, or else the boxes."""
        if bodies := [*(figure.positions for figure in self.figures), *(skin.points() for skin in self.skins)]:
            return np.concatenate(bodies)
        return self.box_positions()

    def spread_m(self) -> float:
        """Return how far the farthest of several performers is from their middle, level with the floor."""
        places = np.array([figure.positions[0, ::2] for figure in self.figures if figure.label])
        if len(places) < 2:
            return 0.0
        return float(np.linalg.norm(places - places.mean(axis=0), axis=1).max())

    def box_positions(self) -> Floats:
        return np.array([box.position for box in self.boxes]).reshape(-1, 3)
