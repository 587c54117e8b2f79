"""Holt's double-exponential smoothing in continuous time, for positions and for rotations."""

import math

import numpy as np

from livetrack.arrays import Floats, Record, Records
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import difference, quaternion, turned
from livetrack.geometry.vectors import Vector, add, at_most, length, scale, store, subtract, vector

_LONGEST_GAP_S = 0.5

SMOOTHER = np.dtype(
    [
        ("smoothing_s", "f8"),
        ("trend_s", "f8"),
        ("prediction_s", "f8"),
        ("jitter", "f8"),
        ("most", "f8"),
        ("time", "f8"),
        ("last", "f8", 4),  # the input
        ("behind", "f8", 3),  # the input less the smoothed value
        ("trend", "f8", 3),
    ]
)


def make_smoothers(count: int) -> Records:
    smoothers: Records = np.zeros(count, SMOOTHER)
    smoothers["time"], smoothers["trend_s"], smoothers["most"] = -np.inf, np.inf, np.inf
    return smoothers


@compiled
def _correction(smoother: Record, step: Vector, time: float) -> Vector:
    """What to add to the input, which has just moved by `step`."""
    elapsed_s, smoother.time = time - smoother.time, time
    if not 0.0 <= elapsed_s < _LONGEST_GAP_S:
        store(smoother.behind, (0.0, 0.0, 0.0))
        store(smoother.trend, (0.0, 0.0, 0.0))
    elif elapsed_s > 0.0:
        ahead, trend = add(vector(smoother.behind), step), vector(smoother.trend)
        believed = scale(ahead, min(length(ahead) / smoother.jitter, 1.0)) if smoother.jitter > 0.0 else ahead
        kept = math.exp(-elapsed_s / smoother.smoothing_s) if smoother.smoothing_s > 0.0 else 0.0
        move = add(scale(believed, 1.0 - kept), scale(trend, kept * elapsed_s))
        change = scale(subtract(scale(move, 1.0 / elapsed_s), trend), 1.0 - math.exp(-elapsed_s / smoother.trend_s))
        store(smoother.trend, add(trend, change))
        store(smoother.behind, at_most(subtract(ahead, move), smoother.most))
    return at_most(
        subtract(scale(vector(smoother.trend), smoother.prediction_s), vector(smoother.behind)), smoother.most
    )


@compiled
def smooth_positions(smoothers: Records, samples: Records, slots: Records, tracks: Records) -> None:
    """Each smoother follows the sample in its slot. One that is not trusted is left as it is."""
    for index in range(len(smoothers)):
        smoother, slot = smoothers[index], slots[index]
        if slot < 0 or tracks[slot].health != 0:
            smoother.time = -math.inf
            continue
        position = vector(samples[slot].position)
        correction = _correction(smoother, subtract(position, vector(smoother.last)), samples[slot].time)
        store(smoother.last, position)
        store(samples[slot].position, add(position, correction))


@compiled
def smooth_rotations(smoothers: Records, poses: Floats, time: float) -> None:
    """Of poses (bones, 7), in place."""
    for index in range(len(smoothers)):
        smoother, rotation = smoothers[index], quaternion(poses[index, 3:])
        correction = _correction(smoother, difference(rotation, quaternion(smoother.last)), time)
        store(smoother.last, rotation)
        store(poses[index, 3:], turned(rotation, correction))
