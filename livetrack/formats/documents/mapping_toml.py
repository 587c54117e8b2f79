"""Rig mappings as TOML."""

# ruff: noqa: RUF012  # pydantic copies a default list or table

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from livetrack.body.details import DETAIL_BONES
from livetrack.body.humanoid import BONES
from livetrack.body.rigs.rig import Hints
from livetrack.errors import LivetrackError, unknown_name
from livetrack.formats.documents.sections import Document, Number, Switch, Text, reading_toml
from livetrack.formats.documents.toml_files import write_toml
from livetrack.geometry.axes import UP_AXES


class _MappingFile(Document):
    unit_m: Number | None = None
    up: Text | None = None
    mirrored: Switch = False
    fingers: Switch | None = None
    bones: dict[str, Text] = {}  # each bone's joint, or "" if the rig has none


def _check_joints(joint_of_bone: Mapping[str, str]) -> None:
    uses = Counter(joint_of_bone.values())
    for bone, joint in joint_of_bone.items():
        if bone not in BONES + DETAIL_BONES:
            raise unknown_name("bone", bone, BONES + DETAIL_BONES)
        if joint and uses[joint] > 1:
            raise LivetrackError(f'{joint!r} is given to two bones. Give one of them another joint, or "".')


def load_mapping(path: Path | None) -> Hints:
    if path is None:
        return Hints()
    # A wrong guess does no harm, since each name must be one of the rig's.
    with reading_toml(path, "mapping", _MappingFile, guess_code_page=True) as file:
        if file.unit_m is not None and file.unit_m <= 0.0:
            raise LivetrackError(f"unit_m is {file.unit_m:g}. Give the metres in one of the rig's units, such as 0.01.")
        up_axis = None if file.up is None else file.up.lower()
        if up_axis is not None and up_axis not in UP_AXES:
            raise unknown_name("up axis", file.up, UP_AXES)
        _check_joints(file.bones)
        return Hints(
            metres_per_unit=file.unit_m,
            up_axis=up_axis,
            joints=file.bones,
            is_mirrored=file.mirrored,
            has_fingers=file.fingers,
        )


def save_mapping(path: Path, hints: Hints) -> None:
    mirrored = {"mirrored": True} if hints.is_mirrored else {}
    fingers = {} if hints.has_fingers is None else {"fingers": hints.has_fingers}
    placing = {"unit_m": hints.metres_per_unit, "up": hints.up_axis}
    write_toml(path, "mapping", {**placing, **mirrored, **fingers, "bones": dict(hints.joints)})
