"""A log's mapping for people: in one sentence, and as a file to edit."""

import json
from collections.abc import Sequence

from livetrack.formats.documents.toml_files import VERSION
from livetrack.formats.logs.mapping import KIND, LogMapping, PoseColumns
from livetrack.formats.logs.refusals import how_to_map
from livetrack.formats.logs.table import Table
from livetrack.geometry.axes import ENGINE_AXES
from livetrack.printable import listed, printable
from livetrack.tracking.frame import Device
from livetrack.tracking.roles import role_sign

_MOST_LISTED = 12
_ROTATION_TEMPLATE = "quaternion = [7, 8, 9, 10]  # x, y, z, w; or angles, yaw_pitch_roll, rotation_vector or matrix"
_POSE_TEMPLATE = f"""
# One [[poses]] for each pose in a row. Remove the # from the lines that you need, and give your own columns.
# [[poses]]
# device = 2  # the column that names it; or its own name, as name = "head"
# role = 3
# position = [4, 5, 6]  # x, y, z
# {_ROTATION_TEMPLATE} (row by row)
# valid = 11"""


def _timing(mapping: LogMapping) -> str:
    named = listed([repr(column) for column in mapping.time_columns])
    if mapping.fraction:
        named += f" plus {mapping.fraction!r}"
    if mapping.rate:
        return f"{mapping.rate:g} frames a second" + (f", counted by column {mapping.frame!r}" if mapping.frame else "")
    return f"{'time steps' if mapping.time_is_step else 'times'} from column {named}, in {mapping.time_unit}"


def _rotation(table: Table, mapping: LogMapping) -> str:
    pose = mapping.poses[0]
    if pose.euler:
        return f"Euler angles in {mapping.angle_unit}, order {mapping.euler_order}"
    if pose.rotation_vector:
        return "rotation vectors"
    if not pose.quaternion:
        return "matrices row by row" if pose.matrix else "no rotations"
    return f"quaternions as {table.quaternion_order(mapping)}"


def summary(table: Table, stated: LogMapping, mapping: LogMapping, devices: list[Device]) -> str:
    """Return how a log is read, unless nothing was guessed: it is livetrack's own CSV, or its mapping is whole."""
    is_ours = table.is_ours and (mapping.unit, mapping.time_unit) == ("m", "s")
    if is_ours or (mapping == stated and stated.axes):
        return ""
    labels = [each.serial + (f" ({each.role})" if each.role not in ("", each.serial) else "") for each in devices]
    device_columns = [repr(pose.device) for pose in mapping.poses if pose.device is not None]
    axes = mapping.axes or "openvr"
    parts = [
        f"devices {listed(labels, _MOST_LISTED) or 'none'}"
        + (f" from column {listed(device_columns)}" if device_columns else ""),
        _timing(mapping),
        f"positions in {mapping.unit}",
        _rotation(table, mapping) + (", inverted" if mapping.inverse else ""),
        f"x, y, z pointing {ENGINE_AXES.get(axes, axes).replace(' ', ', ')}",
        f"the floor at {mapping.floor or 0.0:g}",
    ]
    if not stated.axes and not any(role_sign(each.role) for each in devices):
        parts[-2] += " (no role names a side, so a mirror may not show: a log from Unity needs --input-axes unity)"
    if unread := table.unread(mapping):
        parts.append(f"without column {listed(unread, _MOST_LISTED)}")
    remedy = "The mapping can say otherwise." if stated.poses else how_to_map(table.path)
    return f"Reading {table.path} as: {'; '.join(parts)}. {remedy}"


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(each)}" for key, each in value.items()) + "}"
    # JSON's numbers, lists and strings are TOML's too, but that TOML wants DEL escaped.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _pose_lines(pose: PoseColumns) -> list[str]:
    keys = {key: value[0] if key == "name" and len(value) == 1 else value for key, value in pose if value}
    lines = ["[[poses]]", *(f"{key} = {_toml(value)}" for key, value in keys.items())]
    return lines if pose.rotation else [*lines, f"# {_ROTATION_TEMPLATE}"]


def draft_text(table: Table, mapping: LogMapping, left_out: Sequence[PoseColumns], remarks: Sequence[str]) -> str:
    """Return a mapping as TOML, below the remarks and a list of the log's columns. Unused keys are comments."""
    cells = [" | ".join(cell.strip()[:24] for cell in table.first_cells(at)[:3]) for at in range(table.width)]
    columns = [f"{at + 1:4}  {table.name(at + 1)[:60]:24} {cells[at]}" for at in range(table.width)]
    heading = [
        f"How livetrack reads {table.path.name}. Correct it, and pass it as --input-columns.",
        *remarks,
        "",
        "Give a column by its name in quotes, or by its number. These are the columns and their first cells:",
        *columns,
    ]
    lines = [f"# {printable(line)}".rstrip() for line in heading]
    lines += ["", f'format = "livetrack-{KIND}"', f"version = {VERSION}", ""]
    for key, field in LogMapping.model_fields.items():
        if field.examples:
            value = getattr(mapping, key)
            lines.append(f"{'' if value else '# '}{key} = {_toml(value or field.examples[0])}  # {field.description}")
    for pose in mapping.poses:
        lines += ["", *_pose_lines(pose)]
    for pose in left_out:
        lines += ["", "# Left out. To read it, remove the # that starts each line below."]
        lines += [f"# {line.removeprefix('# ')}" for line in _pose_lines(pose)]
    return "\n".join([*lines, *([] if mapping.poses else [_POSE_TEMPLATE]), ""])
