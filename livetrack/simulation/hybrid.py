"""Lighthouse tracking: inertial dead reckoning, corrected by optical sweeps."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np

from livetrack.geometry.quaternions import difference, normalized
from livetrack.geometry.vectors import Vector, add, scale, subtract
from livetrack.plugins import Parameter
from livetrack.simulation.timing import Rate
from livetrack.simulation.virtualizer import DEGREE, MM, ZERO, Sample, follows, moved, random_vector


class Hybrid:
    """Inertial dead reckoning, corrected by optical sweeps. It gives samples at the inertial rate."""

    def __init__(
        self,
        rng: np.random.Generator,
        *,
        imu_hz: Annotated[float, Parameter("inertial samples a second", "Hz", 1, 2000)] = 366.0,
        optical_hz: Annotated[float, Parameter("sweeps a second", "Hz", 0.1, 2000)] = 120.0,
        accelerometer_noise: Annotated[float, Parameter("on each axis and sample", "m/s2", 0, 10)] = 0.05,
        gyro_noise: Annotated[float, Parameter("on each axis and sample", "deg/s", 0, 100)] = 0.2,
        scale_error: Annotated[float, Parameter("standard deviation of each sensor's gain", "", 0, 0.5)] = 0.02,
        optical_mm: Annotated[float, Parameter("noise of a sweep on each axis", "mm", 0, 100)] = 0.15,
        optical_degrees: Annotated[float, Parameter("noise of a sweep about each axis", "deg", 0, 45)] = 0.05,
        correction: Annotated[float, Parameter("the share of the error that a sweep removes", "", 0.01, 1)] = 0.4,
    ) -> None:
        self._rng = rng
        self._imu = Rate(rng, hz=imu_hz)
        self._sweep_s = 1.0 / min(optical_hz, imu_hz)
        self._accelerometer_noise = accelerometer_noise
        self._gyro_noise = gyro_noise * DEGREE
        self._accelerometer_gain, self._gyro_gain = (1.0 + scale_error * rng.standard_normal(2)).tolist()
        self._optical_m = optical_mm * MM
        self._optical_rad = optical_degrees * DEGREE
        self._correction = correction
        self._truth = self._estimate = Sample(0.0, ZERO, (0.0, 0.0, 0.0, 1.0), False)
        self._true_velocity: Vector | None = None
        self._velocity = ZERO
        self._next_sweep = 0.0

    def step(self, sample: Sample) -> Iterator[Sample]:
        for truth in self._imu.step(sample):
            if follows(self._truth, truth):
                self._reckon(truth)
                if truth.time >= self._next_sweep:
                    self._correct(truth)
            else:
                self._estimate = truth
                self._true_velocity = None
                self._next_sweep = truth.time + self._sweep_s
            self._truth = truth
            yield self._estimate

    def _reckon(self, truth: Sample) -> None:
        elapsed_s = truth.time - self._truth.time
        true_velocity = scale(subtract(truth.position, self._truth.position), 1.0 / elapsed_s)
        if self._true_velocity is None:
            self._true_velocity = self._velocity = true_velocity
        felt = scale(subtract(true_velocity, self._true_velocity), self._accelerometer_gain)
        self._velocity = add(add(self._velocity, felt), random_vector(self._rng, self._accelerometer_noise * elapsed_s))
        turn = scale(difference(truth.rotation, self._truth.rotation), self._gyro_gain)
        turn = add(turn, random_vector(self._rng, self._gyro_noise * elapsed_s))
        _, position, rotation, _ = moved(self._estimate, scale(self._velocity, elapsed_s), turn)
        self._estimate = Sample(truth.time, position, normalized(rotation))
        self._true_velocity = true_velocity

    def _correct(self, truth: Sample) -> None:
        """An alpha-beta filter, with Benedict and Bordner's ratio of gains."""
        seen = moved(truth, random_vector(self._rng, self._optical_m), random_vector(self._rng, self._optical_rad))
        miss = subtract(seen.position, self._estimate.position)
        alpha = self._correction
        self._velocity = add(self._velocity, scale(miss, alpha**2 / (2.0 - alpha) / self._sweep_s))
        turn = scale(difference(seen.rotation, self._estimate.rotation), alpha)
        self._estimate = moved(self._estimate, scale(miss, alpha), turn)
        self._next_sweep += self._sweep_s
