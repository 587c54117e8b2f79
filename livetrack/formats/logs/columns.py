"""What a log's columns hold, by their names."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from livetrack.errors import LivetrackError
from livetrack.formats.logs.options import TIME_UNITS_S, UNITS_M

_NAMES = {
    "time": "t|time|timestamp|times|seconds|secs?|elapsed(time)?|(sample|unix|epoch|rel|relative)time|datetime",
    "frame": "frame(number|no|nr|num|index|id|count)?|sample(number|index)?",
    "device": "(device|tracker|sensor)(serial(number)?|name|id|index)?|serial(number|no)?|sn|tag|name|id|label",
    "role": "(device|tracker)?role|bodypart|bone|joint|segment|placement",
    "valid": "(is|pose|poseis|bposeis)?valid|(is)?tracked|tracking(ok)?|ok",
}
_UNIT_WORDS = {"sec": "s", "secs": "s", "seconds": "s", "µs": "us", "millis": "ms", "milliseconds": "ms"} | {
    word + ending: unit
    for stem, unit in (("", "m"), ("centi", "cm"), ("milli", "mm"))
    for word in (f"{stem}metre", f"{stem}meter")
    for ending in ("", "s")
}
_QUATERNION = "(?:(?:^|_)[qr]|quaternion|quat|rotation|rot|orientation|orient|(?:^|_)ori)"
_LONGEST_NAME = 100  # characters of a header's cell that are read
_POSE_PARTS = {  # of a matrix, a quaternion and a position
    "m": re.compile(r"(.*?)(?:(?:^|_)m|matrix|mat)_?(\d_?\d?)"),
    "q": re.compile(rf"(.*?){_QUATERNION}_?([xyzw0-3])"),
    "p": re.compile(r"(.*?)(?:(?:^|_)[pt]?|position|pos|location|loc|translation)_?([xyz])"),
}
_MATRIX_CELLS = [f"{row}{column}" for row in range(3) for column in range(4)]


@dataclass(frozen=True)
class PoseColumns:
    """Of one device in a wide row, or of whichever the row names."""

    name: str
    position: tuple[int, ...] = ()
    rotation: tuple[int, ...] = ()  # x, y, z, w; or as they come, if they are only numbered
    is_numbered: bool = False
    matrix: tuple[int, ...] = ()  # 3x4, row by row
    valid: int | None = None


@dataclass(frozen=True)
class Columns:
    poses: list[PoseColumns]
    named: dict[str, int] = field(default_factory=dict)  # where each of _NAMES is, if it is there
    unit: str | None = None
    time_unit: str | None = None
    incomplete: tuple[str, ...] = ()  # devices of a wide row that have more of a pose than a velocity has

    @property
    def least_width(self) -> int:
        return 1 + max([*(max(*pose.position, *pose.rotation, *pose.matrix) for pose in self.poses), *self.needed])

    @property
    def needed(self) -> list[int]:
        return [at for name, at in self.named.items() if name != "valid"]


def _words(cell: str) -> tuple[str, str]:
    """Return a column's name in lower case with underscores, and the unit that follows it, if one does."""
    words = re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", "_", cell).lower())
    unit = _UNIT_WORDS.get(words[-1], words[-1]) if words else ""
    if unit in (*UNITS_M, *TIME_UNITS_S) and (len(words) > 1 or unit in TIME_UNITS_S):
        return "_".join(words[:-1]) or "time", unit
    return "_".join(words), ""


def _matrix_order(cells: dict[str, int]) -> tuple[int, ...]:
    """Return the columns of a 3x4 matrix, whose cells are named by row and column or counted, from 0 or 1."""
    from_one = [f"{int(cell[0]) + 1}{int(cell[1]) + 1}" for cell in _MATRIX_CELLS]
    for names in (_MATRIX_CELLS, from_one, *([str(at + start) for at in range(12)] for start in (0, 1))):
        if cells.keys() >= set(names):
            return tuple(cells[name] for name in names)
    return ()


