"""One run of a study. It carries all that it needs, so a worker needs no files."""

import hashlib
import zlib
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from livetrack.animation.retiming import motion_at
from livetrack.body.humanoid import BONES
from livetrack.body.motion import Motion
from livetrack.body.rigs.rig import Hints
from livetrack.calibration.calibration import Calibration
from livetrack.errors import LivetrackError
from livetrack.evaluation.scores import Choice, score
from livetrack.fitting.fit import fit_if_informative
from livetrack.fitting.glimpses import collect_glimpses
from livetrack.formats.bvh_reader import parse_bvh
from livetrack.formats.clips import humanoid_clip
from livetrack.offline.simulate import simulate_clip
from livetrack.pipeline.pipeline import ObservedPipeline
from livetrack.simulation.layouts import Layout
from livetrack.simulation.models import Model
from livetrack.tracking.frame import Frame

Outcome = dict[str, Any]  # "scores" and "warnings", or "error"
VERSION = version("livetrack")


@cache
def _code_digest() -> str:
    """Of livetrack's own files, since a checkout changes without a new version."""
    files = sorted(path for path in Path(__file__).parents[2].rglob("*") if path.suffix in (".py", ".npz"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def _centred(clip: Motion) -> Motion:
    """In the middle of the room, or a tilted space would punish a clip for where it happens to be in its file."""
    hips = clip.translations[:, 0]
    middle = (hips.min(axis=0) + hips.max(axis=0)) * (0.5, 0.0, 0.5)
    return Motion.rigid(clip.skeleton, hips - middle, clip.local_rotations, clip.frame_time_s)


@dataclass(frozen=True, eq=False)
class Trial:
    clip_name: str
    clip_text: str
    hints: Hints
    layout: Layout
    model: Model
    solver: Choice
    seed: int
    calibration: str
    metrics: list[Choice]
    livetrack_version: str = VERSION

    @property
    def simulation_seed(self) -> int:
        """Each clip has its own, or all would have their faults at the same times. Layouts and solvers share it."""
        return zlib.crc32(f"{self.seed} {self.clip_text}".encode())

    def fingerprint(self) -> str:
        """Of all that the outcome depends on."""
        trackers = [
            (t.serial, t.role, t.bone, np.array(t.offset_m).tolist(), t.turn.tolist()) for t in self.layout.trackers
        ]
        model = self.model.with_own(self.layout.models)
        about = self.hints, trackers, model, self.solver, self.seed, self.calibration, self.metrics, _code_digest()
        return hashlib.sha256(f"{about!r}{self.clip_text}".encode()).hexdigest()[:24]


def _found_calibration(frames: list[Frame], fitting: bool) -> Calibration:
    pipeline = ObservedPipeline()
    watch = pipeline.watch
    if not any(map(pipeline.step, frames)) or not pipeline.calibration:
        assert watch
        raise LivetrackError(watch.explain_failure("the simulated recording"))
    start = pipeline.calibration
    return fit_if_informative([(start, collect_glimpses(frames, start))])[0][0] if fitting else start


def _outcome(trial: Trial) -> Outcome:
    if trial.livetrack_version != VERSION:
        raise LivetrackError(f"A worker has livetrack {VERSION}. Install {trial.livetrack_version} there.")
    name = Path(trial.clip_name)
    read = humanoid_clip(parse_bvh(trial.clip_text, name), name, trial.hints)
    clip, warnings = _centred(read.standing()), list(read.warnings)
    simulation = simulate_clip(clip, trial.layout, trial.model, trial.simulation_seed)
    frames, calibration = list(simulation.frames(warnings.append)), simulation.calibration
    if trial.calibration != "true":
        calibration = _found_calibration(frames, trial.calibration == "fit")
    assert simulation.truth and calibration
    solved = trial.solver.make().solve(frames, calibration, 1.0 / clip.frame_time_s)
    if solved.skeleton.names != BONES or solved.duration_s < frames[-1].time - 2.0 * solved.frame_time_s:
        raise LivetrackError(f"The solver {trial.solver.name!r} must give the whole motion, on the calibration's body.")
    if not (np.isfinite(solved.translations).all() and np.isfinite(solved.local_rotations).all()):
        raise LivetrackError(f"The solver {trial.solver.name!r} gave poses that are not numbers.")
    times = (np.arange(len(clip)) + len(simulation.truth) - len(clip)) * clip.frame_time_s  # less the opening
    scores = score(clip, motion_at(solved, times, clip.frame_time_s), trial.metrics)
    return {"scores": {s.metric: {"unit": s.unit, "joints": s.summary()} for s in scores}, "warnings": warnings}


def run_trial(trial: Trial) -> Outcome:
    """Whatever goes wrong in one trial is its outcome, and the study goes on."""
    try:
        return _outcome(trial)
    except Exception as error:
        return {"error": str(error) if isinstance(error, LivetrackError) else f"{type(error).__name__}: {error}"}
