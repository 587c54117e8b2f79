"""Running a study's trials, and keeping each outcome so that it can resume."""

import json
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, product
from pathlib import Path

from livetrack.errors import LivetrackError, explain_file_errors
from livetrack.evaluation.scores import Choice
from livetrack.evaluation.studies.study import Study, StudyClip
from livetrack.evaluation.studies.trial import Outcome, Trial, run_trial
from livetrack.formats.bvh.reader import read_bvh_text
from livetrack.formats.files import whole_file
from livetrack.simulation.layouts import Layout
from livetrack.simulation.models import Model

Workers = Callable[[], AbstractContextManager[tuple[Executor, int]]]
OUTPUTS = RESULTS, REPORT = "results.csv", "report.html"
_RUNS, _OWNER = "runs", "study.txt"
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


Job = tuple[Run, Trial]


def _kept(path: Path) -> Outcome | None:
    try:
        document = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None
    return document if isinstance(document, dict) and document.items() >= _FORMAT.items() else None


class Runner:
    """The runs of a study, with those that its folder already holds filled in."""

    def __init__(self, study: Study, folder: Path, overwrite: bool = False) -> None:
        owner = folder / _RUNS / _OWNER
        with explain_file_errors(folder, "write"):
            is_own = owner.is_file() and owner.read_text("utf-8") == study.identity
            if not (is_own or overwrite) and any((folder / name).exists() for name in OUTPUTS):
                raise LivetrackError(
                    f"{folder} holds other results. Choose another folder with -o, or pass --overwrite."
                )
            owner.parent.mkdir(parents=True, exist_ok=True)
            owner.write_text(study.identity, "utf-8")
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
        trials = self._trials()
        while suspects := self._run(workers, trials, advance):
            for run, trial in suspects:  # each alone, to see which kills its worker
                if self._run(workers, iter([(run, trial)]), advance):
                    run.outcome = {"error": "Its worker died, perhaps for want of memory."}
                    advance()

    def _run(self, workers: Workers, trials: Iterator[Job], advance: Callable[[], None]) -> list[Job]:
        """Return those that were under way, if a worker dies."""
        futures: dict[Future[Outcome], Job] = {}
        begun: list[Job] = []
        with workers() as (executor, count), suppress(BrokenExecutor):
            while True:
                for job in islice(trials, 2 * count - len(futures)):  # only a few clips are in memory at once
                    begun.append(job)
                    futures[executor.submit(run_trial, job[1])] = job
                if not futures:
                    break
                for future in wait(futures, 1.0, FIRST_COMPLETED).done:  # Windows sees Ctrl-C only between waits
                    run, trial = job = futures.pop(future)
                    self._keep(future, run, self._path_of(trial))
                    begun.remove(job)
                    advance()
        return begun

    def _keep(self, future: Future[Outcome], run: Run, path: Path) -> None:
        try:
            run.outcome = future.result()
        except BrokenExecutor:
            raise
        except Exception as error:
            run.outcome = {"error": f"A worker failed: {error!r}. Check that it has livetrack and the same plug-ins."}
        if "error" not in run.outcome:
            with whole_file(path) as draft:
                draft.write_text(json.dumps(_FORMAT | run.outcome), "utf-8")

    def _path_of(self, trial: Trial) -> Path:
        return self._folder / _RUNS / f"{trial.fingerprint()}.json"

    def _trials(self) -> Iterator[Job]:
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
