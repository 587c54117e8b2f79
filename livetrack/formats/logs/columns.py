"""Guessing which of a log's columns hold its poses, by their names."""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from itertools import groupby

import numpy as np

from livetrack.formats.logs.mapping import PoseColumns
from livetrack.formats.logs.names import are_only_numbered, pose_part, words_and_unit
from livetrack.formats.logs.refusals import NeedsMapping
from livetrack.formats.logs.table import Table
from livetrack.limits import MOST_DEVICES
from livetrack.progress import Say
from livetrack.tracking.roles import role_named

Parts = dict[str, dict[str, int]]  # one device's columns, by their kind and then their part
Key = tuple[str, int]  # the name that a device's columns share, and how many before it have had the same

_VALID = "(is|pose|poseis|bposeis)?valid|(is)?tracked|tracking(ok)?|ok"
_LABELS = {
    "device": r"(device|tracker|sensor)(serial(number)?|name|id|index)?|serial(number|no)?|sn|tag|name|id|label"
    r"|.*childframeid",
    "role": "(device|tracker)?role|bodypart|bone|joint|segment|placement",
    "valid": _VALID,
}
_VAGUE = ("id", "name", "label")
_VALUES_TO_TELL_A_COUNTER = 20


def _parts_by_device(names: list[str]) -> dict[Key, Parts]:
    all_words = [words_and_unit(name)[0] for name in names]
    known_words = set(all_words)
    devices: dict[Key, Parts] = defaultdict(lambda: defaultdict(dict))
    seen = Counter[tuple[str, str, str]]()
    for at, (name, words) in enumerate(zip(names, all_words, strict=True)):
        is_right_side = bool(re.search("(^|_)r_[xyz]$", words)) and f"{words[:-1]}w" not in known_words
        if is_right_side and {f"{words[:-3]}{axis}" for axis in "xyz"} <= known_words:  # x, y, z, r_x, r_y, r_z
            is_right_side = False
        if found := pose_part(name, is_right_side):
            devices[found.device, seen[found]][found.kind][found.part] = at
            seen[found] += 1
    return devices


def _first_of(parts: dict[str, int], *spellings: list[str] | str) -> list[int]:
    """Return the columns of the first spelling whose parts are all there."""
    return next(([parts[part] for part in each] for each in spellings if parts.keys() >= set(each)), [])


def _matrix(parts: dict[str, int], width: int) -> list[int]:
    """Return the columns of a matrix of three rows, whose cells are named by row and column or counted, from 0 or 1."""
    named = ([f"{row + start}{at + start}" for row in range(3) for at in range(width)] for start in (0, 1))
    counted = ([str(at + start) for at in range(3 * width)] for start in (0, 1))
    return _first_of(parts, *named, *counted)


def _pose(parts: Parts) -> dict[str, list[int]]:
    """Return a device's columns under a mapping's keys, or nothing if they are no whole pose."""
    if matrix := _matrix(parts["matrix"], 4):
        return {"matrix": matrix}
    rotations = {
        "quaternion": _first_of(parts["rotation"], "xyzw", "0123", "1234"),
        "matrix": _matrix(parts["matrix"], 3),
        "angles": _first_of(parts["angles"], "xyz") or _first_of(parts["rotation"], "xyz"),
        "yaw_pitch_roll": _first_of(parts["turns"], ["yaw", "pitch", "roll"]),
    }
    position = _first_of(parts["position"], "xyz")
    return next(
        ({"position": position, key: columns} for key, columns in rotations.items() if position and columns), {}
    )


def names_a_pose(header: list[str]) -> bool:
    return any(map(_pose, _parts_by_device(header).values()))


def _label_columns(table: Table, key: str) -> list[int]:
    """Return the columns that may be a pose's `key`, in the order of the header: only those with the likeliest name."""
    by_letters = defaultdict(list)
    for at, name in enumerate(table.names):
        letters = re.sub(r"[_\d]", "", words_and_unit(name)[0])
        if re.fullmatch(_LABELS[key], letters) and not (letters in _VAGUE and _counts_rows(table.first_cells(at))):
            by_letters[letters].append(at)
    # A row's "id" or a "tracker" model gives way to "serial".
    best = min(by_letters, key=lambda each: (each != key, "serial" not in each, each in _VAGUE), default="")
    return by_letters[best]


def _counts_rows(cells: list[str]) -> bool:
    """Return whether a column numbers the rows or the frames: it has many values, and none comes round again."""
    return len(set(cells)) == len(list(groupby(cells))) > _VALUES_TO_TELL_A_COUNTER


