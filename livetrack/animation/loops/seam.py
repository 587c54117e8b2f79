"""Closing one cycle of any numbers or rotations. Each function takes n + 1 frames, and returns n that repeat.

The last frame given is where the first should come again. Closing takes two steps:

1. The gap between the two is taken out, an equal share in each frame, which changes the velocities least.
2. What is left at the seam is a leap in velocity and in acceleration. It shows as an excess r in the two third
   differences that span the seam, over the mean of their neighbours. The correction c minimises

       |Δ³c + r|² + (Δt / τ)⁶ |c|²

   around the cycle, and so dies away within a few τ. The equations are circulant, and an FFT solves them.
"""

import numpy as np

from livetrack.arrays import Floats, smoothstep
from livetrack.geometry.rotations import difference, turned

_EASING_S = 0.04  # τ
_LEAST_EASING_FRAMES = 1.5
_EXPRESSION_S = 0.3  # within which an expression's gap is taken out


def _by_frame(shares: Floats, like: Floats) -> Floats:
    """Return one number a frame, shaped to multiply an array that has the frames first."""
    return shares.reshape(-1, *[1] * (like.ndim - 1))


def _easing(steps: Floats, frame_time_s: float) -> Floats:
    """Return the correction c of a cycle, given the step from each of its frames to the next."""
    count = len(steps)
    jerks = np.roll(steps, -1, axis=0) - 2.0 * steps + np.roll(steps, 1, axis=0)  # of frames k - 1 to k + 2
    excess = np.zeros(steps.shape)
    excess[[-1, 0]] = jerks[[-1, 0]] - 0.5 * (jerks[-2] + jerks[1])
    ahead = np.exp(2j * np.pi * np.fft.rfftfreq(count))
    third_difference = (ahead - 1.0) ** 3 / ahead
    stiffness = max(_EASING_S / frame_time_s, _LEAST_EASING_FRAMES) ** -6
    gains = -third_difference.conj() / (abs(third_difference) ** 2 + stiffness)
    return np.fft.irfft(_by_frame(gains, steps) * np.fft.rfft(excess, axis=0), count, axis=0)


def _level_rotations(rotations: Floats) -> Floats:
    shares = np.linspace(-0.5, 0.5, len(rotations))
    return turned(rotations, -_by_frame(shares, rotations) * difference(rotations[-1], rotations[0]))


def closed_numbers(values: Floats, frame_time_s: float) -> Floats:
    """Return a cycle of values (n + 1, ...), closed."""
    shares = np.linspace(-0.5, 0.5, len(values))
    level = values - _by_frame(shares, values) * (values[-1] - values[0])
    return level[:-1] + _easing(np.diff(level, axis=0), frame_time_s)


def closed_rotations(rotations: Floats, frame_time_s: float) -> Floats:
    """Return a cycle of rotations (n + 1, ..., 4), closed."""
    level = _level_rotations(rotations)
    return turned(level[:-1], _easing(difference(level[1:], level[:-1]), frame_time_s))


def closed_poses(poses: Floats, frame_time_s: float) -> Floats:
    """Return a cycle of poses (n + 1, ..., 7), closed."""
    positions = closed_numbers(poses[..., :3], frame_time_s)
    return np.concatenate([positions, closed_rotations(poses[..., 3:], frame_time_s)], axis=-1)


def reclosed_poses(poses: Floats, frame_time_s: float, disturbed: list[int]) -> Floats:
    """Do as `closed_poses` for what was a loop before. Of the rotations, only the `disturbed` joints' are eased."""
    closed = closed_poses(poses, frame_time_s)
    rotations = _level_rotations(poses[..., 3:])[:-1]
    rotations[:, disturbed] = closed[:, disturbed, 3:]
    return np.concatenate([closed[..., :3], rotations], axis=-1)


def closed_weights(weights: Floats, frame_time_s: float) -> Floats:
    """Return a cycle of an expression's weights (n + 1), closed within the range that they had.

    The end that is further from the usual weight fades to the other, or half a blink would last the whole cycle.
    """
    times_s = frame_time_s * np.arange(len(weights))
    fade = 1.0 - smoothstep(np.minimum(times_s / min(_EXPRESSION_S, times_s[-1]), 1.0))
    usual = np.median(weights)
    if abs(weights[0] - usual) > abs(weights[-1] - usual):
        level = weights + fade * (weights[-1] - weights)
    else:
        level = weights + fade[::-1] * (weights[0] - weights)
    return np.clip(closed_numbers(level, frame_time_s), weights.min(), weights.max())
