"""A hardware model from a real recording."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import nnls
from scipy.signal import lfilter

from livetrack.arrays import Floats
from livetrack.errors import LivetrackError
from livetrack.evaluation.streams.noise import NoiseSample, autocovariance, noise_of, slopes
from livetrack.evaluation.streams.stream import Stream, key_of, streams_of
from livetrack.geometry.quaternions import IDENTITY
from livetrack.geometry.rotations import difference
from livetrack.simulation.models import Model, Stage
from livetrack.simulation.stream import VirtualStream
from livetrack.tracking.frame import Device, Frame

_LAG_WEIGHTS = {0: 6.0, 1: 6.0, 2: 1.5, 3: 1.0, 5: 1.0, 8: 1.0, 13: 1.0, 21: 1.0}
_TIME_CONSTANTS = (0.0, 1.0, 2.0, 6.0, 24.0, 100.0, 400.0, 1600.0)  # in samples
_TRIALS = 64
_LONGEST_TRIAL = 6000
_CHECK_SAMPLES = 6000
_UNITS = np.array([1000.0] * 3 + [np.degrees(1.0)] * 3)


def _short(value: Any) -> Any:
    return [_short(item) for item in value] if np.ndim(value) else float(f"{value:.3g}")


def _slow_variance(times: Floats, trend: Floats) -> Floats:
    return np.var(trend - np.outer(times, slopes(times, trend)), axis=0)


def _signature(noise: NoiseSample, time_constant: float, count: int) -> Floats:
    """What the measurement would show of a unit process with this time constant: the curve takes some of any."""
    kept = np.exp(-1.0 / time_constant) if time_constant else 0.0
    times = np.arange(float(count))
    white = np.random.default_rng(0).standard_normal((count + 1, _TRIALS))
    process, _ = lfilter([np.sqrt(1.0 - kept**2)], [1.0, -kept], white[1:], axis=0, zi=kept * white[:1])
    trend = noise.detrending.trend(times, process)
    return np.mean(
        [*(autocovariance(process - trend, lag) for lag in _LAG_WEIGHTS), _slow_variance(times, trend)], axis=1
    )


def _noise_stages(stream: Stream, noise: NoiseSample) -> list[Stage]:
    """Return, on each axis, the mix of white and correlated noise that best gives the measured autocovariance."""
    still = noise.detrending.is_still
    count = min(len(noise.residuals), _LONGEST_TRIAL)
    ladder = [each for each in _TIME_CONSTANTS if each <= (count / 2 if still else noise.detrending.knot_samples / 2)]
    signatures = np.array([_signature(noise, each, count) for each in ladder]).T
    poses = np.hstack([stream.positions, difference(stream.rotations, stream.rotations[:1])])
    times = stream.times[:count] - stream.times[0]
    slow = _slow_variance(times, noise.detrending.trend(times, poses[:count]))
    measured = np.array([*(autocovariance(noise.residuals, lag) for lag in _LAG_WEIGHTS), slow])
    variances = np.zeros((len(ladder), 6))
    for axis, wanted in enumerate(measured.T):
        weights = np.array([*_LAG_WEIGHTS.values(), still * wanted[0] / (wanted[0] + wanted[-1] + 1e-30)])
        variances[:, axis] = nnls(weights[:, None] * signatures, weights * wanted * _UNITS[axis] ** 2)[0]
    stages = [
        Stage(
            "noise",
            {
                **{name: _short(own) for name, own in (("mm", spreads[:3]), ("degrees", spreads[3:])) if own.any()},
                "correlation_ms": _short(1000.0 * each / noise.rate_hz),
            },
        )
        for each, spreads in zip(ladder, np.sqrt(variances).round(5), strict=True)
        if spreads.any()
    ]
    if still:
        velocity = 1000.0 * slopes(stream.times, stream.positions)
        if limit_mm := round(float(np.linalg.norm(velocity) * np.ptp(stream.times)), 3):
            stages.insert(0, Stage("drift", {"mm_s": _short(velocity), "limit_mm": limit_mm}))
    return stages


def _fault_stages(streams: list[Stream]) -> list[Stage]:
    """Faults are rare, so all devices share one estimate."""
    minutes = sum(np.ptp(stream.all_times) for stream in streams) / 60.0
    faults = [s.faults_s() for s in streams]
    pooled = {kind: [spell for own in faults for spell in own[kind]] for kind in faults[0]}
    return [
        Stage(
            kind,
            {
                "per_minute": _short(min(len(spells) / minutes, 600)),
                "ms": _short(np.clip(1000.0 * np.mean(spells), 1, 6e4)),
            },
        )
        for kind, spells in pooled.items()
        if spells
    ]


def _check(key: str, real: NoiseSample, model: Model) -> dict[str, Any]:
    """The real figures beside those of the model on a device that stands still."""
    devices = (Device(key, key),)
    stream = VirtualStream(model, 0)
    ideal = (Frame.from_poses(step / real.rate_hz, devices, 1.0, IDENTITY) for step in range(_CHECK_SAMPLES))
    (simulated,) = streams_of(stream.frames(ideal))
    row: dict[str, Any] = {"device": key, "was": "still" if real.detrending.is_still else "moving"}
    for name, noise in (("real", real), ("model", noise_of(simulated, real.detrending.is_still))):
        row[f"{name}_jitter_mm"] = noise and _short(1000.0 * noise.spreads[:3])
        row[f"{name}_autocorrelation"] = noise and noise.autocorrelation[:3].round(2).tolist()
    return row


def fit_model(streams: list[Stream]) -> tuple[list[Stage], list[dict[str, Any]]]:
    """The stages, and for each device how well they match. A device that they do not name gets the median's noise."""
    found = [(stream, noise) for stream in streams if (noise := noise_of(stream))]
    if not found:
        raise LivetrackError("No device is tracked for long enough to fit a model. Record some seconds at least.")
    rate_hz, jitter_s = np.median([(stream.rate_hz, stream.timing_jitter_s) for stream, _ in found], axis=0)
    own = {key_of(stream, streams): _noise_stages(stream, noise) for stream, noise in found}
    typical = sorted(found, key=lambda pair: pair[1].spreads[:3].sum())[len(found) // 2][0]
    stages = [
        Stage(
            "rate",
            {
                "hz": round(float(np.clip(rate_hz, 1, 2000)), 2),
                "jitter_ms": round(min(1000.0 * float(jitter_s), 100), 2),
            },
        ),
        *(stage for stage in own[key_of(typical, streams)] if len(own) == 1 or stage.kind == "noise"),
        *(replace(stage, devices=(key,)) for key in own for stage in own[key] if len(own) > 1),
    ]
    faultless = Model("fitted", (tuple(stages),))
    checks = [_check(key_of(stream, streams), noise, faultless) for stream, noise in found]
    return stages + _fault_stages([stream for stream, _ in found]), checks
