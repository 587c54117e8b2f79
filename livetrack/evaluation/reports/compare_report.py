"""A comparison's report."""

from pathlib import Path

import numpy as np

from livetrack.evaluation.reports.compare_tables import ALONE, tables, twin_summary
from livetrack.evaluation.reports.page import Page, add_legend, plain
from livetrack.evaluation.streams.compare import Comparison

_MOST_POINTS = 600


def _plot_differences(page: Page, comparison: Comparison) -> None:
    page.paragraph("Where B is from A, over time, with the latency taken out. Scatter is the fast part of this.")
    with page.plot("position differences", len(comparison.differences), columns=3, height=2.0) as panels:
        for axes, (key, difference) in zip(panels, comparison.differences.items(), strict=True):
            stride = len(difference.times) // _MOST_POINTS + 1
            lines = axes.plot(difference.times[::stride], 1000.0 * difference.positions[::stride], linewidth=0.7)
            axes.set(title=plain(key), xlabel="s", ylabel="mm")
        add_legend(panels[0], lines, "xyz")


def _plot_spectra(page: Page, comparison: Comparison) -> None:
    page.paragraph("The spectrum of the position noise. A stream without any has no curve.")
    with page.plot("noise spectra", len(comparison.devices), columns=3, height=2.0) as panels:
        for axes, (key, figures) in zip(panels, comparison.devices.items(), strict=True):
            lines = []
            for side in (figures["a"], figures["b"], figures):
                spectrum = side["spectrum"] or {"hz": [], "mm2_per_hz": []}
                density = np.array(spectrum["mm2_per_hz"], float)
                lines += axes.plot(spectrum["hz"], np.where(density > 0.0, density, np.nan), linewidth=1.0)
            axes.set(title=plain(key), xlabel="Hz", ylabel="mm\N{SUPERSCRIPT TWO}/Hz")
        if any(np.isfinite(line.get_ydata()).any() for axes in panels for line in axes.lines):
            panels[0].set_yscale("log")
            panels[0].yaxis.set_major_formatter("{x:g}")
            panels[0].yaxis.set_minor_formatter("")
        add_legend(panels[0], lines, ("A", "B", "their difference"))


def write_compare_report(path: Path, comparison: Comparison, first: str, second: str) -> None:
    page = Page("Stream comparison")
    page.bullets([f"A: {first}", f"B: {second}"])
    page.bullets(twin_summary(comparison))
    if comparison.notes:
        page.heading("Notes")
        page.bullets(comparison.notes)
    for heading, rows in tables(comparison).items():
        page.heading(heading)
        page.table(list(rows[0]), [list(row.values()) for row in rows])
        if heading == ALONE:
            _plot_spectra(page, comparison)
        elif comparison.differences:
            _plot_differences(page, comparison)
    if bodies := comparison.extras.get("bodies"):
        page.heading("The solved bodies")
        between = bodies["between"]
        page.table(
            ["joint", "position (cm)", "rotation (deg)", "velocity (cm/s)"],
            [(joint, *(errors.get(joint) for errors in between.values())) for joint in between["position_cm"]],
        )
    page.save(path)
