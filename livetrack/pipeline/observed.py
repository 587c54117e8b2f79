"""A step's findings, fetched afterwards, for the callers that do not read a StepResult yet."""

from livetrack.animation.filters.ground import Space
from livetrack.animation.filters.settings import Filters
from livetrack.arrays import Floats, Ints
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.pose.watch import PoseWatch
from livetrack.pipeline.pipeline import PerformerPipeline
from livetrack.pipeline.presets import ANIMATION, Preset
from livetrack.pipeline.solution import Solution
from livetrack.tracking.frame import Frame


class ObservedPipeline:
    def __init__(
        self,
        calibration: Calibration | None = None,
        preset: Preset = ANIMATION,
        without_tpose: bool = False,
        filters: Filters | None = None,
    ) -> None:
        self.filters = filters or Filters()
        self._without_tpose = without_tpose
        self._own = PerformerPipeline(
            calibration, watch=None if calibration else PoseWatch(without_tpose), preset=preset, filters=filters
        )
        self.adopt = self._own.adopt

    @property
    def calibration(self) -> Calibration | None:
        return self._own.calibration

    @property
    def watch(self) -> PoseWatch | None:
        return self._own.watch

    @property
    def space(self) -> Space:
        return self.last.space

    def step(self, frame: Frame) -> Solution | None:
        self.last = self._own.step(frame)
        return self.last.solution

    def use_filters(self, filters: Filters) -> None:
        self.filters = filters
        self._own.use_filters(filters)

    def recalibrate(self) -> None:
        self._own.watch = PoseWatch(self._without_tpose)

    def stop_watching(self) -> None:
        self._own.watch = None

    def planted(self) -> list[int]:
        return list(self.last.planted)

    def mount_slots(self) -> Ints:
        return self.last.mount_slots

    def health(self) -> Ints:
        return self.last.health

    def report(self) -> tuple[Ints, Floats]:
        return self.last.health, self.last.fit_errors_m
