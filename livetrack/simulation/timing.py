"""Virtualizers that change when a pose is seen."""

from collections import deque
from collections.abc import Iterator
from typing import Annotated

import numpy as np

from livetrack.geometry.quaternions import difference
from livetrack.geometry.vectors import scale, subtract
from livetrack.plugins import Parameter
from livetrack.simulation.virtualizer import LONGEST_GAP_S, MS, Sample, between, follows, moved

_SAME_TIME_S = 2e-6  # times in text files are rounded
_VELOCITY_SPAN_S = 0.008
_SHORTEST_SILENCE_S = 0.06


class _Pace:
    """Tells a device that is slow from one that has fallen silent."""

    _usual_s = LONGEST_GAP_S

    def is_silence(self, waited_s: float) -> bool:
        is_silence = not 0.0 <= waited_s <= min(max(3.5 * self._usual_s, _SHORTEST_SILENCE_S), LONGEST_GAP_S)
        self._usual_s = (
            waited_s if waited_s < self._usual_s else self._usual_s + 0.2 * (min(waited_s, 1.0) - self._usual_s)
        )
        return is_silence


class Rate:
    """Samples at another rate, on a clock that may be unsteady."""

    def __init__(
        self,
        rng: np.random.Generator,
        *,
        hz: Annotated[float, Parameter("samples a second", "Hz", 1, 2000)] = 120.0,
        jitter_ms: Annotated[float, Parameter("standard deviation of each sample's time", "ms", 0, 100)] = 0.0,
    ) -> None:
        self._rng = rng
        self._period_s = 1.0 / hz
        self._jitter_s = jitter_ms * MS
        self._last: Sample | None = None
        self._origin = self._due = 0.0
        self._count = 0
        self._pace = _Pace()

    def step(self, sample: Sample) -> Iterator[Sample]:
        last = self._last
        self._last = sample
        if last is None or (
            self._pace.is_silence(sample.time - last.time) and not last.time <= sample.time <= self._due
        ):
            last = sample
            self._origin = sample.time
            self._due = sample.time
            self._count = 0
        while self._due <= sample.time + _SAME_TIME_S:
            yield sample if self._due >= sample.time - _SAME_TIME_S else between(last, sample, self._due)
            self._count += 1
            self._due = self._origin + self._count * self._period_s
            if self._jitter_s:
                most_s = 0.49 * self._period_s  # samples keep their order
                self._due += min(max(self._jitter_s * self._rng.standard_normal(), -most_s), most_s)


class Latency:
    """Poses from a while ago, carried forward by their velocity if there is prediction."""

    def __init__(
        self,
        rng: np.random.Generator,
        *,
        ms: Annotated[float, Parameter("how old each pose is", "ms", 0, 2000)] = 22.0,
        prediction_ms: Annotated[float, Parameter("how far ahead it is extrapolated", "ms", 0, 200)] = 0.0,
    ) -> None:
        self._delay_s = ms * MS
        self._prediction_s = prediction_ms * MS
        self._history: deque[Sample] = deque()
        self._older: deque[Sample] = deque()
        self._pace = _Pace()

    def step(self, sample: Sample) -> list[Sample]:
        if self._history and self._pace.is_silence(sample.time - self._history[-1].time):
            for history in (self._history, self._older):
                history.append(self._history[-1]._replace(tracked=False))
        pose = self._seen(self._history, sample, self._delay_s)
        if self._prediction_s:
            earlier = self._seen(self._older, sample, self._delay_s + _VELOCITY_SPAN_S)
            if follows(earlier, pose):
                spans = self._prediction_s / _VELOCITY_SPAN_S
                shift = subtract(pose.position, earlier.position)
                turn = difference(pose.rotation, earlier.rotation)
                pose = moved(pose, scale(shift, spans), scale(turn, spans))
        return [Sample(sample.time, pose.position, pose.rotation, pose.tracked)]

    @staticmethod
    def _seen(history: deque[Sample], newest: Sample, age_s: float) -> Sample:
        history.append(newest)
        while len(history) > 1 and history[1].time <= newest.time - age_s:
            history.popleft()
        return between(history[0], history[min(1, len(history) - 1)], newest.time - age_s)
