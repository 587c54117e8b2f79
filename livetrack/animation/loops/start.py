"""Where a closed cycle should start: at a calm frame, at which a player that stumbles over a clip's end shows least."""

import numpy as np
from scipy.ndimage import maximum_filter1d

from livetrack.animation.performance import Performance
from livetrack.arrays import Floats
from livetrack.geometry.rotations import difference

_UNSEEN = 5e-5  # metres, radians or weight a frame: what moves less has no say
_SAY_OF_THE_MEAN = 0.2  # beside the worst curve
_ORDERS = (1, 2, 3)  # of the differences that show a leap in position, in velocity and in acceleration


def _greatest_from(sizes: Floats, frame_count: int) -> Floats:
    """Return the greatest of so many frames, from each frame on, around a cycle."""
    return maximum_filter1d(sizes, frame_count, axis=0, mode="wrap", origin=-(frame_count // 2))


def _jolts(steps: Floats) -> Floats:
    """Return how much each curve would jolt at a seam before each frame, as a share of the most that it does elsewhere.

    The steps are (frames, curves, n). There is a column for each curve and each of the orders.
    """
    columns = []
    for order in _ORDERS:
        sizes = np.linalg.norm(steps, axis=-1)
        at_the_seam = np.roll(_greatest_from(sizes, order), order, axis=0)
        columns.append(at_the_seam / (_greatest_from(sizes, len(sizes) - order) + _UNSEEN))
        steps = np.roll(steps, -1, axis=0) - steps
    return np.hstack(columns)


def calmest_frame(on_the_spot: Performance, travel_m: Floats) -> int:
    """Return the frame before which joints, props and face jolt least, with a cycle's travel and without it."""
    actor = on_the_spot.actor
    props = [poses[:, None] for poses in on_the_spot.props.values()]
    details = [rotations[:, None] for rotations in actor.details.rotations.values()]
    positions = np.hstack([actor.motion.world_poses()[0], *(poses[..., :3] for poses in props)])
    rotations = np.hstack([actor.motion.local_rotations, *details, *(poses[..., 3:] for poses in props)])
    moves = np.roll(positions, -1, axis=0) - positions
    steps = [
        moves,
        moves + travel_m / len(on_the_spot),
        difference(np.roll(rotations, -1, axis=0), rotations),
        *((np.roll(weights, -1) - weights)[:, None, None] for weights in actor.details.expressions.values()),
    ]
    jolts = np.hstack([_jolts(each) for each in steps])
    return int(np.argmin(jolts.max(axis=1) + _SAY_OF_THE_MEAN * jolts.mean(axis=1)))
