"""Tracker layouts as TOML."""

from pathlib import Path

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONE_INDEX, BONES
from livetrack.errors import LivetrackError, unknown_name
from livetrack.formats.documents.model_toml import BUILT_IN, load_model, stage_of, stage_tables
from livetrack.formats.documents.toml_files import Table, check_keys, one, reading_toml, several, write_toml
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


def _three(table: Table, key: str) -> Floats | None:
    if key in table and len(several(table, key, float)) != 3:
        raise LivetrackError(f"{key} is {table[key]}. Give three numbers: x, y and z.")
    return np.array(table[key], float) if key in table else None


def _tracker(table: Table) -> Tracker:
    check_keys(table, ("role", "bone", "offset_m", "rotation_degrees", "serial", "model", "stage"))
    role, bone = parse_role(one(table, "role", str)) if "role" in table else None, one(table, "bone", str)
    if bone is not None and bone not in BONE_INDEX:
        raise unknown_name("bone", bone, BONES)
    if bone is None and role not in BONE_OF_ROLE:
        raise LivetrackError("A [[tracker]] is worn nowhere. Give it a bone, or a role on the body.")
    index = BONE_INDEX[bone] if bone else BONE_OF_ROLE[str(role)]
    role, offset_m, degrees = role or nearest_role(index), _three(table, "offset_m"), _three(table, "rotation_degrees")
    if offset_m is not None and np.linalg.norm(offset_m) > FARTHEST_OFFSET_M:
        raise LivetrackError(f"offset_m is {offset_m.tolist()}, which is far from the body. Give it in metres.")
    serial = one(table, "serial", str, default="").strip() or serial_of(BONES[index] if role == PROP else role)
    return Tracker(serial, role, index, offset_m, np.zeros(3) if degrees is None else degrees)


def _own_model(table: Table, folder: Path) -> Model:
    base = load_model(one(table, "model", str, default="ideal"), folder)
    return base.overridden(list(map(stage_of, several(table, "stage", dict))))


def load_layout(name: str, folder: Path = Path()) -> Layout:
    """A preset, or a file whose path starts from `folder`."""
    if name in PRESETS:
        return PRESETS[name]
    path = folder / Path(name).expanduser()
    if not (path.suffix or path.is_file()):
        raise unknown_name("layout", name, (*PRESETS, "or a .toml file"))
    with reading_toml(path, "layout", ("base", "tracker")) as table:
        base, tables = str(one(table, "base", int, str, default="")), several(table, "tracker", dict)
        if base and base not in PRESETS:
            raise unknown_name("base", base, PRESETS)
        if len(tables) > MOST_DEVICES:
            raise LivetrackError(f"It has more than {MOST_DEVICES} trackers. Remove some.")
        own = list(map(_tracker, tables))
        for serial in (serials := [tracker.serial for tracker in own]):
            if serials.count(serial) > 1:
                raise LivetrackError(f"Two trackers would both be {serial}. Give one of them a serial.")
        replaced = {tracker.role for tracker in own}
        kept = [
            t for t in (PRESETS[base].trackers if base else ()) if t.role not in replaced and t.serial not in serials
        ]
        require_a_worn_tracker(kept + own)
        models = {
            serial: _own_model(entry, path.parent)
            for serial, entry in zip(serials, tables, strict=True)
            if entry.keys() & {"model", "stage"}
        }
        return Layout(path.stem, (*kept, *own), models)


def _tracker_table(tracker: Tracker, model: Model | None) -> Table:
    table: Table = {"serial": tracker.serial, "role": tracker.role, "bone": BONES[tracker.bone]}
    if tracker.offset_m is not None:
        table["offset_m"] = tracker.offset_m.round(4).tolist()
    if any(degrees := tracker.turn_degrees.round(3)):
        table["rotation_degrees"] = degrees.tolist()
    if model and model.name in BUILT_IN and model == load_model(model.name):
        table["model"] = model.name
    elif model:
        stages = [Stage(stage.kind, stage.values) for stage in model.stages_for(Device(tracker.serial, tracker.role))]
        table |= {"stage": stage_tables(stages)} if stages else {"model": "ideal"}
    return table


def save_layout(path: Path, layout: Layout) -> None:
    """It needs no other file: a model that is not built in is written out in it."""
    require_a_worn_tracker(layout.trackers)
    tables = [_tracker_table(tracker, layout.models.get(tracker.serial)) for tracker in layout.trackers]
    write_toml(path, "layout", {"tracker": tables})
