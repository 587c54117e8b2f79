"""Choosing the moments of a recording that the body fit looks at."""

from collections.abc import Iterable

import numpy as np

from livetrack.arrays import Floats
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.checks.misfit import Misfit
from livetrack.calibration.fit.glimpse import Glimpse, figure_m
from livetrack.geometry.quaternions import IDENTITY
from livetrack.geometry.rotations import unit_length
from livetrack.pipeline.pipeline import PerformerPipeline
from livetrack.pipeline.presets import UNLOCKED
from livetrack.pipeline.result import StepResult
from livetrack.progress import Say
from livetrack.tracking.frame import Frame

MOST_GLIMPSES = 240
_LOOK_INTERVAL_S = 0.08
_SHORTEST_STEP_S = 0.006  # a faster recording is thinned to about the usual rate of a run
_UNNOTICED_S = 6.0  # trouble may have begun this long before it is noticed
_NOVEL_M = 0.05  # a pose is novel once some joint has moved this far, about the hips, since the last novel one
_FEWEST_DEVICES = 2  # one alone says nothing about the body that carries it


class GlimpseCollector:
    """Keeps poses that differ from each other, spread over all the steps that it is shown.

    Whenever there are too many, every other one is dropped and the rest are taken half as often, which bounds memory.
    Steps in a misfit, and just before it, are left out.
    """

    def __init__(self) -> None:
        self.misfits: list[Misfit] = []
        self._kept: list[tuple[float, Glimpse]] = []  # each with its time
        self.novel_count = 0  # of the poses that could have been kept
        self._stride = 1
        self._last_shape: Floats = np.array(np.inf)
        self._looked_at = -np.inf

    @property
    def glimpses(self) -> list[Glimpse]:
        return [glimpse for _, glimpse in self._kept]

    def see(self, result: StepResult) -> None:
        """Take in the next step."""
        if result.misfit and result.misfit not in self.misfits[-1:]:
            self.misfits.append(result.misfit)
            self.take_back(result.frame.time, result.misfit.start_s)
        if result.misfit or not (result.calibration and self._is_novel(result)):
            return
        self.novel_count += 1
        if self.novel_count % self._stride == 0 and result.trusted_mounts().sum() >= _FEWEST_DEVICES:
            self._kept.append((result.frame.time, _glimpse_of(result, result.calibration.floor_y)))
            if len(self._kept) > MOST_GLIMPSES:
                self._kept = self._kept[::2]
                self._stride *= 2

    def take_back(self, noticed_s: float, began_s: float = np.inf) -> None:
        """Drop the glimpses that trouble may have spoiled. That counts as a novelty, as any fit of them is outdated."""
        since_s = min(noticed_s - _UNNOTICED_S, began_s)
        self._kept = [(time, glimpse) for time, glimpse in self._kept if time < since_s]
        self.novel_count += 1

    def _is_novel(self, result: StepResult) -> bool:
        """Return whether the body has a new shape in this step, and remember it if so."""
        solution = result.solution
        if not solution or result.frame.time - self._looked_at < _LOOK_INTERVAL_S:
            return False
        self._looked_at = result.frame.time
        shape = figure_m(solution.positions, solution.rotations)
        if abs(shape - self._last_shape).max() < _NOVEL_M:
            return False
        self._last_shape = shape
        return True


def collect_glimpses(frames: Iterable[Frame], calibration: Calibration, say: Say | None = None) -> list[Glimpse]:
    """Solve the frames, and return poses that differ from each other, spread over all that the calibration fits."""
    pipeline = PerformerPipeline(calibration, preset=UNLOCKED)
    collector = GlimpseCollector()
    solved_at = -np.inf
    for frame in frames:
        if frame.time - solved_at >= _SHORTEST_STEP_S:
            solved_at = frame.time
            collector.see(pipeline.step(frame))
    if say and collector.misfits:
        say(f"{collector.misfits[0].describe()} The fit leaves that movement out. livetrack faults gives the mend.")
    return collector.glimpses


def _glimpse_of(result: StepResult, floor_y: float) -> Glimpse:
    assert result.solution
    tracked = result.trusted_mounts()
    positions = result.frame.positions[result.mount_slots] - (0.0, floor_y, 0.0)
    rotations = result.frame.rotations[result.mount_slots].astype(float)
    positions[~tracked] = 0.0
    rotations[~tracked] = IDENTITY
    return Glimpse(positions, unit_length(rotations), tracked, result.solution.local_poses.copy())
