"""Running a study's trials, and keeping each outcome so that it can resume."""

import json
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, product
from pathlib import Path

from livetrack.errors import LivetrackError, explain_file_errors
from livetrack.evaluation.scores import Choice
from livetrack.evaluation.studies.study import Study, StudyClip
from livetrack.evaluation.studies.trial import Outcome, Trial, run_trial
from livetrack.formats.bvh_reader import read_bvh_text
from livetrack.formats.files import whole_file
from livetrack.simulation.layouts import Layout
from livetrack.simulation.models import Model

Workers = AbstractContextManager[tuple[Executor, int]]
OUTPUTS = RESULTS, REPORT = "results.csv", "report.html"
_RUNS = "runs"
_FORMAT = {"format": "livetrack-run", "version": 1}


@dataclass(eq=False)
class Run:
    clip: StudyClip
    layout: Layout
    model: Model
    solver: Choice
    seed: int
    simulation_seed: int = 0
    outcome: Outcome | None = None


def _kept(path: Path) -> Outcome | None:
    try:
        document = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None
    return document if isinstance(document, dict) and document.items() >= _FORMAT.items() else None


class Runner:
    """The runs of a study, with those that its folder already holds filled in."""

    def __init__(self, study: Study, folder: Path) -> None:
        if not (folder / _RUNS).is_dir() and any((folder / name).exists() for name in OUTPUTS):
            raise LivetrackError(f"{folder} holds results that no study left there. Choose another folder with -o.")
        with explain_file_errors(folder, "write"):
            (folder / _RUNS).mkdir(parents=True, exist_ok=True)
        self._study, self._folder, self._text_of = study, folder, lru_cache(1)(read_bvh_text)
        self.runs = [
            Run(*each) for each in product(study.clips, study.layouts, study.models, study.solvers, study.seeds)
        ]
        for run, trial in self._trials():
            run.outcome = _kept(self._path_of(trial))

    @property
    def waiting(self) -> int:
        return sum(run.outcome is None for run in self.runs)

    def finish(self, workers: Workers, advance: Callable[[], None]) -> None:
        pending: dict[Future[Outcome], tuple[Run, Path]] = {}
        trials = self._trials()
        with workers as (executor, count):
            while True:
                for run, trial in islice(trials, 2 * count - len(pending)):  # only a few clips are in memory at once
                    pending[executor.submit(run_trial, trial)] = run, self._path_of(trial)
                if not pending:
                    return
                for future in wait(pending, 1.0, FIRST_COMPLETED).done:  # Windows sees Ctrl-C only between waits
                    self._keep(future, *pending.pop(future))
                    advance()

    def _keep(self, future: Future[Outcome], run: Run, path: Path) -> None:
        try:
            run.outcome = future.result()
        except BrokenExecutor:
            raise LivetrackError(
                f"A worker died near {run.clip.name}, perhaps for want of memory. Run the study again to go on, "
                "with fewer --jobs."
            ) from None
        except Exception as error:
            run.outcome = {"error": f"A worker failed: {error!r}. Check that it has livetrack and the same plug-ins."}
        if "error" not in run.outcome:
            with whole_file(path) as draft:
                draft.write_text(json.dumps(_FORMAT | run.outcome), "utf-8")

    def _path_of(self, trial: Trial) -> Path:
        return self._folder / _RUNS / f"{trial.fingerprint()}.json"

    def _trials(self) -> Iterator[tuple[Run, Trial]]:
        study = self._study
        for run in [run for run in self.runs if run.outcome is None]:
            try:
                text = self._text_of(run.clip.path)
            except LivetrackError as error:
                run.outcome = {"error": str(error)}
                continue
            setup = run.layout, run.model, run.solver, run.seed, study.calibration, study.metrics
            trial = Trial(run.clip.path.name, text, study.hints, *setup)
            run.simulation_seed = trial.simulation_seed
            yield run, trial
