"""Tracker layouts as TOML."""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONE_INDEX, BONES
from livetrack.errors import LivetrackError, unknown_name
from livetrack.formats.model_toml import load_model
from livetrack.formats.toml_files import Table, check_keys, one, reading_toml, several
from livetrack.simulation.layouts import PRESETS, Layout, Tracker, nearest_role
from livetrack.simulation.trackers import serial_of
from livetrack.tracking.roles import BONE_OF_ROLE, PROP, parse_role

_FARTHEST_OFFSET_M = 2.0


def _three(table: Table, key: str) -> Floats | None:
    if key in table and len(several(table, key, float)) != 3:
        raise LivetrackError(f"{key} is {table[key]}. Give three numbers: x, y and z.")
    return np.array(table[key], float) if key in table else None


def _tracker(table: Table) -> Tracker:
    check_keys(table, ("role", "bone", "offset_m", "rotation_degrees", "serial", "model"))
    role, bone = parse_role(one(table, "role", str)) if "role" in table else None, one(table, "bone", str)
    if bone is not None and bone not in BONE_INDEX:
        raise unknown_name("bone", bone, BONES)
    if bone is None and role not in BONE_OF_ROLE:
        raise LivetrackError("A [[tracker]] is worn nowhere. Give it a bone, or a role on the body.")
    index = BONE_INDEX[bone] if bone else BONE_OF_ROLE[str(role)]
    role, offset_m, degrees = role or nearest_role(index), _three(table, "offset_m"), _three(table, "rotation_degrees")
    if offset_m is not None and np.linalg.norm(offset_m) > _FARTHEST_OFFSET_M:
        raise LivetrackError(f"offset_m is {offset_m.tolist()}, which is far from the body. Give it in metres.")
    turn = Rotation.from_euler("xyz", np.zeros(3) if degrees is None else degrees, degrees=True).as_quat()
    serial = one(table, "serial", str, default="").strip() or serial_of(BONES[index] if role == PROP else role)
    return Tracker(serial, role, index, offset_m, turn)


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
        own = list(map(_tracker, tables))
        for serial in (serials := [tracker.serial for tracker in own]):
            if serials.count(serial) > 1:
                raise LivetrackError(f"Two trackers would both be {serial}. Give one of them a serial.")
        replaced = {tracker.role for tracker in own}
        kept = [
            t for t in (PRESETS[base].trackers if base else ()) if t.role not in replaced and t.serial not in serials
        ]
        if all(tracker.role == PROP for tracker in kept + own):
            raise LivetrackError("It has no tracker on the body. Add a base, or a [[tracker]] that is not a prop.")
        models = {
            serial: load_model(one(entry, "model", str), path.parent)
            for serial, entry in zip(serials, tables, strict=True)
            if "model" in entry
        }
        return Layout(path.stem, (*kept, *own), models)
