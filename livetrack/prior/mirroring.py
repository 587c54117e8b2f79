"""Asking the network about the mirror image too. The mean of both answers is steadier, and has no favourite side."""

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONES, OPPOSITE
from livetrack.compiling import compiled
from livetrack.prior import features as layout
from livetrack.prior.network import Weights, run_network

# Mirroring flips a point's X. It flips a bone's own X axis as well, which leaves that, and angles, flipped in Y and Z.
_POINT, _TURN = (-1, 1, 1), (1, -1, -1)


def _swapped(at: int, members: tuple[int, ...], signs: tuple[int, ...]) -> list[tuple[int, int]]:
    """Where each value comes from, and its sign, in a section with one entry for each of these joints."""
    starts = [at + len(signs) * members.index(OPPOSITE[joint]) for joint in members]
    return [(start + k, sign) for start in starts for k, sign in enumerate(signs)]


_JOINTS, _FEET = tuple(range(1, len(BONES))), layout.POINTS[-2:]
_INPUTS = np.array(
    _swapped(0, (0,), _POINT + (1,) * (layout.GENERAL_INPUTS - 3))
    + _swapped(layout.GENERAL_INPUTS, layout.WATCHED, (1, 1, *_POINT, *_TURN, *_POINT, *_POINT * 3, *_TURN))
)
_OUTPUTS = np.array(
    _swapped(layout.ANGLES_AT, _JOINTS, _TURN)
    + _swapped(layout.HIPS_AXES_AT, (0,), _TURN + _POINT)
    + _swapped(layout.POINTS_AT, layout.POINTS, _POINT)
    + _swapped(layout.PLANTED_AT, _FEET, (1,))
    + _swapped(layout.ANGLE_SPREADS_AT, _JOINTS, (1, 1, 1))
    + _swapped(layout.HIPS_SPREAD_AT, (0,), (1,))
    + _swapped(layout.POINT_SPREADS_AT, layout.POINTS, (1, 1))
)


@compiled
def run_both_ways(weights: Weights, scratches: Floats) -> Floats:
    """From the inputs in the first of two scratches."""
    for k in range(len(_INPUTS)):
        scratches[1, 0, k] = _INPUTS[k, 1] * scratches[0, 0, _INPUTS[k, 0]]
    answer, mirrored = run_network(weights, scratches[0]), run_network(weights, scratches[1])
    for k in range(len(_OUTPUTS)):
        answer[k] = 0.5 * (answer[k] + _OUTPUTS[k, 1] * mirrored[_OUTPUTS[k, 0]])
    return answer