def _pose_columns(name: str, parts: dict[str, dict[str, int]], valid: int | None) -> PoseColumns | None:
    if matrix := _matrix_order(parts["m"]):
        return PoseColumns(name, matrix=matrix, valid=valid)
    order = next((order for order in ("xyzw", "0123") if parts["q"].keys() >= set(order)), "")
    if not (order and len(parts["p"]) == 3):
        return None
    position = tuple(parts["p"][axis] for axis in "xyz")
    rotation = tuple(parts["q"][axis] for axis in order)
    return PoseColumns(name, position, rotation, is_numbered=order == "0123", valid=valid)


def _vagueness(words: str, name: str) -> tuple[bool, ...]:
    """Rank columns that might be `name`, so that a row's "id" or a "tracker" model gives way to "serial"."""
    return words != name, "serial" not in words, words in ("id", "name", "label")


def _pose_part(words: str, all_words: set[str]) -> tuple[str, str, str] | None:
    """Return the device's prefix, the key of _POSE_PARTS and the component, if a column is part of a pose."""
    is_right_side = re.search("(^|_)r_[xyz]$", words) and f"{words[:-1]}w" not in all_words  # as foot_r_x is
    for kind in ["p"] if is_right_side else _POSE_PARTS:
        if found := _POSE_PARTS[kind].fullmatch(words):
            return found[1].strip("_"), kind, found[2].replace("_", "")
    return ("", "q", "w") if words == "w" else None


def _named_columns(header_words: list[str]) -> dict[str, int]:
    """Return where each of _NAMES is, if it is there."""
    named = {}
    for name, pattern in _NAMES.items():
        matches = [at for at, words in enumerate(header_words) if re.fullmatch(pattern, words.replace("_", ""))]
        if matches:
            named[name] = min(matches, key=lambda at: _vagueness(header_words[at], name))
    return named


def columns_of(header: list[str]) -> Columns | None:
    """Return what a header's columns hold, or None for a row that names no pose."""
    spelt = [_words(cell[:_LONGEST_NAME]) for cell in header]
    all_words = {words for words, _ in spelt}
    parts: dict[str, dict[str, dict[str, int]]] = defaultdict(lambda: defaultdict(dict))
    validity = {}
    units = set()
    for at, (words, unit) in enumerate(spelt):
        if pose_part := _pose_part(words, all_words):
            prefix, kind, component = pose_part
            if component in parts[prefix][kind]:
                raise LivetrackError(f"Two columns are called {header[at].strip()}. Remove or rename one.")
            parts[prefix][kind][component] = at
            if kind == "p" and unit in UNITS_M:
                units.add(unit)
        elif found := re.fullmatch(f"(.+?)_({_NAMES['valid']})", words):
            validity[found[1].removesuffix("_is")] = at
    if len(units) > 1:
        raise LivetrackError(f"Its positions are in both {' and '.join(sorted(units))}. Give them one unit.")
    poses = [pose for name, own in parts.items() if (pose := _pose_columns(name, own, validity.get(name)))]
    if not poses:
        return None
    named = _named_columns([words for words, _ in spelt])
    if len(poses) > 1:
        named = {name: at for name, at in named.items() if name not in ("device", "role")}
    time_unit = spelt[named["time"]][1] if "time" in named else ""
    whole = {pose.name for pose in poses}
    return Columns(
        poses=poses,
        named=named,
        unit=next(iter(units), None),
        time_unit=time_unit if time_unit in TIME_UNITS_S else None,
        incomplete=tuple(name for name, own in parts.items() if name not in whole and sum(map(len, own.values())) > 3),
    )


def what_is_lacking(header: list[str]) -> str:
    """Return the names of a pose's columns that a would-be header lacks."""
    names = {_words(cell[:_LONGEST_NAME])[0] for cell in header}
    return ", ".join(name for name in ("x", "y", "z", "qx", "qy", "qz", "qw") if name not in names)


def is_unit(cell: str) -> bool:
    name, unit = _words(f"x {cell[:_LONGEST_NAME]}")
    return name == "x" and bool(unit)
