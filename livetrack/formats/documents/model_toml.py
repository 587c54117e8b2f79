"""Hardware models as TOML."""

# ruff: noqa: RUF012  # pydantic copies a default list or table

from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic import Field

from livetrack import simulation
from livetrack.errors import LivetrackError, unknown_name
from livetrack.formats.documents.sections import Document, OpenSection, Several, Text, reading_toml
from livetrack.formats.documents.toml_files import Table, write_toml
from livetrack.formats.take.model_notes import noted_model
from livetrack.simulation.models import Model, Stage
from livetrack.tracking.roles import ROLES

BUILT_IN = ("ideal", "vive")
_VIVE = Path(simulation.__file__).with_name("vive.toml")
_DEEPEST_BASE = 16  # a longer chain of bases is taken for a circle


class StageSection(OpenSection):
    """A [[stage]] of a model, or of one tracker in a layout."""

    kind: Text = ""
    devices: Several[Text] = []
    excepted: Several[Text] = Field([], alias="except")


class _ModelFile(Document):
    base: Text = "ideal"
    stage: Several[StageSection] = []


def _device_names(names: Iterable[str]) -> tuple[str, ...]:
    """Return roles in lower case, and serial numbers as they are."""
    return tuple(name.lower() if name.lower() in ROLES else name for name in names)


def stage_of(section: StageSection) -> Stage:
    if not section.kind:
        raise LivetrackError('A [[stage]] has no kind. Add one, such as kind = "noise".')
    return Stage(
        kind=section.kind,
        values=section.parameters,
        devices=_device_names(section.devices),
        excepted=_device_names(section.excepted),
    )


def load_model(name: str, folder: Path = Path(), depth: int = 0) -> Model:
    """Return a built-in model, or that of a TOML file or a take whose path starts from `folder`."""
    if name == "ideal":
        return Model(name)
    path = _VIVE if name == "vive" else folder / Path(name).expanduser()
    if not (path.suffix or path.is_file()):
        raise unknown_name("model", name, (*BUILT_IN, "or a .toml file"))
    if path.suffix.lower() == ".mcap":
        return noted_model(path)
    with reading_toml(path, "model", _ModelFile) as file:
        if depth > _DEEPEST_BASE:
            raise LivetrackError("It is its own base. Remove the base from one of the files.")
        base = load_model(file.base, path.parent, depth + 1)
        own_layer = tuple(map(stage_of, file.stage))
        return Model(path.stem, (*base.layers, own_layer))


def _stage_table(stage: Stage) -> Table:
    table: Table = {"kind": stage.kind}
    if stage.devices:
        table["devices"] = stage.devices
    if stage.excepted:
        table["except"] = stage.excepted
    return table | dict(stage.values)


def stage_tables(stages: Iterable[Stage]) -> list[Table]:
    return list(map(_stage_table, stages))


def save_model(path: Path, stages: Sequence[Stage]) -> None:
    write_toml(path, "model", {"stage": stage_tables(stages)})
