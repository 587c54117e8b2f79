"""Hardware models as TOML."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from livetrack import simulation
from livetrack.errors import LivetrackError, unknown_name
from livetrack.formats.documents.toml_files import Table, one, reading_toml, several, write_toml
from livetrack.formats.take.model_notes import noted_model
from livetrack.simulation.models import Model, Stage
from livetrack.tracking.roles import ROLES

BUILT_IN = ("ideal", "vive")
_VIVE = Path(simulation.__file__).with_name("vive.toml")
_DEEPEST_BASE = 16
_WHO = ("devices", "except")


def stage_of(table: Table) -> Stage:
    if not (kind := one(table, "kind", str)):
        raise LivetrackError('A [[stage]] has no kind. Add one, such as kind = "noise".')
    devices, excepted = (
        tuple(name.lower() if name.lower() in ROLES else name for name in several(table, key, str)) for key in _WHO
    )
    return Stage(kind, {key: value for key, value in table.items() if key not in ("kind", *_WHO)}, devices, excepted)


def load_model(name: str, folder: Path = Path(), depth: int = 0) -> Model:
    """A built-in model; or a file, or a take that notes one, whose path starts from `folder`."""
    if name == "ideal":
        return Model(name)
    path = _VIVE if name == "vive" else folder / Path(name).expanduser()
    if not (path.suffix or path.is_file()):
        raise unknown_name("model", name, (*BUILT_IN, "or a .toml file"))
    if path.suffix.lower() == ".mcap":
        return noted_model(path)
    with reading_toml(path, "model", ("base", "stage")) as table:
        if depth > _DEEPEST_BASE:
            raise LivetrackError("It is its own base. Remove the base from one of the files.")
        base = load_model(one(table, "base", str, default="ideal"), path.parent, depth + 1)
        return Model(path.stem, (*base.layers, tuple(map(stage_of, several(table, "stage", dict)))))


def stage_tables(stages: Iterable[Stage]) -> list[Table]:
    return [
        {
            "kind": s.kind,
            **{key: who for key, who in zip(_WHO, (s.devices, s.excepted), strict=True) if who},
            **s.values,
        }
        for s in stages
    ]


def save_model(path: Path, stages: Sequence[Stage]) -> None:
    write_toml(path, "model", {"stage": stage_tables(stages)})
