"""Telling noise from movement: it is what a smooth curve through the samples leaves over."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import make_lsq_spline
from scipy.signal import welch

from livetrack.arrays import Floats, true_spans
from livetrack.evaluation.streams.stream import Stream
from livetrack.geometry.rotations import difference

_STILL_M, _STILL_RAD = 0.03, 0.1  # the range of a device that is only creeping
_SHORTEST_SPAN = 32  # samples
_LOUDEST_WINDOW = 2.5  # times the median's power; in a louder one, impacts show through


@dataclass(frozen=True)
class Detrending:
    """A least-squares cubic spline with a knot every so many samples."""

    knot_samples: int
    is_still: bool

    @classmethod
    def suiting(cls, rate_hz: float, is_still: bool) -> "Detrending":
        """The curve of a still device is too stiff to follow its noise. That of a moving one follows up to 10 Hz."""
        return cls(max(round(rate_hz), 100) if is_still else max(int(0.05 * rate_hz + 0.3), 4), is_still)

    def trend(self, times: Floats, values: Floats) -> Floats:
        pieces = max(round(len(times) / self.knot_samples), 1)
        knots = times[np.linspace(0, len(times) - 1, pieces + 1).round().astype(int)]
        return make_lsq_spline(times, values, np.pad(knots, 3, "edge"), method="norm-eq")(times)

    def quiet(self, residuals: Floats) -> Floats:
        if self.is_still:
            return residuals
        windows = residuals[: len(residuals) // _SHORTEST_SPAN * _SHORTEST_SPAN].reshape(-1, _SHORTEST_SPAN, 6)
        power = np.mean(windows[..., :3] ** 2, axis=(1, 2))
        return windows[power <= _LOUDEST_WINDOW * np.median(power)].reshape(-1, 6)


def autocovariance(residuals: Floats, lag: int) -> Floats:
    return np.mean(residuals[lag:] * residuals[: len(residuals) - lag], axis=0)


@dataclass(frozen=True, eq=False)
class NoiseSample:
    residuals: Floats  # (samples, 6): along the world's axes in metres, and about them in radians
    rate_hz: float
    detrending: Detrending

    @property
    def above_hz(self) -> float:
        return 0.5 * self.rate_hz / self.detrending.knot_samples

    @property
    def spreads(self) -> Floats:
        """Standard deviations, with the share of white noise that the curve took put back."""
        return np.sqrt(autocovariance(self.residuals, 0) / (1.0 - 1.0 / self.detrending.knot_samples))

    @property
    def autocorrelation(self) -> Floats:
        """The correlation of each sample's noise with the next's."""
        return autocovariance(self.residuals, 1) / np.maximum(autocovariance(self.residuals, 0), 1e-30)

    def spectrum(self) -> tuple[Floats, Floats]:
        """Frequencies, and the position's power density in m2/Hz on an average axis."""
        hz, density = welch(self.residuals[:, :3], self.rate_hz, nperseg=min(128, len(self.residuals)), axis=0)
        shown = (hz >= self.above_hz) & (hz < 0.499 * self.rate_hz)
        return hz[shown], density[shown].mean(axis=1)


def is_still(stream: Stream) -> bool:
    low, high = np.percentile(np.hstack([stream.positions, 2.0 * stream.rotations]), [5, 95], axis=0)
    return bool((high - low)[:3].max() < _STILL_M and (high - low)[3:].max() < _STILL_RAD)


def noise_of(stream: Stream, still: bool | None = None) -> NoiseSample | None:
    """Return a stream's noise, or None if no stretch of it is long enough."""
    spans = [
        slice(start, stop + 1) for start, stop in true_spans(stream.unbroken) if stop + 1 - start >= _SHORTEST_SPAN
    ]
    if not spans:
        return None
    detrending = Detrending.suiting(stream.rate_hz, is_still(stream) if still is None else still)
    residuals = []
    for span in spans:
        positions = stream.positions[span]
        rotations = stream.rotations[span]
        trend = detrending.trend(stream.times[span] - stream.times[span][0], np.hstack([positions, rotations]))
        residuals.append(np.hstack([positions - trend[:, :3], difference(rotations, trend[:, 3:])]))
    return NoiseSample(detrending.quiet(np.vstack(residuals)), stream.rate_hz, detrending)


def slopes(times: Floats, values: Floats) -> Floats:
    """Return the slope of the least-squares line through each column."""
    centred = times - times.mean()
    return centred @ values / max(centred @ centred, 1e-30)
