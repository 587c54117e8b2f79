"""What a window asks the 3D view to draw."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONES
from livetrack.body.motion import Pose
from livetrack.drawing.figure import Figure
from livetrack.drawing.scenery import Lines

DEVICE_M, PROP_M = (0.028, 0.028, 0.016), (0.03, 0.03, 0.12)  # half sizes


def figure_of(pose: Pose, tints: Floats | None = None, is_ghost: bool = False, shift: Floats | float = 0.0) -> Figure:
    positions, rotations = pose.world_poses()
    return Figure(pose.skeleton.names, pose.skeleton.parents, positions + shift, rotations, tints, is_ghost)


@dataclass
class Picture:
    figures: list[Figure] = field(default_factory=list)
    boxes: list[tuple[Floats, tuple[float, ...], str]] = field(default_factory=list)  # pose, half sizes, colour
    dots: list[tuple[Floats, float, str]] = field(default_factory=list)  # place, pixels, colour; over all else
    lines: list[Lines] = field(default_factory=list)
    floor_y: float = 0.0
    as_humanoid: Callable[[], Figure | None] | None = None  # for the limit cones of a figure with another rig

    def humanoids(self) -> list[Figure]:
        other = self.as_humanoid() if self.as_humanoid else None
        return [other] if other else [f for f in self.figures if f.names == BONES and not f.is_ghost]

    def points(self) -> Floats:
        """Those that the camera should keep in view."""
        places = [figure.positions for figure in self.figures] or [pose[None, :3] for pose, _, _ in self.boxes]
        return np.concatenate(places) if places else np.zeros((0, 3))
