"""Holt's double-exponential smoothing in continuous time, for positions and for rotations.

With x the input, s the smoothed value and b its trend (a velocity), a frame that took dt does

    s' = α x + (1 - α) (s + b dt),      α = 1 - exp(-dt / smoothing)
    b' = β (s' - s) / dt + (1 - β) b,   β = 1 - exp(-dt / trend)

and gives s' + b' prediction. An input nearer to s than the jitter radius r first has its distance d shrunk to d² / r.
Neither s nor the result may be farther from the input than `most`.

Only x - s is stored, and only the input's steps are needed. So the same code serves rotations, as rotation vectors.
"""

import math

import numpy as np

from livetrack.arrays import Floats, Ints, Record, Records
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import difference, quaternion, turned
from livetrack.geometry.vectors import Vector, add, at_most, length, scale, store, subtract, vector
from livetrack.tracking.gate import OK

_LONGEST_GAP_S = 0.5  # after a longer one, a smoother starts afresh

SMOOTHER = np.dtype(
    [
        ("smoothing_s", "f8"),
        ("trend_s", "f8"),
        ("prediction_s", "f8"),
        ("jitter", "f8"),  # this and the next are in metres or in radians
        ("most", "f8"),
        ("time", "f8"),
        ("last", "f8", 4),  # the input
        ("behind", "f8", 3),  # the input less the smoothed value
        ("trend", "f8", 3),
    ]
)


def make_smoothers(count: int) -> Records:
    """Return smoothers that change nothing until they are given time constants."""
    smoothers: Records = np.zeros(count, SMOOTHER)
    smoothers["time"] = -np.inf
    smoothers["trend_s"] = np.inf
    smoothers["most"] = np.inf
    return smoothers


@compiled
def _correction(smoother: Record, step: Vector, time: float) -> Vector:
    """Advance a smoother whose input has just moved by `step`, and return what to add to that input."""
    elapsed_s = time - smoother.time
    smoother.time = time
    if not 0.0 <= elapsed_s < _LONGEST_GAP_S:
        store(smoother.behind, (0.0, 0.0, 0.0))
        store(smoother.trend, (0.0, 0.0, 0.0))
    elif elapsed_s > 0.0:
        ahead = add(vector(smoother.behind), step)  # x - s
        believed = ahead
        if length(ahead) < smoother.jitter:
            believed = scale(ahead, length(ahead) / smoother.jitter)
        alpha = 1.0
        if smoother.smoothing_s > 0.0:
            alpha -= math.exp(-elapsed_s / smoother.smoothing_s)
        beta = 1.0 - math.exp(-elapsed_s / smoother.trend_s)
        trend = vector(smoother.trend)
        move = add(scale(believed, alpha), scale(trend, (1.0 - alpha) * elapsed_s))  # s' - s
        store(smoother.trend, add(scale(move, beta / elapsed_s), scale(trend, 1.0 - beta)))
        store(smoother.behind, at_most(subtract(ahead, move), smoother.most))
    predicted = scale(vector(smoother.trend), smoother.prediction_s)
    return at_most(subtract(predicted, vector(smoother.behind)), smoother.most)


@compiled
def smooth_positions(smoothers: Records, samples: Records, slots: Ints, tracks: Records) -> None:
    """Smooth, in place, the position of the sample in each smoother's slot. An untrusted one is left as it is."""
    for index in range(len(smoothers)):
        smoother = smoothers[index]
        slot = slots[index]
        if slot < 0 or tracks[slot].health != OK:
            smoother.time = -math.inf
            continue
        position = vector(samples[slot].position)
        correction = _correction(smoother, subtract(position, vector(smoother.last)), samples[slot].time)
        store(smoother.last, position)
        store(samples[slot].position, add(position, correction))


@compiled
def smooth_rotations(smoothers: Records, poses: Floats, time: float) -> None:
    """Smooth, in place, the rotations of poses (bones, 7)."""
    for index in range(len(smoothers)):
        smoother = smoothers[index]
        rotation = quaternion(poses[index, 3:])
        correction = _correction(smoother, difference(rotation, quaternion(smoother.last)), time)
        store(smoother.last, rotation)
        store(poses[index, 3:], turned(rotation, correction))
