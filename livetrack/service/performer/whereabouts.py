"""Where one performer stands from another, in words by which people in the room can tell who is meant."""

import math

from livetrack.body.limbs import HIPS
from livetrack.geometry.rotations import inverse, rotate
from livetrack.pipeline.solution import Solution


def whereabouts(solution: Solution, other: Solution, other_name: str) -> str:
    """Return such words as "2.1 m to the left of anna", as the other sees it."""
    apart_m = solution.positions[HIPS] - other.positions[HIPS]
    left_m, _, ahead_m = rotate(inverse(other.rotations[HIPS]), apart_m)
    if abs(left_m) > abs(ahead_m):
        direction = "to the left of" if left_m > 0.0 else "to the right of"
    else:
        direction = "in front of" if ahead_m > 0.0 else "behind"
    return f"{math.hypot(left_m, ahead_m):.1f} m {direction} {other_name}"
