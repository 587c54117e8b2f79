"""Choosing the moments of a recording that the body fit looks at."""

from collections.abc import Iterable

import numpy as np

from livetrack.arrays import Floats
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.fit.glimpse import Glimpse
from livetrack.geometry.quaternions import IDENTITY
from livetrack.geometry.rotations import inverse, rotate
from livetrack.pipeline.pipeline import PerformerPipeline
from livetrack.pipeline.presets import UNLOCKED
from livetrack.tracking.frame import Frame

MOST_GLIMPSES = 240
_LOOK_INTERVAL_S = 0.08
_NOVEL_M = 0.05  # a glimpse is kept once some joint has moved this far, about the hips, since the last


def collect_glimpses(frames: Iterable[Frame], calibration: Calibration) -> list[Glimpse]:
    """Poses that differ from each other, spread over the whole recording, in bounded memory."""
    pipeline = PerformerPipeline(calibration, preset=UNLOCKED)
    glimpses: list[Glimpse] = []
    last_shape: Floats = np.array(np.inf)
    looked_at, novel_count, stride = -np.inf, 0, 1
    for frame in frames:
        result = pipeline.step(frame)
        solution = result.solution
        if not solution or frame.time - looked_at < _LOOK_INTERVAL_S:
            continue
        looked_at = frame.time
        shape = rotate(inverse(solution.rotations[0]), solution.positions - solution.positions[0])
        if abs(shape - last_shape).max() < _NOVEL_M:
            continue
        last_shape, novel_count = shape, novel_count + 1
        slots = result.mount_slots
        tracked = result.trusted_mounts()
        if novel_count % stride == 0 and tracked.sum() >= 2:
            positions = np.where(tracked[:, None], frame.positions[slots] - (0.0, calibration.floor_y, 0.0), 0.0)
            rotations = np.where(tracked[:, None], frame.rotations[slots].astype(float), IDENTITY)
            rotations /= np.linalg.norm(rotations, axis=1, keepdims=True)
            glimpses.append(Glimpse(positions, rotations, tracked, solution.local_poses.copy()))
            if len(glimpses) > MOST_GLIMPSES:
                glimpses, stride = glimpses[::2], 2 * stride
    return glimpses
