"""The one step that live capture, replay, offline solving and tests all run."""

import numpy as np

from livetrack.animation.filters.settings import Filters
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.checks.slips import SlipWatch
from livetrack.calibration.pose.watch import PoseWatch
from livetrack.pipeline.body_solver import BodySolver
from livetrack.pipeline.device_goals import report
from livetrack.pipeline.filtering import Filtering
from livetrack.pipeline.presets import ANIMATION, Preset
from livetrack.pipeline.result import Calibrated, Event, StepResult
from livetrack.tracking.faults import FaultWatch
from livetrack.tracking.frame import Device, Frame
from livetrack.tracking.gate import OK, Gate


class _Body:
    """All that belongs to one calibration, and starts afresh with the next."""

    def __init__(self, calibration: Calibration, preset: Preset) -> None:
        self.calibration = calibration
        self.solver = BodySolver(calibration, preset)
        self.filtering = Filtering(calibration, self.solver)
        self.slips = SlipWatch(calibration)


class PerformerPipeline:
    """Follows one performer. It has no clock, file or socket, so the same frames always give the same results.

    While `watch` is set, each frame is shown to it, and the first calibration that it finds is adopted. With neither a
    calibration nor a watch, a step only judges the samples.
    """

    def __init__(
        self,
        calibration: Calibration | None = None,
        *,
        watch: PoseWatch | None = None,
        preset: Preset = ANIMATION,
        filters: Filters | None = None,
    ) -> None:
        self._preset = preset
        self._filters = filters or Filters()
        self._gate = Gate()
        self._faults = FaultWatch()
        self._devices: tuple[Device, ...] = ()
        self._body: _Body | None = None
        self._last_calibration = calibration  # that of the last step
        if calibration:
            self.adopt(calibration)
        self.watch = watch

    @property
    def calibration(self) -> Calibration | None:
        """The calibration in force."""
        return self._body.calibration if self._body else None

    def adopt(self, calibration: Calibration) -> None:
        """Put a calibration in force from the next frame on, and stop watching for one."""
        self.watch = None
        self._body = _Body(calibration, self._preset)
        self._body.solver.follow(self._devices)
        self._body.filtering.use(self._filters)

    def use_filters(self, filters: Filters) -> None:
        """Put filters in force from the next frame on."""
        self._filters = filters
        if self._body:
            self._body.filtering.use(filters)

    def step(self, frame: Frame) -> StepResult:
        """Judge the frame's samples, solve the body if there is a calibration, and return all that was found."""
        if frame.devices is not self._devices:
            self._follow(frame.devices)
        has_space_moved = self._gate.judge(frame)
        tracks = self._gate.tracks
        if self.watch and (found := self.watch.observe(frame, tracks["health"] == OK)):
            self.adopt(found)
        body = self._body
        if body is None:
            health = tracks["health"].copy()
            return StepResult(frame, health, np.full(len(health), np.nan), self._faults.observe(frame, health))

        if has_space_moved:
            body.solver.restart()
            body.filtering.restart()
        filtered, space = body.filtering.filter_devices(frame, tracks)
        solution = body.solver.step(filtered, tracks)
        health, fit_errors_m = report(body.solver.worn, tracks)

        events: list[Event] = []
        if body.calibration is not self._last_calibration:
            self._last_calibration = body.calibration
            events.append(Calibrated(body.calibration))
        events += self._faults.observe(frame, health)
        # Between the two kinds of filter the devices and the body agree, so one can be held against the other.
        events += body.slips.observe(filtered, solution.world_poses, health)
        return StepResult(
            frame=frame,
            health=health,
            fit_errors_m=fit_errors_m,
            events=events,
            calibration=body.calibration,
            solution=body.filtering.filter_pose(solution),
            mount_slots=body.solver.worn["slot"].copy(),
            planted=body.solver.planted.tolist(),
            space=space,
        )

    def _follow(self, devices: tuple[Device, ...]) -> None:
        self._devices = devices
        self._gate.follow(devices)
        if self._body:
            self._body.solver.follow(devices)
