"""Tracker layouts as TOML."""

# ruff: noqa: RUF012  # pydantic copies a default list or table

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import ValidatorFunctionWrapHandler, WrapValidator

from livetrack.body.humanoid import BONE_INDEX, BONES
from livetrack.errors import LivetrackError, unknown_name
from livetrack.formats.documents.model_toml import BUILT_IN, StageSection, load_model, stage_of, stage_tables
from livetrack.formats.documents.sections import Document, Number, NumberOrText, Section, Several, Text, reading_toml
from livetrack.formats.documents.toml_files import Table, write_toml
from livetrack.limits import MOST_DEVICES
from livetrack.simulation.layouts import (
    FARTHEST_OFFSET_M,
    PRESETS,
    Layout,
    Tracker,
    nearest_role,
    require_a_worn_tracker,
)
from livetrack.simulation.models import Model, Stage
from livetrack.simulation.trackers import serial_of
from livetrack.tracking.frame import Device
from livetrack.tracking.roles import BONE_OF_ROLE, PROP, parse_role

_OFFSET_DECIMALS = 4  # a tenth of a millimetre
_DEGREE_DECIMALS = 3


def _three(value: object, validate: ValidatorFunctionWrapHandler) -> list[float]:
    numbers = validate(value)
    if len(numbers) != 3:
        raise ValueError(f"is {value}. Give three numbers: x, y and z.")
    return numbers


_Vector = Annotated[Several[Number], WrapValidator(_three)]


class _TrackerSection(Section):
    role: Text | None = None
    bone: Text | None = None
    offset_m: _Vector | None = None
    rotation_degrees: _Vector = [0.0, 0.0, 0.0]
    serial: Text = ""
    model: Text = "ideal"
    stage: Several[StageSection] = []

    @property
    def has_own_model(self) -> bool:
        return not self.model_fields_set.isdisjoint({"model", "stage"})


class _LayoutFile(Document):
    base: NumberOrText = ""
    tracker: Several[_TrackerSection] = []


def _bone_worn_on(bone_name: str | None, role: str | None) -> int:
    """Return the bone that a [[tracker]] names, or else that of its role."""
    if bone_name is not None:
        if bone_name not in BONE_INDEX:
            raise unknown_name("bone", bone_name, BONES)
        return BONE_INDEX[bone_name]
    if role is None or role not in BONE_OF_ROLE:
        raise LivetrackError("A [[tracker]] is worn nowhere. Give it a bone, or a role on the body.")
    return BONE_OF_ROLE[role]


def _tracker(section: _TrackerSection) -> Tracker:
    stated_role = None if section.role is None else parse_role(section.role)
    bone = _bone_worn_on(section.bone, stated_role)
    role = stated_role or nearest_role(bone)
    offset_m = None if section.offset_m is None else np.array(section.offset_m)
    if offset_m is not None and np.linalg.norm(offset_m) > FARTHEST_OFFSET_M:
        raise LivetrackError(f"offset_m is {section.offset_m}, which is far from the body. Give it in metres.")
    usual_serial = serial_of(BONES[bone] if role == PROP else role)
    return Tracker(
        serial=section.serial.strip() or usual_serial,
        role=role,
        bone=bone,
        offset_m=offset_m,
        turn_degrees=np.array(section.rotation_degrees),
    )


def _own_trackers(sections: Sequence[_TrackerSection]) -> list[Tracker]:
    if len(sections) > MOST_DEVICES:
        raise LivetrackError(f"It has more than {MOST_DEVICES} trackers. Remove some.")
    trackers = list(map(_tracker, sections))
    serials = [tracker.serial for tracker in trackers]
    for serial in serials:
        if serials.count(serial) > 1:
            raise LivetrackError(f"Two trackers would both be {serial}. Give one of them a serial.")
    return trackers


def _base_trackers(base: str) -> Sequence[Tracker]:
    if not base:
        return ()
    if base not in PRESETS:
        raise unknown_name("base", base, PRESETS)
    return PRESETS[base].trackers


def _with_replacements(base: Sequence[Tracker], own: Sequence[Tracker]) -> tuple[Tracker, ...]:
    """Return a file's own trackers, after those of its base that share no role or serial with them."""
    roles = {tracker.role for tracker in own}
    serials = {tracker.serial for tracker in own}
    kept = [tracker for tracker in base if tracker.role not in roles and tracker.serial not in serials]
    return (*kept, *own)


def _own_model(section: _TrackerSection, folder: Path) -> Model:
    return load_model(section.model, folder).overridden(list(map(stage_of, section.stage)))


def load_layout(name: str, folder: Path = Path()) -> Layout:
    """Return a preset layout, or that of a file whose path starts from `folder`."""
    if name in PRESETS:
        return PRESETS[name]
    path = folder / Path(name).expanduser()
    if not (path.suffix or path.is_file()):
        raise unknown_name("layout", name, (*PRESETS, "or a .toml file"))
    with reading_toml(path, "layout", _LayoutFile) as file:
        base = _base_trackers(str(file.base))
        own = _own_trackers(file.tracker)
        trackers = _with_replacements(base, own)
        require_a_worn_tracker(trackers)
        models = {
            tracker.serial: _own_model(section, path.parent)
            for tracker, section in zip(own, file.tracker, strict=True)
            if section.has_own_model
        }
        return Layout(path.stem, trackers, models)


def _model_keys(tracker: Tracker, model: Model) -> Table:
    """Return the keys that give a [[tracker]] its own model: a built-in one's name, or else its stages."""
    if model.name in BUILT_IN and model == load_model(model.name):
        return {"model": model.name}
    stages = [Stage(stage.kind, stage.values) for stage in model.stages_for(Device(tracker.serial, tracker.role))]
    return {"stage": stage_tables(stages)} if stages else {"model": "ideal"}


def _tracker_table(tracker: Tracker, model: Model | None) -> Table:
    table: Table = {"serial": tracker.serial, "role": tracker.role, "bone": BONES[tracker.bone]}
    if tracker.offset_m is not None:
        table["offset_m"] = tracker.offset_m.round(_OFFSET_DECIMALS).tolist()
    degrees = tracker.turn_degrees.round(_DEGREE_DECIMALS)
    if degrees.any():
        table["rotation_degrees"] = degrees.tolist()
    if model:
        table |= _model_keys(tracker, model)
    return table


def save_layout(path: Path, layout: Layout) -> None:
    """Write a layout that needs no other file: a model that is not built in is written out in it."""
    require_a_worn_tracker(layout.trackers)
    tables = [_tracker_table(tracker, layout.models.get(tracker.serial)) for tracker in layout.trackers]
    write_toml(path, "layout", {"tracker": tables})
