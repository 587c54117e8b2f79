"""What a study asks, and its TOML file."""

# ruff: noqa: RUF012  # pydantic copies a default list or table

import glob
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, ValidatorFunctionWrapHandler, WrapValidator

from livetrack.body.rigs.rig import Hints
from livetrack.errors import LivetrackError, unknown_name
from livetrack.evaluation import metrics
from livetrack.evaluation.scores import ALL, STATISTICS, Choice, score
from livetrack.formats.documents.layout_toml import load_layout
from livetrack.formats.documents.mapping_toml import load_mapping
from livetrack.formats.documents.model_toml import load_model
from livetrack.formats.documents.sections import (
    Document,
    Number,
    NumberOrText,
    OpenSection,
    Section,
    Several,
    Text,
    WholeNumber,
    reading_toml,
    short_for,
    wanted,
)
from livetrack.simulation.demo import perform
from livetrack.simulation.layouts import Layout
from livetrack.simulation.models import Model
from livetrack.tracking.roles import LAYOUTS

CALIBRATIONS = {
    "true": "The solver was given the true body and mounts, so a real rig will do worse.",
    "tpose": "The body and mounts were found from the opening T-pose.",
    "fit": "The body and mounts were found from the opening T-pose, and fitted to the movement.",
}
_DEFAULT_THRESHOLD = {"metric": "position", "at_most": 2.0}  # in centimetres
_MOST_SEEDS = 10_000
_EXAMPLE_RATE_HZ = 10.0  # of a motion that is scored only to learn a metric's joints and unit


@dataclass(frozen=True)
class StudyClip:
    path: Path
    name: str
    group: str


@dataclass(frozen=True)
class Threshold:
    metric: str
    joints: tuple[str, ...]
    statistic: str
    at_most: float
    unit: str

    @property
    def label(self) -> str:
        joints = "" if self.joints == (ALL,) else f" of {', '.join(self.joints)}"
        return f"{self.statistic} {self.metric} error{joints}"


@dataclass(frozen=True, eq=False)
class Study:
    identity: str  # what it was made from, which its results folder remembers
    title: str
    clips: list[StudyClip]
    hints: Hints
    layouts: list[Layout]  # with the fewest trackers first
    models: list[Model]
    solvers: list[Choice]
    seeds: list[int]
    calibration: str
    metrics: list[Choice]
    thresholds: list[Threshold]


def _in_groups(clips: object) -> object:
    """Return a study's clips as a table of groups. Those that are merely listed make one group."""
    return clips if isinstance(clips, dict) else {ALL: clips}


def _seeds(value: object, validate: ValidatorFunctionWrapHandler) -> list[int]:
    """Return a study's seeds, which it gives as a list or as how many."""
    seeds = validate(value)
    if isinstance(value, int):
        if 0 < value <= _MOST_SEEDS:
            return list(range(value))
    elif seeds and min(seeds) >= 0:
        return list(dict.fromkeys(seeds))
    raise ValueError(f"is {value}. Give how many, up to {_MOST_SEEDS}, or a list such as [0, 1].")


class _ChoiceSection(OpenSection):
    name: Text = ""
    label: Text | None = None


class _ThresholdSection(Section):
    metric: Text | None = None
    joints: Several[Text] = []
    statistic: Text = "mean"
    at_most: Number | None = None


_Choice = Annotated[_ChoiceSection, short_for("name", str), wanted("text in quotes or a table")]


class _StudyFile(Document):
    title: Text | None = None
    clips: Annotated[dict[str, Several[str]], BeforeValidator(_in_groups), wanted("text in quotes")] = {}
    mapping: Text = ""
    layouts: Several[NumberOrText] = []
    models: Several[Text] = []
    solvers: Several[_Choice] = []
    seeds: Annotated[Several[WholeNumber], WrapValidator(_seeds)] = [0]
    calibration: Annotated[str | bool, wanted("text in quotes or true or false")] = "true"
    metrics: Several[_Choice] = []
    threshold: Several[_ThresholdSection] = []


def _files(pattern: str, folder: Path) -> list[Path]:
    """Return the file that `pattern` names, the BVH files below the folder that it names, or what it matches."""
    path = folder / Path(pattern).expanduser()
    if path.is_dir():
        found = [file for file in path.rglob("*") if file.suffix.lower() == ".bvh"]
    elif path.is_file():
        found = [path]
    else:
        # Path.glob takes no absolute pattern.
        names = glob.glob(os.path.expanduser(pattern), root_dir=folder, recursive=True)  # noqa: PTH111, PTH207
        found = [folder / name for name in names]
    if not found:
        raise LivetrackError(f"No clip matches {path}. Paths in a study start from its own folder.")
    return sorted(found)


