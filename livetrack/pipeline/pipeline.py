"""The one function that live capture, replay, offline solving and tests all run."""

import numpy as np

from livetrack.animation.filters.ground import Space
from livetrack.animation.filters.settings import FILTERS, Filters
from livetrack.arrays import Floats, Ints
from livetrack.body.humanoid import average_rest_positions, humanoid
from livetrack.body.motion import Motion
from livetrack.calibration.calibration import Calibration, Mount
from livetrack.calibration.watch import PoseWatch
from livetrack.geometry.batches import compile_batches
from livetrack.geometry.quaternions import IDENTITY, heading_of, rotate
from livetrack.pipeline.body_solver import BodySolver
from livetrack.pipeline.device_goals import WORN, report
from livetrack.pipeline.filtering import Filtering
from livetrack.pipeline.presets import ANIMATION, Preset
from livetrack.pipeline.solution import Solution
from livetrack.tracking.frame import Device, Frame, blank_samples
from livetrack.tracking.gate import OK, Gate, judge

_NOTHING_WORN = np.zeros(0, WORN)


class Pipeline:
    """Solves a stream of frames. It has no clock, file or socket: the same frames always give the same solutions."""

    _preset = ANIMATION
    _filtering: Filtering | None = None

    def __init__(self, calibration: Calibration | None = None) -> None:
        """With no calibration, it watches for a T-pose."""
        self._gate = Gate()
        self._devices: tuple[Device, ...] = ()
        self._calibration: Calibration | None = None
        self._solver: BodySolver | None = None
        self._watch = None if calibration else PoseWatch()
        if calibration:
            self._adopt(calibration)

    @property
    def calibration(self) -> Calibration | None:
        """The calibration in force."""
        return self._calibration

    def step(self, frame: Frame) -> Solution | None:
        """The body at the frame's time, or None while there is no calibration."""
        if frame.devices is not self._devices:
            self._devices = frame.devices
            self._gate.follow(frame.devices)
            if self._solver:
                self._solver.follow(frame.devices)
        solution = None
        if self._solver:
            solution = (self._filtering or self._solver).step(frame, self._gate.tracks)
        else:
            judge(self._gate.tracks, frame.samples, float(frame.time))
        if self._watch and (found := self._watch.observe(frame, self._gate.tracks["health"] == OK)):
            self._watch = None
            solution = self._adopt(found).step(frame, self._gate.tracks)
        return solution

    def _adopt(self, calibration: Calibration) -> BodySolver | Filtering:
        self._calibration, self._solver = calibration, BodySolver(calibration, self._preset)
        self._solver.follow(self._devices)
        return self._solver


class ObservedPipeline(Pipeline):
    """What livetrack's own displays need to see, kept off the public class."""

    _unfiltered_space = Space()

    def __init__(
        self,
        calibration: Calibration | None = None,
        preset: Preset = ANIMATION,
        without_tpose: bool = False,
        filters: Filters | None = None,
    ) -> None:
        self._preset, self.filters, self._without_tpose = preset, filters or Filters(), without_tpose
        super().__init__(calibration)
        if without_tpose and not calibration:
            self._watch = PoseWatch(without_tpose)

    def adopt(self, calibration: Calibration) -> None:
        """Put another calibration in force from the next frame on."""
        self._watch = None
        self._adopt(calibration)

    def _adopt(self, calibration: Calibration) -> BodySolver | Filtering:
        self._filtering, solver = None, super()._adopt(calibration)
        self._unfiltered_space = Space(calibration.floor_y)
        self.use_filters(self.filters)
        return self._filtering or solver

    def use_filters(self, filters: Filters) -> None:
        """From the next frame on."""
        self.filters = filters
        if self._calibration and self._solver and (self._filtering or filters != Filters()):
            self._filtering = self._filtering or Filtering(self._calibration, self._solver)
            self._filtering.use(filters)

    def recalibrate(self) -> None:
        """Watch for a calibration pose again. Until then, the calibration in force stays so."""
        self._watch = PoseWatch(self._without_tpose)

    def stop_watching(self) -> None:
        self._watch = None

    @property
    def space(self) -> Space:
        """Where the last frame's devices are, seen from the body."""
        return self._filtering.space if self._filtering else self._unfiltered_space

    def unsmoothed(self, frame: Frame, solution: Solution) -> tuple[Frame, Solution]:
        """The last step's frame and solution as the solver had them, so that one can be held against the other."""
        return (self._filtering and self._filtering.solved) or (frame, solution)

    def planted(self) -> list[int]:
        """Whether the left and the right foot are."""
        return self._solver.planted.tolist() if self._solver else [0, 0]

    def mount_slots(self) -> Ints:
        """Where each of the calibration's devices is in the last frame, or -1."""
        assert self._solver
        return self._solver.worn["slot"]

    @property
    def watch(self) -> PoseWatch | None:
        return self._watch

    def health(self) -> Ints:
        """The gate's verdict, a Status, on each device of the last frame."""
        return self.report()[0]

    def report(self) -> tuple[Ints, Floats]:
        """That, and how far each is from where the body carries it; NaN if it is not in use."""
        return report(self._solver.worn if self._solver else _NOTHING_WORN, self._gate.tracks)


def compile_pipeline(with_filters: bool = False) -> None:
    """Load or compile everything that `step` runs, so that no live frame has to wait for it."""
    frame = Frame(0.0, (Device("warm-up"),), blank_samples(1))
    mount = Mount("warm-up", "head", np.zeros(3), np.array(IDENTITY))
    body = humanoid(average_rest_positions(1.7))
    Pipeline().step(frame)
    Pipeline(Calibration(body, (mount,))).step(frame)
    if with_filters:
        ObservedPipeline(Calibration(body, (mount,)), filters=Filters(frozenset(FILTERS))).step(frame)
        rotate(IDENTITY, (0.0, 0.0, 0.0))
        heading_of(IDENTITY)
    ObservedPipeline().report()
    compile_batches()
    Motion.rigid(body, body.offsets[:1], np.tile(IDENTITY, (1, len(body.names), 1)), 0.0).world_poses()
