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
    """Return a device's columns under a mapping's keys, or nothing if they have no position."""
    if matrix := _matrix(parts["matrix"], 4):
        return {"matrix": matrix}
    rotations = {
        "quaternion": _first_of(parts["rotation"], "xyzw", "0123", "1234"),
        "matrix": _matrix(parts["matrix"], 3),
        "angles": _first_of(parts["angles"], "xyz") or _first_of(parts["rotation"], "xyz"),
        "yaw_pitch_roll": _first_of(parts["turns"], ["yaw", "pitch", "roll"]),
    }
    position = _first_of(parts["position"], "xyz")
    rotation = next(({key: columns} for key, columns in rotations.items() if columns), {})
    return {"position": position, **rotation} if position else {}


def _is_whole(pose: dict[str, list[int]]) -> bool:
    return bool(pose.keys() - {"position"})


def names_a_pose(header: list[str]) -> bool:
    return any(_is_whole(_pose(parts)) for parts in _parts_by_device(header).values())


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


def _no_position(table: Table) -> NeedsMapping:
    if table.names:
        return NeedsMapping("It lacks x, y and z: no three columns are named like a position.")
    if table.opening:
        return NeedsMapping(f"It has no header, so nothing says what its {table.width} columns hold.")
    return NeedsMapping("It has no header and no rows of numbers, so it lacks x, y and z.")


def _best(poses: dict[Key, dict[str, list[int]]]) -> list[Key]:
    """Return the devices to read. Beside better poses, angles are more likely a gaze, and a position a velocity."""
    sure = [key for key, pose in poses.items() if pose.keys() & {"quaternion", "matrix"}]
    whole = [key for key, pose in poses.items() if _is_whole(pose)]
    return sure or whole or [key for key in poses if not key[0]] or list(poses)


def guess_poses(table: Table, has_quaternion_order: bool, say: Say) -> tuple[list[PoseColumns], list[PoseColumns]]:
    """Return the columns of each pose in a row, and those of any other position, which is left out.

    Columns that come again, or have a prefix, are another device's. If the user has given the quaternions' order,
    their columns are listed as they come, whatever their names.
    """
    if poses := [] if table.names else _bare_matrix(table):
        return poses, []
    devices = _parts_by_device(table.names)
    found = {key: pose for key, parts in devices.items() if (pose := _pose(parts))}
    whole = {key: found.pop(key) for key in _best(found)}
    if not whole:
        raise _no_position(table)
    if len(whole) > MOST_DEVICES:
        raise NeedsMapping(f"It has the columns of more than {MOST_DEVICES} devices. Name fewer in a mapping.")
    for prefix, repeats in (key for key in devices if key not in whole and any(map(_is_whole, whole.values()))):
        places = [at for columns in devices[prefix, repeats].values() for at in columns.values()]
        if repeats and (prefix, 0) in whole and not _is_whole(found.get((prefix, repeats), {})):
            name = table.names[min(places)]
            raise NeedsMapping(f"Two columns are called {name}, and the second is not part of a whole pose.")
        elif role_named(prefix) or len(places) > 3:  # more than a velocity has
            lack = "lacks a column of its pose, or has angles unlike the others"
            say(f"{prefix or 'a device'} {lack}, and was left out. --input-columns can name it")
    is_repeated = any(repeats for _, repeats in whole)
    for (prefix, repeats), labels in zip(whole, _labels(table, [prefix for prefix, _ in whole]), strict=True):
        name = f"{prefix or 'tracker'}_{repeats + 1}" if is_repeated else prefix or "tracker"
        is_named_by_prefix = role_named(prefix) or len(whole) > 1
        names = [name] if is_named_by_prefix and not labels.keys() & {"device", "role"} else []
        quaternion = whole[prefix, repeats].get("quaternion", [])
        if has_quaternion_order and not are_only_numbered([table.names[at] for at in quaternion]):
            quaternion.sort()
        poses.append(_named(table, names, whole[prefix, repeats], labels))
    return poses, [_named(table, [prefix or "other"], pose, {}) for (prefix, _), pose in found.items()]


def _named(table: Table, names: list[str], pose: dict[str, list[int]], labels: dict[str, int]) -> PoseColumns:
    columns = {key: list(map(table.column, own)) for key, own in pose.items()}
    return PoseColumns.model_validate({"name": names, **columns} | {k: table.column(at) for k, at in labels.items()})
