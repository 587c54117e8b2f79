"""The last seconds of a service's figures, for plots."""

import math
from collections import deque
from collections.abc import Mapping

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONES
from livetrack.errors import unknown_name
from livetrack.evaluation.anatomic import ANGLES, anatomic_angle

SPAN_S = 10.0
_INTERVAL_S = 0.02
_FIGURES = ("rate_hz", "step_ms", "error_cm", "difference_mm")


class Traces:
    def __init__(self) -> None:
        self._samples: deque[tuple[float, Mapping[str, float], Floats | None]] = deque()

    def add(self, now: float, numbers: Mapping[str, float], poses: Floats | None) -> None:
        if not self._samples or now - self._samples[-1][0] >= _INTERVAL_S:
            differences = [value for name, value in numbers.items() if " " in name and math.isfinite(value)]
            mean = {"difference_mm": sum(differences) / len(differences)} if differences else {}
            self._samples.append(
                (now, {**numbers, **mean}, poses if poses is None or len(poses) == len(BONES) else None)
            )
            while now - self._samples[0][0] > SPAN_S:
                self._samples.popleft()

    def curve(self, name: str) -> tuple[Floats, Floats]:
        """Seconds before the latest sample, as negative numbers, and the values; NaN where nothing was heard."""
        times = np.array([time - self._samples[-1][0] for time, _, _ in self._samples])
        if name.partition(" ")[0] in _FIGURES:
            return times, np.array([numbers.get(name, math.nan) for _, numbers, _ in self._samples])
        if name not in ANGLES:
            raise unknown_name("curve", name, (*_FIGURES, *ANGLES))
        posed, values = [poses for _, _, poses in self._samples if poses is not None], np.full(len(times), math.nan)
        if posed:
            values[[poses is not None for _, _, poses in self._samples]] = anatomic_angle(
                name, np.array(posed)[..., 3:]
            )
        return times, values
