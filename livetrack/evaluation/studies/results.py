"""What a study found."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from livetrack.evaluation.scores import ALL, STATISTICS
from livetrack.evaluation.studies.running import Run
from livetrack.evaluation.studies.study import Study, Threshold
from livetrack.formats.lab.tidy_csv import write_table

_COLUMNS = (
    "clip",
    "group",
    "layout",
    "trackers",
    "model",
    "solver",
    "seed",
    "simulation_seed",
    "metric",
    "joint",
    "unit",
)


@dataclass(frozen=True)
class Setup:
    """All but the layout."""

    group: str
    model: str
    solver: str


def average(runs: Iterable[Run], metric: str, joints: Sequence[str], statistic: str = "mean") -> float:
    """Every run and joint counts equally. NaN if there is none."""
    tables = [run.outcome["scores"][metric]["joints"] for run in runs if run.outcome]
    values = [table[joint][statistic] for table in tables for joint in joints if joint in table]
    return fmean(values) if values else math.nan


def measured(runs: Iterable[Run], threshold: Threshold) -> float:
    return average(runs, threshold.metric, threshold.joints, threshold.statistic)


def by_clip(runs: Iterable[Run]) -> dict[str, list[Run]]:
    grouped = defaultdict(list)
    for run in runs:
        grouped[run.clip.name].append(run)
    return grouped


class Results:
    def __init__(self, study: Study, runs: Sequence[Run]) -> None:
        self.study = study
        self.good = [run for run in runs if run.outcome and "scores" in run.outcome]
        self.cells: dict[Setup, dict[str, list[Run]]] = {}  # then by layout, smallest first
        for run in self.good:
            setup = Setup(run.clip.group, run.model.name, run.solver.label)
            self.cells.setdefault(setup, {layout.name: [] for layout in study.layouts})[run.layout.name].append(run)
        self.failures: dict[tuple[str, str], int] = defaultdict(int)  # how many runs, by clip and message
        for run in runs:
            if run.outcome and "error" in run.outcome:
                self.failures[run.clip.name, run.outcome["error"]] += 1
        self.warnings = list(
            dict.fromkeys(line for run in self.good if run.outcome for line in run.outcome["warnings"])
        )

    def unit_of(self, metric: str) -> str:
        return next(run.outcome["scores"][metric]["unit"] for run in self.good if run.outcome)

    def joints_of(self, metric: str) -> list[str]:
        return list({joint: 0 for run in self.good if run.outcome for joint in run.outcome["scores"][metric]["joints"]})

    def meets(self, runs: Sequence[Run]) -> bool:
        return all(measured(runs, threshold) <= threshold.at_most for threshold in self.study.thresholds)

    def smallest_layout(self, setup: Setup, on_every_clip: bool = False) -> str | None:
        """A layout that failed on a clip where another ran has not shown that it is enough."""
        most = max(map(len, self.cells[setup].values()))
        for layout, runs in self.cells[setup].items():
            if len(runs) == most and all(map(self.meets, by_clip(runs).values() if on_every_clip else [runs])):
                return layout
        return None

    def first_metric(self) -> Threshold:
        """What is shown of a study that has no threshold."""
        metric = self.study.metrics[0].label
        return Threshold(metric, (ALL,), "mean", math.inf, self.unit_of(metric))

    def overview(self) -> list[dict[str, str]]:
        """Each layout against the thresholds, or else by the first metric."""
        shown = self.study.thresholds or [self.first_metric()]
        return [
            {"clips": setup.group, "model": setup.model, "solver": setup.solver, "layout": layout}
            | {f"{each.label} ({each.unit})": f"{measured(runs, each):.2f}" for each in shown}
            for setup, by_layout in self.cells.items()
            for layout, runs in by_layout.items()
        ]

    def answers(self) -> list[dict[str, str]]:
        return [
            {
                "clips": setup.group,
                "model": setup.model,
                "solver": setup.solver,
                "smallest_layout_on_average": self.smallest_layout(setup) or "none",
                "on_every_clip": self.smallest_layout(setup, on_every_clip=True) or "none",
            }
            for setup in (self.cells if self.study.thresholds else ())
        ]

    def chosen_layouts(self) -> list[str]:
        """What each layout among the answers is made of."""
        chosen = {self.smallest_layout(setup, strictly) for setup in self.cells for strictly in (False, True)}
        return [
            f"Layout {layout.name} is: {', '.join(tracker.role for tracker in layout.trackers)}."
            for layout in self.study.layouts
            if layout.name in chosen and self.study.thresholds
        ]

    def write_csv(self, path: Path) -> None:
        write_table(
            path,
            (*_COLUMNS, *STATISTICS),
            (
                (
                    *(run.clip.name, run.clip.group, run.layout.name, len(run.layout.trackers), run.model.name),
                    *(run.solver.label, run.seed, run.simulation_seed, metric, joint, scores["unit"]),
                    *(figures[statistic] for statistic in STATISTICS),
                )
                for run in self.good
                for metric, scores in (run.outcome or {})["scores"].items()
                for joint, figures in scores["joints"].items()
            ),
        )
