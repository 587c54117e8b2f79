"""Metrics applied to two motions, and their summaries."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.motion import Motion
from livetrack.errors import LivetrackError
from livetrack.formats.lab.tidy_csv import write_table
from livetrack.plugins import configured

ALL = "all"  # in place of a joint's name
STATISTICS = ("mean", "rms", "p95", "max")


@dataclass(frozen=True)
class Choice:
    """A plug-in with its parameters, under the name that results give it."""

    kind: str
    name: str
    label: str
    values: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        configured(self.kind, self.name, self.values)

    def make(self) -> Any:
        return configured(self.kind, self.name, self.values)()


def metrics_named(names: Iterable[str]) -> list[Choice]:
    return [Choice("metric", name, name) for name in dict.fromkeys(names)]


@dataclass(frozen=True, eq=False)
class Score:
    metric: str
    unit: str
    curves: Mapping[str, Floats]

    def over_joints(self, statistic: Literal["mean", "max"]) -> Floats:
        """One value a frame; NaN where no joint has one."""
        return getattr(np.ma.masked_invalid(list(self.curves.values())), statistic)(axis=0).filled(np.nan)

    def summary(self) -> dict[str, dict[str, float]]:
        """Return the statistics of each joint, and of all together. A curve with no value is left out."""
        summaries = {}
        for name, curve in {ALL: np.concatenate([[], *self.curves.values()]), **self.curves}.items():
            if len(known := curve[~np.isnan(curve)]):
                figures = known.mean(), np.sqrt(np.mean(known**2)), np.percentile(known, 95), known.max()
                summaries[name] = {key: round(float(x), 4) for key, x in zip(STATISTICS, figures, strict=True)}
        return summaries


def score(reference: Motion, estimate: Motion, metrics: Iterable[Choice]) -> Iterator[Score]:
    for choice in metrics:
        metric = choice.make()
        curves = {str(name): np.asarray(curve, float) for name, curve in metric.measure(reference, estimate).items()}
        if any(curve.shape != (len(reference),) for curve in curves.values()):
            raise LivetrackError(
                f"The metric {choice.name!r} does not give one value a frame. Mend its measure method."
            )
        yield Score(choice.label, metric.unit, curves)


def summaries(scores: Iterable[Score]) -> dict[str, Any]:
    return {each.metric: {"unit": each.unit, "joints": each.summary()} for each in scores}


def summary_rows(scores: Iterable[Score]) -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    for each in scores:
        by_joint = each.summary()
        overall = by_joint.pop(ALL, {})
        worst = max(by_joint, key=lambda joint: by_joint[joint]["mean"], default=None)
        figures = {key: f"{overall[key]:.2f}" if overall else None for key in STATISTICS}
        rows.append(
            {"metric": each.metric, "unit": each.unit, **figures, "worst_joint": worst if overall.get("max") else None}
        )
    return rows


def write_scores(path: Path, scores: Iterable[Score], start_s: float, frame_time_s: float) -> None:
    """Frames and times are the reference's."""
    first = round(start_s / frame_time_s)
    rows = (
        (frame, frame * frame_time_s, each.metric, joint, each.unit, value)
        for each in scores
        for joint, curve in each.curves.items()
        for frame, value in enumerate(curve.tolist(), first)
    )
    write_table(path, ("frame", "time_s", "metric", "joint", "unit", "value"), rows)
