"""Rig mappings as TOML."""

from pathlib import Path

from livetrack.body.humanoid import BONES
from livetrack.body.rigs.rig import Hints
from livetrack.errors import LivetrackError, unknown_name
from livetrack.formats.documents.toml_files import one, reading_toml, write_toml
from livetrack.geometry.axes import UP_AXES


def load_mapping(path: Path | None) -> Hints:
    if path is None:
        return Hints()
    with reading_toml(path, "mapping", ("unit_m", "up", "bones")) as table:
        unit_m, up_axis, bones = (
            one(table, "unit_m", float),
            one(table, "up", str),
            one(table, "bones", dict, default={}),
        )
        if unit_m is not None and unit_m <= 0.0:
            raise LivetrackError(f"unit_m is {unit_m:g}. Give the metres in one of the rig's units, such as 0.01.")
        if up_axis is not None and up_axis.lower() not in UP_AXES:
            raise unknown_name("up axis", up_axis, UP_AXES)
        joints = {bone: one(bones, bone, str) for bone in bones}
        for bone, joint in joints.items():
            if bone not in BONES:
                raise unknown_name("bone", bone, BONES)
            if joint and list(joints.values()).count(joint) > 1:
                raise LivetrackError(f'{joint} is given to two bones. Give one of them another joint, or "".')
        return Hints(unit_m, up_axis and up_axis.lower(), joints)


def save_mapping(path: Path, hints: Hints) -> None:
    write_toml(path, "mapping", {"unit_m": hints.metres_per_unit, "up": hints.up_axis, "bones": dict(hints.joints)})
