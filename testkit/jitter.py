"""Measures of a filter: jitter and lag, on the demo's performer with six trackers."""

from functools import cache

import numpy as np

from livetrack.animation.filters.settings import Filters
from livetrack.animation.hindsight import smooth
from livetrack.arrays import Floats
from livetrack.body.humanoid import both_sides
from livetrack.body.motion import Motion
from livetrack.calibration.calibration import Calibration
from livetrack.pipeline.pipeline import PerformerPipeline
from livetrack.simulation.demo import perform
from livetrack.simulation.layouts import PRESETS
from livetrack.simulation.models import Model, Stage
from livetrack.simulation.stream import VirtualStream

_NOISE = Model("noisy", ((Stage("noise", {"mm": 1.0, "degrees": 0.2}),),))
_JOINTS = both_sides("Hand", "LowerArm", "LowerLeg")


@cache
def _motion(rate_hz: float) -> Motion:
    return perform(rate_hz)


@cache
def _solved(
    filters_key: tuple[frozenset[str], tuple[tuple[str, object], ...]], rate_hz: float, is_noisy: bool
) -> Floats:
    motion, layout = _motion(rate_hz), PRESETS["6"]
    pipeline = PerformerPipeline(
        Calibration(motion.skeleton, layout.true_mounts(motion.skeleton)),
        filters=Filters(filters_key[0], dict(filters_key[1])),
    )
    frames = VirtualStream(_NOISE if is_noisy else Model("ideal"), 0).frames(layout.frames(motion))
    return np.array([step.solution.positions[_JOINTS] for step in map(pipeline.step, frames) if step.solution])


def jitter_and_lag(filters: Filters, rate_hz: float) -> tuple[float, float, float]:
    """Of the hands, elbows and knees: jitter in mm, lag in ms, and how far the filter moves them in mm.

    Jitter is the fast part of what the noise adds. Lag is the delay that best explains how the
    filtered motion differs from the plain one.
    """
    plain_key, key = ((each.on, tuple(each.parameters.items())) for each in (Filters(), filters))
    plain, clean, noisy = _solved(plain_key, rate_hz, False), _solved(key, rate_hz, False), _solved(key, rate_hz, True)
    shake = noisy - clean - smooth(noisy - clean, 1.0 / rate_hz, 0.04)
    velocities = np.gradient(plain, 1.0 / rate_hz, axis=0)
    lag_s = np.sum((plain - clean) * velocities) / np.sum(velocities**2)
    moved_m = np.linalg.norm(clean - plain, axis=-1).mean()
    return (
        1000.0 * float(np.linalg.norm(shake, axis=-1).mean()),
        1000.0 * float(lag_s),
        1000.0 * float(moved_m),
    )