def _clips(patterns_of_group: Mapping[str, Sequence[str]], folder: Path) -> list[StudyClip]:
    """Return each group's clips, once each. A clip is called by its stem, or by its path if another has that stem."""
    found: dict[tuple[str, Path], Path] = {}  # by group and absolute path
    for group, patterns in patterns_of_group.items():
        for pattern in patterns:
            for path in _files(pattern, folder):
                found[group, Path(os.path.normpath(path.absolute()))] = path
    if not found:
        raise LivetrackError('It names no clips. Add some, such as clips = ["walks/*.bvh"].')
    distinct_files = {absolute for _, absolute in found}
    stems = Counter(path.stem for path in distinct_files)
    clips = []
    for (group, _), path in found.items():
        name = path.stem if stems[path.stem] == 1 else path.as_posix()
        clips.append(StudyClip(path, name, group))
    return clips


def _choice(kind: str, section: _ChoiceSection) -> Choice:
    if not section.name:
        raise LivetrackError(f"One of the {kind}s has no name. Give it one.")
    label = section.label
    if label is None:
        assignments = [f"{key}={value}" for key, value in section.parameters.items()]
        label = " ".join([section.name, *assignments])
    return Choice(kind=kind, name=section.name, label=label, values=section.parameters)


def _choices(kind: str, sections: Sequence[_ChoiceSection], default_names: Iterable[str]) -> list[Choice]:
    sections = sections or [_ChoiceSection(name=name) for name in default_names]
    return [_choice(kind, section) for section in sections]


def _threshold(section: _ThresholdSection, chosen_metrics: Sequence[Choice]) -> Threshold:
    if section.at_most is None:
        raise LivetrackError("A [[threshold]] has no at_most. Give one, in its metric's unit.")
    metric_of_label = {metric.label: metric for metric in chosen_metrics}
    label = chosen_metrics[0].label if section.metric is None else section.metric
    if label not in metric_of_label:
        raise unknown_name("metric of this study", label, metric_of_label)
    if section.statistic not in STATISTICS:
        raise unknown_name("statistic", section.statistic, STATISTICS)
    example = perform(_EXAMPLE_RATE_HZ)
    (example_score,) = score(example, example, [metric_of_label[label]])
    for joint in section.joints:
        if joint not in (ALL, *example_score.curves):
            raise unknown_name("joint", joint, example_score.curves)
    return Threshold(
        metric=label,
        joints=tuple(section.joints or [ALL]),
        statistic=section.statistic,
        at_most=section.at_most,
        unit=example_score.unit,
    )


def _require_distinct(key: str, names: Sequence[str]) -> None:
    for name in names:
        if names.count(name) > 1:
            raise LivetrackError(f"Two of its {key} are called {name}. Rename or remove one.")


def _study(file: _StudyFile, folder: Path, default_title: str, sources: Sequence[Path]) -> Study:
    layouts = [load_layout(str(name), folder) for name in file.layouts or LAYOUTS]
    models = [load_model(name, folder) for name in file.models or ["vive"]]
    solvers = _choices("solver", file.solvers, ["live"])
    chosen_metrics = _choices("metric", file.metrics, metrics.BUILT_IN)
    _require_distinct("layouts", [layout.name for layout in layouts])
    _require_distinct("models", [model.name for model in models])
    _require_distinct("solvers", [solver.label for solver in solvers])
    _require_distinct("metrics", [metric.label for metric in chosen_metrics])
    calibration = str(file.calibration).lower()
    if calibration not in CALIBRATIONS:
        raise unknown_name("calibration", calibration, CALIBRATIONS)
    return Study(
        identity="\n".join(str(source.resolve()) for source in sources),
        title=default_title if file.title is None else file.title,
        clips=_clips(file.clips, folder),
        hints=load_mapping(folder / file.mapping if file.mapping else None),
        layouts=sorted(layouts, key=lambda layout: len(layout.trackers)),
        models=models,
        solvers=solvers,
        seeds=file.seeds,
        calibration=calibration,
        metrics=chosen_metrics,
        thresholds=[_threshold(section, chosen_metrics) for section in file.threshold],
    )


def load_study(path: Path) -> Study:
    with reading_toml(path, "study", _StudyFile) as file:
        return _study(file, path.parent, path.stem, [path])


def study_of_clips(paths: Sequence[Path]) -> Study:
    """Return the study of the usual layouts on Vive hardware, against the default threshold."""
    file = _StudyFile.model_validate({"clips": list(map(str, paths)), "threshold": _DEFAULT_THRESHOLD})
    return _study(file, Path(), "Which trackers are needed", paths)
