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
_POSE_PARTS = {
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
    """In lower case with underscores, and the unit that follows, if one does."""
    words = re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", "_", cell).lower())
    unit = _UNIT_WORDS.get(words[-1], words[-1]) if words else ""
    if unit in (*UNITS_M, *TIME_UNITS_S) and (len(words) > 1 or unit in TIME_UNITS_S):
        return "_".join(words[:-1]) or "time", unit
    return "_".join(words), ""


def _matrix_order(cells: dict[str, int]) -> tuple[int, ...]:
    """Named by row and column or just counted, from 0 or from 1."""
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
    position, rotation = tuple(parts["p"][axis] for axis in "xyz"), tuple(parts["q"][axis] for axis in order)
    return PoseColumns(name, position, rotation, order == "0123", valid=valid)


def _vagueness(words: str, name: str) -> tuple[bool, ...]:
    """A row number called "id", or a model called "tracker", gives way to "device" or "serial"."""
    return words != name, "serial" not in words, words in ("id", "name", "label")


def columns_of(header: list[str]) -> Columns | None:
    """None for a row that names no pose."""
    named: dict[str, int] = {}
    parts: dict[str, dict[str, dict[str, int]]] = defaultdict(lambda: defaultdict(dict))
    validity, units, time_unit = {}, set(), None
    spelt = [_words(cell[:100]) for cell in header]
    names = {words for words, _ in spelt}
    for at, (words, unit) in enumerate(spelt):
        is_right_side = re.search("(^|_)r_[xyz]$", words) and f"{words[:-1]}w" not in names  # as foot_r_x is
        kinds = "p" if is_right_side else _POSE_PARTS
        kind, found = next(((k, m) for k in kinds if (m := _POSE_PARTS[k].fullmatch(words))), ("", None))
        if found or words == "w":
            prefix, kind, part = (found[1].strip("_"), kind, found[2].replace("_", "")) if found else ("", "q", "w")
            if part in parts[prefix][kind]:
                raise LivetrackError(f"Two columns are called {header[at].strip()}. Remove or rename one.")
            parts[prefix][kind][part] = at
            units |= {unit} if unit in UNITS_M and kind == "p" else set()
        elif found := re.fullmatch(f"(.+?)_({_NAMES['valid']})", words):
            validity[found[1].removesuffix("_is")] = at
    for name, pattern in _NAMES.items():
        matches = [at for at, (words, _) in enumerate(spelt) if re.fullmatch(pattern, words.replace("_", ""))]
        if matches:
            named[name] = min(matches, key=lambda at: _vagueness(spelt[at][0], name))
    if "time" in named and spelt[named["time"]][1] in TIME_UNITS_S:
        time_unit = spelt[named["time"]][1]
    poses = [pose for name, own in parts.items() if (pose := _pose_columns(name, own, validity.get(name)))]
    if len(units) > 1:
        raise LivetrackError(f"Its positions are in both {' and '.join(sorted(units))}. Give them one unit.")
    if len(poses) > 1:
        named = {name: at for name, at in named.items() if name not in ("device", "role")}
    whole = {pose.name for pose in poses}
    incomplete = tuple(name for name, own in parts.items() if name not in whole and sum(map(len, own.values())) > 3)
    return Columns(poses, named, next(iter(units), None), time_unit, incomplete) if poses else None


def what_is_lacking(header: list[str]) -> str:
    """For the row that came nearest to being a header."""
    names = {_words(cell[:100])[0] for cell in header}
    return ", ".join(name for name in ("x", "y", "z", "qx", "qy", "qz", "qw") if name not in names)


def is_unit(cell: str) -> bool:
    name, unit = _words(f"x {cell[:100]}")
    return name == "x" and bool(unit)
