"""The second network: from a held pose to the body, where each of its bones was, and how sure that is."""

from typing import NamedTuple

import numpy as np

from livetrack.arrays import Bools, Floats
from livetrack.body.humanoid import BONES
from livetrack.body.shape import SHAPE_NAMES
from livetrack.calibration.pose.learned import run_network
from livetrack.calibration.pose.view import View
from livetrack.geometry.rotations import directions, from_matrix, multiply, rotate

# The network's answer, in the view's frame: the shape, each joint's position, each bone's X and Y axes, and the
# logarithms of how far off those are likely to be, as standard deviations along one axis.
_SIZES = (len(SHAPE_NAMES), 3 * len(BONES), 6 * len(BONES), len(SHAPE_NAMES), len(BONES), len(BONES))
SHAPE, POSITIONS, AXES, SHAPE_SPREADS, POSITION_SPREADS, ROTATION_SPREADS = (
    slice(sum(_SIZES[:section]), sum(_SIZES[: section + 1])) for section in range(len(_SIZES))
)
ANSWERS = sum(_SIZES)


class Given(NamedTuple):
    """What is known of each rig's performer beside the view. What is not known is NaN."""

    is_seated: Bools
    heights_m: Floats
    shapes: Floats


class Estimate(NamedTuple):
    """Each rig's body, and its joints in the world as the pose was held. Spreads are standard deviations."""

    shapes: Floats
    positions_m: Floats  # (rigs, joints, 3)
    rotations: Floats
    shape_spreads_m: Floats
    position_spreads_m: Floats  # (rigs, joints)
    rotation_spreads_rad: Floats


def inputs_of(view: View, given: Given) -> Floats:
    """Return the network's inputs: the view, then each thing that may be given and whether it is."""
    is_given = np.isfinite([given.heights_m, given.shapes[:, 0]]).T
    return np.nan_to_num(np.column_stack([view.numbers, given.is_seated, is_given, given.heights_m, given.shapes]))


def estimate(view: View, given: Given) -> Estimate:
    """Return the network's estimate for each rig."""
    return estimate_in(run_network("estimator", inputs_of(view, given)), view)


def estimate_in(answers: Floats, view: View) -> Estimate:
    """Return what the network's answers to a view mean."""
    count = len(answers)
    x_axes, y_axes = np.moveaxis(directions(answers[:, AXES].reshape(count, -1, 2, 3)), 2, 0)
    view_from_bone = from_matrix(np.stack([x_axes, y_axes, np.cross(x_axes, y_axes)], axis=-1))
    world_from_view = view.world_from_view[:, None]
    return Estimate(
        shapes=answers[:, SHAPE],
        positions_m=view.origins_m[:, None] + rotate(world_from_view, answers[:, POSITIONS].reshape(count, -1, 3)),
        rotations=multiply(world_from_view, view_from_bone),
        shape_spreads_m=np.exp(answers[:, SHAPE_SPREADS]),
        position_spreads_m=np.exp(answers[:, POSITION_SPREADS]),
        rotation_spreads_rad=np.exp(answers[:, ROTATION_SPREADS]),
    )