def _labels(table: Table, prefixes: list[str]) -> list[dict[str, int]]:
    """Return, for each pose of a row, the columns of its device, role and validity."""
    labels: list[dict[str, int]] = [{} for _ in prefixes]
    for key in _LABELS:
        columns = _label_columns(table, key)
        if len(prefixes) > 1 and len(columns) != len(prefixes):
            columns = columns[:1] * len(prefixes) if key == "valid" else []
        for own, at in zip(labels, columns, strict=False):
            own[key] = at
    for at, name in enumerate(table.names):
        found = re.fullmatch(f"(.+?)(?:_is)?_(?:{_VALID})", words_and_unit(name)[0])
        if found and found[1] in prefixes:
            labels[prefixes.index(found[1])]["valid"] = at
    return labels


def _bare_matrix(table: Table) -> list[PoseColumns]:
    """Recognise a log that has no header, if its rows are 3x4 or 4x4 matrices, perhaps after a time."""
    start = table.width % 4
    with suppress(ValueError):
        if table.width in (12, 13, 16, 17):
            matrix = np.reshape(table.numbers(table.opening[0][start : start + 12]), (3, 4))
            if all(abs((matrix[:, :3] ** 2).sum(axis=1) - 1.0) < 0.1):
                return [PoseColumns(matrix=list(range(start + 1, start + 13)), time=start or None)]
    return []


def _no_pose(table: Table, devices: dict[Key, Parts]) -> NeedsMapping:
    if not (table.opening or table.names):
        return NeedsMapping("It has no header and no rows of numbers, so it lacks x, y and z.")
    if not table.names:
        return NeedsMapping(f"It has no header, so nothing says what its {table.width} columns hold.")
    positions = next(filter(None, (_first_of(parts["position"], "xyz") for parts in devices.values())), None)
    if not positions:
        return NeedsMapping("It lacks x, y and z: no three columns are named like a position.")
    named = ", ".join(table.names[at] for at in positions)
    if quaternion := next(filter(None, (_first_of(parts["rotation"], "xyzw") for parts in devices.values())), None):
        return NeedsMapping(
            f"Its position ({named}) and its quaternion ({', '.join(table.names[at] for at in quaternion)}) are not "
            "named as one device's. Say in a mapping which columns belong together."
        )
    return NeedsMapping(
        f"It has a position ({named}) but lacks qx, qy, qz and qw by those names, and no other columns are named like "
        "a whole rotation. If some hold one, say which in a mapping."
    )


def _whole_poses(table: Table, say: Say) -> dict[Key, dict[str, list[int]]]:
    """Return the columns of each device that has a whole pose, and tell of any other that seems to be a device."""
    devices = _parts_by_device(table.names)
    poses = {key: _pose(parts) for key, parts in devices.items()}
    # Beside quaternions or matrices, angles are more likely a gaze or a rate of turn than another device.
    has_better = any(pose.keys() & {"quaternion", "matrix"} for pose in poses.values())
    whole = {}
    for (prefix, repeats), pose in poses.items():
        parts = devices[prefix, repeats]
        is_euler = bool(pose.keys() & {"angles", "yaw_pitch_roll"})
        if pose and not (is_euler and has_better):
            whole[prefix, repeats] = pose
        elif repeats and (prefix, 0) in whole:
            name = table.names[min(at for columns in parts.values() for at in columns.values())]
            raise NeedsMapping(f"Two columns are called {name}, and the second is not part of a whole pose.")
        elif role_named(prefix) or sum(map(len, parts.values())) > 3:  # more than a velocity has
            say(f"{prefix or 'a device'} lacks a column of its pose, and was left out. --input-columns can name it")
    if len(whole) > MOST_DEVICES:
        raise NeedsMapping(f"It has the columns of more than {MOST_DEVICES} devices. Name fewer in a mapping.")
    if not whole:
        raise _no_pose(table, devices)
    return whole


def guess_poses(table: Table, has_quaternion_order: bool, say: Say) -> list[PoseColumns]:
    """Return the columns of each pose in a row. Columns that come again, or have a prefix, are another device's.

    If the user has given the quaternions' order, their columns are listed as they come, whatever their names.
    """
    if poses := [] if table.names else _bare_matrix(table):
        return poses
    whole = _whole_poses(table, say)
    is_repeated = any(repeats for _, repeats in whole)
    for (prefix, repeats), labels in zip(whole, _labels(table, [prefix for prefix, _ in whole]), strict=True):
        name = f"{prefix or 'tracker'}_{repeats + 1}" if is_repeated else prefix or "tracker"
        is_named_by_prefix = role_named(prefix) or len(whole) > 1
        names = [name] if is_named_by_prefix and not labels.keys() & {"device", "role"} else []
        quaternion = whole[prefix, repeats].get("quaternion", [])
        if has_quaternion_order and not are_only_numbered([table.names[at] for at in quaternion]):
            quaternion.sort()
        columns = {key: list(map(table.column, own)) for key, own in whole[prefix, repeats].items()}
        label_columns = {key: table.column(at) for key, at in labels.items()}
        poses.append(PoseColumns.model_validate({"name": names, **columns, **label_columns}))
    return poses
