"""A hand's pose from how far each finger is curled."""

import numpy as np
from numpy.typing import ArrayLike

from livetrack.arrays import Floats
from livetrack.geometry.axes import mirrored_rotations
from livetrack.geometry.rotations import from_rotation_vector

# The left hand in a fist: a rotation vector in degrees for each bone. A finger bends about -Z, towards the palm. The
# thumb dips under the palm at its base, and then bends across the other fingers.
_FIST_DEGREES = np.array(
    [
        [(8, 15, -30), (0, 50, 0), (0, 60, 0)],
        [(0, 0, -82), (0, 0, -100), (0, 0, -70)],
        [(0, 0, -85), (0, 0, -100), (0, 0, -70)],
        [(0, 0, -87), (0, 0, -100), (0, 0, -70)],
        [(0, 0, -90), (0, 0, -100), (0, 0, -70)],
    ]
)


def curled(side: str, curls: ArrayLike) -> Floats:
    """Return the local rotations (..., 15, 4) of HAND_BONES[side] for curls (..., 5), from the thumb on.

    A curl of 0 leaves a finger at rest, and 1 is as in a fist.
    """
    vectors = np.asarray(curls)[..., None, None] * np.radians(_FIST_DEGREES)
    rotations = from_rotation_vector(vectors.reshape(*vectors.shape[:-3], -1, 3))
    return rotations if side == "Left" else mirrored_rotations(rotations)
