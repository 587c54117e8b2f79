"""A study's report."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from livetrack.evaluation.reports.page import COLOURS, Judged, Page, add_legend, plain
from livetrack.evaluation.scores import ALL
from livetrack.evaluation.studies.results import Results, Setup, average, by_clip, measured
from livetrack.evaluation.studies.running import Run
from livetrack.evaluation.studies.study import CALIBRATIONS, Threshold
from livetrack.evaluation.studies.trial import VERSION

_SETUP = ("clips", "model", "solver", "layout")


def _cells(results: Results) -> list[tuple[tuple[str, ...], list[Run]]]:
    return [
        ((setup.group, setup.model, setup.solver, layout), runs)
        for setup, by_layout in results.cells.items()
        for layout, runs in by_layout.items()
    ]


def _plot_layouts(page: Page, results: Results, threshold: Threshold) -> None:
    """Bars for the averages, and a dot for each clip."""
    groups = list(dict.fromkeys(setup.group for setup in results.cells))
    series = list(dict.fromkeys((setup.model, setup.solver) for setup in results.cells))
    layouts = [layout.name for layout in results.study.layouts]
    width = 0.8 / len(series)
    handles = {}
    with page.plot(threshold.label, len(groups), columns=3) as panels:
        for axes, group in zip(panels, groups, strict=True):
            for index, each in enumerate(series):
                cells = results.cells.get(Setup(group, *each), {})
                for place, runs in enumerate(cells.values()):
                    x = place + width * (index + 0.5) - 0.4
                    bar = axes.bar(x, measured(runs, threshold), 0.92 * width, color=COLOURS[index % len(COLOURS)])
                    handles[", ".join(each)] = bar
                    dots = [measured(own, threshold) for own in by_clip(runs).values()]
                    axes.plot([x] * len(dots), dots, "o", color="#1a202c", markersize=3, alpha=0.6)
            if np.isfinite(threshold.at_most):
                handles["threshold"] = axes.axhline(threshold.at_most, color="#c53030", linestyle="--")
            axes.set_xticks(range(len(layouts)), list(map(plain, layouts)))
            axes.set(xlabel="layout", ylabel=plain(threshold.unit), title="" if group == ALL else plain(group))
            axes.grid(axis="x", visible=False)
        add_legend(panels[0], list(handles.values()), list(handles))


def _plot_joints(page: Page, results: Results, metric: str) -> None:
    joints = [joint for joint in results.joints_of(metric) if joint != ALL]
    layouts = [layout.name for layout in results.study.layouts]
    with page.plot(f"{metric} error by joint", height=3.4) as (axes,):
        width = 0.8 / len(layouts)
        bars = []
        for index, layout in enumerate(layouts):
            runs = [run for run in results.good if run.layout.name == layout]
            places = np.arange(len(joints)) + width * (index + 0.5) - 0.4
            bars.append(axes.bar(places, [average(runs, metric, [joint]) for joint in joints], width))
        axes.set_xticks(range(len(joints)), list(map(plain, joints)), rotation=45, ha="right")
        axes.set_ylabel(plain(results.unit_of(metric)))
        axes.grid(axis="x", visible=False)
        add_legend(axes, bars, [f"layout {layout}" for layout in layouts])


def _judged(runs: Sequence[Run], thresholds: Sequence[Threshold]) -> list[Judged]:
    return [Judged(measured(runs, threshold), threshold.at_most) for threshold in thresholds]


def _add_thresholds(page: Page, results: Results) -> None:
    thresholds = results.study.thresholds
    answers = results.answers()
    page.heading("The smallest layout that meets the thresholds")
    page.bullets(f"The {each.label} is at most {each.at_most:g} {each.unit}." for each in thresholds)
    page.table([key.replace("_", " ") for key in answers[0]], [list(answer.values()) for answer in answers])
    page.bullets(results.chosen_layouts())
    columns = [f"{each.label} ({each.unit})" for each in thresholds]
    for each in thresholds:
        page.paragraph(f"The {each.label}. Bars are averages, and dots are clips.")
        _plot_layouts(page, results, each)
    page.table(
        [*_SETUP, *columns, "clips that meet them"],
        [
            (
                *names,
                *_judged(runs, thresholds),
                f"{sum(map(results.meets, by_clip(runs).values()))} of {len(by_clip(runs))}",
            )
            for names, runs in _cells(results)
        ],
    )
    page.table(
        [*_SETUP, "clip", *columns],
        [
            (*names, clip, *_judged(own, thresholds))
            for names, runs in _cells(results)
            for clip, own in by_clip(runs).items()
        ],
        folded_as="Each clip",
    )


def _add_metrics(page: Page, results: Results) -> None:
    metrics = [choice.label for choice in results.study.metrics]
    cells = _cells(results)
    page.heading("Mean errors")
    if not results.study.thresholds:
        _plot_layouts(page, results, results.first_metric())
    page.table(
        [*_SETUP, *(f"{metric} ({results.unit_of(metric)})" for metric in metrics)],
        [(*names, *(average(runs, metric, [ALL]) for metric in metrics)) for names, runs in cells],
    )
    page.heading("By joint")
    page.paragraph(f"The mean {metrics[0]} error, over all clips, models and solvers.")
    _plot_joints(page, results, metrics[0])
    for metric in metrics:
        page.table(
            ["joint", *(", ".join(names) for names, _ in cells)],
            [(joint, *(average(runs, metric, [joint]) for _, runs in cells)) for joint in results.joints_of(metric)],
            folded_as=f"{metric} ({results.unit_of(metric)})",
        )


def write_study_report(path: Path, results: Results) -> None:
    study = results.study
    page = Page(results.study.title)
    seeds = ", ".join(map(str, study.seeds))
    page.paragraph(
        f"Runs: {len(results.good)}. Clips: {len(by_clip(results.good))}. Seeds: {seeds}. "
        f"By livetrack {VERSION}. {CALIBRATIONS[study.calibration]} Every clip counts equally."
    )
    if results.failures:
        page.heading("Runs that failed, and are left out")
        page.table(["clip", "runs", "why"], [(clip, count, why) for (clip, why), count in results.failures.items()])
    page.bullets(results.warnings)
    if study.thresholds:
        _add_thresholds(page, results)
    _add_metrics(page, results)
    page.save(path)
