"""A stance seen as a T-pose, on the supposition that two of its devices are at the ends of the arms."""

import math
from dataclasses import dataclass

from livetrack.arrays import Floats
from livetrack.calibration.pose.stance import Stance
from livetrack.geometry.rotations import from_rotation_vector, to_matrix

# The outermost devices on the arms, and how many statures apart they are.
SPAN_IN_STATURES = {"hand": 0.93, "wrist": 0.68, "elbow": 0.46}
SHORTEST_STATURE_M = 0.9
TALLEST_STATURE_M = 2.4
ARMS_ABOVE_FLOOR = 0.79  # in statures
ARMS_ABOVE_FOOT_DEVICES = ARMS_ABOVE_FLOOR - 0.07

_UNDER_ARMS_M = 0.35  # a device this near to the middle, across and ahead, may be on a leg
_MOST_DISAGREEMENT = 0.2  # as a share of the stature; beyond it the lowest device is not on a foot


@dataclass(frozen=True, eq=False)
class Figure:
    """A stance in the body's frame: the origin is midway between the arms' devices, X is to the left and Z ahead."""

    stance: Stance
    left: int  # the index of the device at the end of that arm
    right: int
    arm_place: str  # where those two are worn
    span_m: float  # how far apart they are, horizontally
    stature_m: float
    world_from_body: Floats
    positions_m: Floats  # (devices, 3)

    @property
    def in_statures(self) -> Floats:
        """The devices' positions (devices, 3), as shares of the stature."""
        return self.positions_m / self.stature_m


def figure_between(stance: Stance, left: int, right: int, arm_place: str) -> Figure:
    """Return the figure whose arms end at these two devices of a stance."""
    across = stance.positions[left] - stance.positions[right]
    span_m = math.hypot(across[0], across[2])
    world_from_body = facing_with_left(across)
    middle = stance.positions[[left, right]].mean(axis=0)
    positions_m = (stance.positions - middle) @ to_matrix(world_from_body)
    return Figure(
        stance=stance,
        left=left,
        right=right,
        arm_place=arm_place,
        span_m=span_m,
        stature_m=_stature_m(positions_m, span_m / SPAN_IN_STATURES[arm_place]),
        world_from_body=world_from_body,
        positions_m=positions_m,
    )


def facing_with_left(leftward: Floats) -> Floats:
    """Return the turn about the vertical, world from body, of someone whose left is in this direction."""
    return from_rotation_vector([0.0, math.atan2(-leftward[2], leftward[0]), 0.0])


def _stature_m(positions_m: Floats, from_span_m: float) -> float:
    """Return a first estimate of the stature, given the one that the arms' span suggests.

    Drooping arms shorten the span, so their height above the lowest device counts too, if that is near the feet.
    """
    under_arms = (abs(positions_m[:, [0, 2]]) < _UNDER_ARMS_M).all(axis=1)
    depths_m = -positions_m[under_arms, 1]
    from_legs_m = depths_m.max(initial=0.0) / ARMS_ABOVE_FOOT_DEVICES
    if abs(from_legs_m / from_span_m - 1.0) < _MOST_DISAGREEMENT:
        return 0.5 * (from_span_m + from_legs_m)
    return from_span_m
