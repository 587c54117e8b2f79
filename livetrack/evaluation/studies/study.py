"""What a study asks, and its TOML file."""

import glob
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from livetrack.body.rigs.rig import Hints
from livetrack.errors import LivetrackError, unknown_name
from livetrack.evaluation import metrics
from livetrack.evaluation.scores import ALL, STATISTICS, Choice, score
from livetrack.formats.documents.layout_toml import load_layout
from livetrack.formats.documents.mapping_toml import load_mapping
from livetrack.formats.documents.model_toml import load_model
from livetrack.formats.documents.toml_files import Table, check_keys, one, reading_toml, several
from livetrack.simulation.demo import perform
from livetrack.simulation.layouts import Layout
from livetrack.simulation.models import Model
from livetrack.tracking.roles import LAYOUTS

CALIBRATIONS = {
    "true": "The solver was given the true body and mounts, so a real rig will do worse.",
    "tpose": "The body and mounts were found from the opening T-pose.",
    "fit": "The body and mounts were found from the opening T-pose, and fitted to the movement.",
}
_KEYS = ("title", "clips", "mapping", "layouts", "models", "solvers", "seeds", "calibration", "metrics", "threshold")
_DEFAULT_THRESHOLD = {"metric": "position", "at_most": 2.0}
_MOST_SEEDS = 10_000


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


def _files(pattern: str, folder: Path) -> list[Path]:
    path = folder / Path(pattern).expanduser()
    if path.is_dir():
        found = [file for file in path.rglob("*") if file.suffix.lower() == ".bvh"]
    else:  # Path.glob takes no absolute pattern
        names = [path] if path.is_file() else glob.glob(os.path.expanduser(pattern), root_dir=folder, recursive=True)  # noqa: PTH111, PTH207
        found = [path if name is path else folder / name for name in names]
    if not found:
        raise LivetrackError(f"No clip matches {path}. Paths in a study start from its own folder.")
    return sorted(found)


def _clips(table: Table, folder: Path) -> list[StudyClip]:
    groups = table["clips"] if isinstance(table.get("clips"), dict) else {ALL: table.get("clips", [])}
    found = {
        (group, Path(os.path.normpath(path.absolute()))): path
        for group in groups
        for pattern in several({"clips": groups[group]}, "clips", str)
        for path in _files(pattern, folder)
    }
    if not found:
        raise LivetrackError('It names no clips. Add some, such as clips = ["walks/*.bvh"].')
    stems = Counter(path.stem for path in {whole for _, whole in found})
    return [
        StudyClip(path, path.stem if stems[path.stem] == 1 else path.as_posix(), g) for (g, _), path in found.items()
    ]


def _choices(table: Table, kind: str, defaults: Iterable[str]) -> list[Choice]:
    choices = []
    for entry in several(table, f"{kind}s", str, dict) or defaults:
        values = {"name": entry} if isinstance(entry, str) else entry
        if not (name := one(values, "name", str)):
            raise LivetrackError(f"One of the {kind}s has no name. Give it one.")
        own = {key: value for key, value in values.items() if key not in ("name", "label")}
        label = one(values, "label", str, default=" ".join([name, *(f"{key}={value}" for key, value in own.items())]))
        choices.append(Choice(kind, name, label, own))
    return choices


def _threshold(table: Table, chosen: Sequence[Choice]) -> Threshold:
    check_keys(table, ("metric", "joints", "statistic", "at_most"))
    metric, statistic = one(table, "metric", str, default=chosen[0].label), one(table, "statistic", str, default="mean")
    if "at_most" not in table:
        raise LivetrackError("A [[threshold]] has no at_most. Give one, in its metric's unit.")
    if metric not in (labels := [choice.label for choice in chosen]):
        raise unknown_name("metric of this study", metric, labels)
    if statistic not in STATISTICS:
        raise unknown_name("statistic", statistic, STATISTICS)
    example = perform(10.0)
    (known,) = score(example, example, [chosen[labels.index(metric)]])
    for joint in (joints := several(table, "joints", str) or [ALL]):
        if joint not in (ALL, *known.curves):
            raise unknown_name("joint", joint, known.curves)
    return Threshold(metric, tuple(joints), statistic, one(table, "at_most", float), known.unit)


def _seeds(table: Table) -> list[int]:
    seeds = several(table, "seeds", int) if "seeds" in table else [0]
    if type(table.get("seeds")) is int and seeds[0] <= _MOST_SEEDS:
        seeds = list(range(seeds[0]))
    elif type(table.get("seeds")) is int or min(seeds, default=-1) < 0:
        seeds = []
    if not seeds:
        raise LivetrackError(
            f"seeds is {table['seeds']}. Give how many, up to {_MOST_SEEDS}, or a list such as [0, 1]."
        )
    return list(dict.fromkeys(seeds))


def _study(table: Table, folder: Path, title: str, sources: Sequence[Path]) -> Study:
    layouts = [load_layout(str(name), folder) for name in several(table, "layouts", int, str) or LAYOUTS]
    models = [load_model(name, folder) for name in several(table, "models", str) or ["vive"]]
    solvers, chosen = _choices(table, "solver", ["live"]), _choices(table, "metric", metrics.BUILT_IN)
    labels = {"layouts": [x.name for x in layouts], "models": [x.name for x in models]}
    for key, names in (labels | {"solvers": [x.label for x in solvers], "metrics": [x.label for x in chosen]}).items():
        if twice := [name for name in names if names.count(name) > 1]:
            raise LivetrackError(f"Two of its {key} are called {twice[0]}. Rename or remove one.")
    calibration = str(one(table, "calibration", str, bool, default="true")).lower()
    if calibration not in CALIBRATIONS:
        raise unknown_name("calibration", calibration, CALIBRATIONS)
    mapping = one(table, "mapping", str)
    return Study(
        "\n".join(str(source.resolve()) for source in sources),
        one(table, "title", str, default=title),
        _clips(table, folder),
        load_mapping(mapping and folder / mapping),
        sorted(layouts, key=lambda layout: len(layout.trackers)),
        models,
        solvers,
        _seeds(table),
        calibration,
        chosen,
        [_threshold(entry, chosen) for entry in several(table, "threshold", dict)],
    )


def load_study(path: Path) -> Study:
    with reading_toml(path, "study", _KEYS) as table:
        return _study(table, path.parent, path.stem, [path])


def study_of_clips(paths: Sequence[Path]) -> Study:
    """The usual layouts on Vive hardware, against the default threshold."""
    return _study(
        {"clips": list(map(str, paths)), "threshold": _DEFAULT_THRESHOLD}, Path(), "Which trackers are needed", paths
    )
