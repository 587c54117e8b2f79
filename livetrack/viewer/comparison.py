"""Two motions on the same frames, and how they differ."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.guessing import floor_under
from livetrack.body.humanoid import BONES
from livetrack.body.motion import Motion
from livetrack.errors import LivetrackError
from livetrack.evaluation.metrics import BUILT_IN, FOR_ANY_SKELETON
from livetrack.evaluation.pairing import on_shared_frames, paired
from livetrack.evaluation.scores import Choice, Score, score
from livetrack.formats.bvh.humanoid_clip import HumanoidClip
from livetrack.plugins import plugin_names
from livetrack.progress import Progress


@dataclass(frozen=True, eq=False)
class Comparison:
    reference: Motion
    estimate: Motion
    first_frame: int = 0  # where both begin, among the editor's frames
    notes: list[str] = field(default_factory=list)

    @property
    def metrics(self) -> list[str]:
        """The names of the metrics that can score these two motions."""
        if self.reference.skeleton.names != BONES:
            return list(FOR_ANY_SKELETON)
        return list(dict.fromkeys([*BUILT_IN, *plugin_names("metric")]))

    @cached_property
    def floor_y(self) -> float:
        return floor_under(self.reference)

    def distances_m(self, frame: int) -> Floats:
        """Return how far each joint is from the reference's, in a frame that is counted from `first_frame`."""
        true, _ = self.reference.pose(frame).world_poses()
        estimated, _ = self.estimate.pose(frame).world_poses()
        return np.linalg.norm(estimated - true, axis=1)

    def score(self, metric: str, /, **parameters: object) -> Score:
        choice = Choice("metric", metric, metric, parameters)
        if metric not in self.metrics:
            raise LivetrackError(f"The metric {metric!r} needs humanoids. Choose from: {', '.join(self.metrics)}.")
        return next(score(self.reference, self.estimate, [choice]))


def _comparison(reference: Motion, estimate: Motion, start_s: float, notes: list[str]) -> Comparison:
    return Comparison(reference, estimate, round(start_s / estimate.frame_time_s), notes)


def of_humanoids(
    reference: HumanoidClip, estimate: HumanoidClip, offset_s: float | None, progress: Progress
) -> Comparison:
    """Compare two people of any rigs, on the estimate's frames.

    `offset_s` is the estimate's time at the reference's first frame. Without it, it is found.
    """
    notes: list[str] = []
    true, estimated, start_s = paired(reference, estimate, offset_s, notes.append, on_estimate=True, progress=progress)
    return _comparison(true, estimated, start_s, notes)


def of_one_skeleton(reference: Motion, estimate: Motion, offset_s: float, progress: Progress) -> Comparison:
    """Compare two motions of the same skeleton, which need not be a person's, on the estimate's frames."""
    true, estimated, start_s = on_shared_frames(reference, estimate, offset_s, on_estimate=True, progress=progress)
    return _comparison(true, estimated, start_s, notes=[])
