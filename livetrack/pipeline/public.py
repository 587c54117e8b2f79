"""`livetrack.Pipeline`: the part of a performer's pipeline that docs/python.md promises."""

from livetrack.animation.filters.settings import Filters
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.pose.watch import PoseWatch
from livetrack.pipeline.pipeline import PerformerPipeline
from livetrack.pipeline.solution import Solution
from livetrack.pipeline.warm_up import compile_pipeline
from livetrack.tracking.frame import Frame


class Pipeline:
    """Solves a stream of frames. It has no clock, file or socket: the same frames always give the same solutions."""

    def __init__(self, calibration: Calibration | None = None, *, keep_shifts: bool = False) -> None:
        """Solve with this calibration, or watch for a pose if none is given. `keep_shifts` is as the filter."""
        if not calibration:
            compile_pipeline()  # now, and not while the performer holds the pose
        filters = Filters().changed("keep_shifts", keep_shifts)
        self._pipeline = PerformerPipeline(calibration, watch=None if calibration else PoseWatch(), filters=filters)

    @property
    def calibration(self) -> Calibration | None:
        """The calibration in force."""
        return self._pipeline.calibration

    @property
    def is_settled(self) -> bool:
        """Whether there is a calibration that will not be replaced, as a casual pose's or an unsure facing's may be."""
        return self._pipeline.is_settled

    def step(self, frame: Frame) -> Solution | None:
        """Return the body at the frame's time, or None while there is no calibration."""
        return self._pipeline.step(frame).solution
