"""Measuring a change of mount where one stream of poses ends and another begins, on the same moving bone."""

from collections.abc import Sequence
from typing import NamedTuple

from livetrack.arrays import Floats
from livetrack.geometry.rigid import composed, extrapolated, inverted

LONGEST_SEAM_S = 0.1  # over a longer gap, the bone may have gone anywhere


class Sighting(NamedTuple):
    time: float
    pose: Floats  # in the world


def new_from_old(old: Sequence[Sighting], new: Sighting) -> Floats:
    """Return the old mount's pose in the new one's frame, given the old one's last sightings and the new one's first.

    The bone is taken to keep its velocity across the seam.
    """
    last = old[-1]
    world_from_old = last.pose
    if len(old) > 1 and 0.0 < (step_s := last.time - old[-2].time) < LONGEST_SEAM_S:
        world_from_old = extrapolated(old[-2].pose, last.pose, (new.time - last.time) / step_s)
    return composed(inverted(new.pose), world_from_old)
