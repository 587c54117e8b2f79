"""Small changes to a division. A figure's hands are fixed, so only this gives a hand to a neighbour."""

from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np

from livetrack.arrays import Floats
from livetrack.calibration.sorting.bodies import Body
from livetrack.calibration.sorting.divisions import Division
from livetrack.tracking.roles import place_of

_NEAR_M = 0.4


def exchanges(bodies: Sequence[Body], positions_m: Floats) -> Iterator[Division]:
    """Give each division in which someone's hand is exchanged for a neighbour's device that is near it."""
    groups = frozenset(body.group for body in bodies)
    for own, other in permutations(bodies, 2):
        theirs = sorted(other.group)
        for hand in (index for role, index in own.worn.items() if place_of(role) == "hand"):
            distances_m = np.linalg.norm(positions_m[theirs] - positions_m[hand], axis=1)
            if distances_m.min() < _NEAR_M:
                both = {hand, theirs[distances_m.argmin()]}
                yield groups - {own.group, other.group} | {own.group ^ both, other.group ^ both}
