"""A whole recording solved as it was live, and held in memory on an even time grid."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from livetrack.arrays import Bools, Floats
from livetrack.body.motion import Motion
from livetrack.geometry.quaternions import IDENTITY
from livetrack.geometry.resampling import Resampler
from livetrack.pipeline.observed import ObservedPipeline
from livetrack.tracking.frame import Frame
from livetrack.tracking.gate import OK

_UNKNOWN = np.array([np.nan, np.nan, np.nan, *IDENTITY])


@dataclass(frozen=True, eq=False)
class Replayed:
    motion: Motion
    device_poses: Floats  # (frames, mounts, 7), on the floor at y = 0
    trusted: Bools  # (frames, mounts)
    first_time: float


def replay(frames: Iterable[Frame], pipeline: ObservedPipeline, fps: float, rows_per_frame: int) -> Replayed:
    """With `rows_per_frame` rows for each frame of a BVH at `fps`."""
    calibration = pipeline.calibration
    assert calibration
    rows: list[Floats] = []
    resampler, first_time, last_time = None, 0.0, 0.0
    for frame in frames:
        solution = pipeline.step(frame)
        assert solution
        if resampler is None:
            resampler, first_time = Resampler(fps * rows_per_frame, frame.time), frame.time
        slots, last_time = pipeline.mount_slots(), frame.time
        devices = np.tile(_UNKNOWN, (len(slots), 1))
        if frame.devices:
            trusted = (slots >= 0) & (pipeline.health()[slots] == OK)
            devices[trusted] = pipeline.space.poses_of(frame)[slots[trusted]]
        rows += resampler.add(frame.time, np.vstack([solution.local_poses, devices]))
    assert resampler
    count = int((last_time - first_time) * fps + 0.5) * rows_per_frame + 1
    poses = np.array([*rows, *resampler.finish(rows_per_frame)][:count])
    poses[..., 3:] /= np.linalg.norm(poses[..., 3:], axis=-1, keepdims=True)
    body, devices = np.split(poses, [len(calibration.body.names)], axis=1)
    motion = Motion.rigid(calibration.body, body[:, 0, :3], body[..., 3:].copy(), 1.0 / (fps * rows_per_frame))
    return Replayed(motion, devices.copy(), np.isfinite(devices[..., 0]), first_time)
