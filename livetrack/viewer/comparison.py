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
        """Those that can score these two."""
        if self.reference.skeleton.names != BONES:
            return list(FOR_ANY_SKELETON)
        return list(dict.fromkeys([*BUILT_IN, *plugin_names("metric")]))

    @cached_property
    def floor_y(self) -> float:
        return floor_under(self.reference)

    def distances_m(self, frame: int) -> Floats:
        """Of each joint, in one of the comparison's own frames."""
        true, estimated = (motion.pose(frame).world_poses()[0] for motion in (self.reference, self.estimate))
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
    """`offset_s` is the estimate's time at the reference's first frame."""
    notes: list[str] = []
    return _comparison(*paired(reference, estimate, offset_s, notes.append, True, progress), notes)


def of_one_skeleton(reference: Motion, estimate: Motion, offset_s: float, progress: Progress) -> Comparison:
    return _comparison(*on_shared_frames(reference, estimate, offset_s, True, progress), [])
