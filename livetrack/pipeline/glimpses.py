"""Choosing the moments of a recording that the body fit looks at."""

from collections.abc import Iterable, Iterator

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.limbs import HIPS
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.fit.glimpse import Glimpse
from livetrack.geometry.quaternions import IDENTITY
from livetrack.geometry.rotations import inverse, rotate, unit_length
from livetrack.pipeline.pipeline import PerformerPipeline
from livetrack.pipeline.presets import UNLOCKED
from livetrack.pipeline.result import StepResult
from livetrack.tracking.frame import Frame

MOST_GLIMPSES = 240
_LOOK_INTERVAL_S = 0.08
_NOVEL_M = 0.05  # a pose is novel once some joint has moved this far, about the hips, since the last novel one
_FEWEST_DEVICES = 2  # one alone says nothing about the body that carries it


def collect_glimpses(frames: Iterable[Frame], calibration: Calibration) -> list[Glimpse]:
    """Return poses that differ from each other, spread over the whole recording.

    Whenever there are too many, every other one is dropped and the rest are taken half as often, which bounds memory.
    """
    glimpses: list[Glimpse] = []
    stride = 1
    for count, result in enumerate(_novel_results(frames, calibration), start=1):
        if count % stride == 0 and result.trusted_mounts().sum() >= _FEWEST_DEVICES:
            glimpses.append(_glimpse_of(result, calibration.floor_y))
            if len(glimpses) > MOST_GLIMPSES:
                glimpses = glimpses[::2]
                stride *= 2
    return glimpses


def _novel_results(frames: Iterable[Frame], calibration: Calibration) -> Iterator[StepResult]:
    """Solve every frame, and yield the results in which the body has a new shape."""
    pipeline = PerformerPipeline(calibration, preset=UNLOCKED)
    last_shape: Floats = np.array(np.inf)
    looked_at = -np.inf
    for frame in frames:
        result = pipeline.step(frame)
        solution = result.solution
        if not solution or frame.time - looked_at < _LOOK_INTERVAL_S:
            continue
        looked_at = frame.time
        shape = rotate(inverse(solution.rotations[HIPS]), solution.positions - solution.positions[HIPS])
        if abs(shape - last_shape).max() >= _NOVEL_M:
            last_shape = shape
            yield result


def _glimpse_of(result: StepResult, floor_y: float) -> Glimpse:
    assert result.solution
    tracked = result.trusted_mounts()
    positions = result.frame.positions[result.mount_slots] - (0.0, floor_y, 0.0)
    rotations = result.frame.rotations[result.mount_slots].astype(float)
    positions[~tracked] = 0.0
    rotations[~tracked] = IDENTITY
    return Glimpse(positions, unit_length(rotations), tracked, result.solution.local_poses.copy())
