"""A performance held in memory: a body's motion and its props, from a recording or a clip."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from livetrack.animation.staging import Staging
from livetrack.arrays import Floats
from livetrack.body.motion import Motion
from livetrack.calibration.calibration import Calibration
from livetrack.geometry.rotations import continuous
from livetrack.offline.refine import refine
from livetrack.offline.replayed import replay
from livetrack.pipeline.observed import ObservedPipeline
from livetrack.tracking.frame import Frame
from livetrack.tracking.gate import OK
from livetrack.tracking.roles import PROP


@dataclass(frozen=True, eq=False)
class Performance:
    motion: Motion
    props: dict[str, Floats] = field(default_factory=dict)  # poses (frames, 7), by serial number

    def delayed(self, seconds: float) -> "Performance":
        """Its first frame is held for that long, to the nearest frame."""
        motion = self.motion
        rows = np.maximum(np.arange(-round(seconds / motion.frame_time_s), len(motion)), 0)
        return Performance(motion.part(rows), {name: own[rows] for name, own in self.props.items()})

    def staged(self, staging: Staging) -> "Performance":
        poses = np.array([staging.body(own) for own in self.motion.local_poses()])
        motion = Motion.rigid(self.motion.skeleton, poses[:, 0, :3], poses[..., 3:], self.motion.frame_time_s)
        return Performance(motion, {name: staging.things(own) for name, own in self.props.items()})


class _PropWatch:
    """Notes where props are, as the frames pass on their way through a pipeline."""

    def __init__(self, pipeline: ObservedPipeline) -> None:
        self._pipeline = pipeline
        self._rows: dict[str, list[Floats]] = {}

    def passing(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        first_time = None
        for frame in frames:
            yield frame  # when it comes back, the pipeline has judged it
            first_time = frame.time if first_time is None else first_time
            if slots := [slot for slot, device in enumerate(frame.devices) if device.role == PROP]:
                poses, health = self._pipeline.space.poses_of(frame), self._pipeline.health()
                for slot in (slot for slot in slots if health[slot] == OK):
                    row = np.append(frame.samples["time"][slot] - first_time, poses[slot])
                    self._rows.setdefault(frame.devices[slot].serial, []).append(row)

    def at(self, times: Floats) -> dict[str, Floats]:
        """A prop goes straight through the time that it is lost."""
        props = {}
        for serial, rows in self._rows.items():
            table = np.array(rows)
            table[:, 4:] = continuous(table[:, 4:])
            props[serial] = poses = np.stack([np.interp(times, table[:, 0], column) for column in table.T[1:]], axis=1)
            poses[:, 3:] /= np.linalg.norm(poses[:, 3:], axis=1, keepdims=True)
        return props


def solve_performance(
    frames: Iterable[Frame], calibration: Calibration, pipeline: ObservedPipeline, fps: float, refining: bool
) -> Performance:
    props = _PropWatch(pipeline)
    watched = props.passing(frames)
    motion = refine(watched, calibration, fps, pipeline) if refining else replay(watched, pipeline, fps, 1).motion
    return Performance(motion, props.at(np.arange(len(motion)) / fps))
