"""The last seconds of a service's numbers and poses, for plots."""

import math
from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONES
from livetrack.errors import unknown_name
from livetrack.evaluation.anatomic import ANGLES, anatomic_angle

SPAN_S = 10.0  # that is kept
_INTERVAL_S = 0.02  # the least between samples
_NUMBERS = ("rate_hz", "step_ms", "error_cm", "difference_mm")


class _Sample(NamedTuple):
    time: float
    numbers: Mapping[str, float]
    poses: Floats | None  # of the humanoid's bones


class Traces:
    def __init__(self) -> None:
        self._samples: deque[_Sample] = deque()

    def add(self, now: float, numbers: Mapping[str, float], poses: Floats | None) -> None:
        if self._samples and now - self._samples[-1].time < _INTERVAL_S:
            return
        is_humanoid = poses is not None and len(poses) == len(BONES)
        self._samples.append(_Sample(now, numbers, poses if is_humanoid else None))
        while now - self._samples[0].time > SPAN_S:
            self._samples.popleft()

    def curve(self, name: str) -> tuple[Floats, Floats]:
        """Return times, in seconds up to 0 at the latest sample, and values, which are NaN where nothing was heard.

        The name is that of a number or of an anatomic angle. "difference_mm SERIAL" is one device's own difference.
        """
        times = np.array([sample.time for sample in self._samples])
        if self._samples:
            times -= times[-1]
        if name.partition(" ")[0] in _NUMBERS:
            return times, np.array([sample.numbers.get(name, math.nan) for sample in self._samples])
        if name not in ANGLES:
            raise unknown_name("curve", name, (*_NUMBERS, *ANGLES))
        return times, self._angle(name)

    def _angle(self, name: str) -> Floats:
        values = np.full(len(self._samples), math.nan)
        if poses := [sample.poses for sample in self._samples if sample.poses is not None]:
            is_posed = [sample.poses is not None for sample in self._samples]
            values[is_posed] = anatomic_angle(name, np.array(poses)[..., 3:])
        return values
