"""What the name of one column says."""

import re
from typing import NamedTuple

from livetrack.formats.logs.options import ANGLE_UNITS_RAD, TIME_UNITS_S, UNITS_M

_SPELLINGS = {
    "s": "sec secs second seconds",
    "ms": "msec millis milliseconds",
    "us": "µs usec micros microseconds",
    "ns": "nsec nsecs nanos nanosec nanoseconds",
    "m": "metre metres meter meters",
    "cm": "centimetre centimetres centimeter centimeters",
    "mm": "millimetre millimetres millimeter millimeters",
    "in": "inch inches",
    "ft": "feet",
    "deg": "degree degrees",
    "rad": "radian radians",
}
_UNIT_OF_WORD = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
_LONGEST_NAME = 100  # characters of a header's cell that are read
_BETWEEN_WORDS = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=\d)(?=Q?[XYZW]$)")
_ROTATION = "quaternion|quat|rotation|rot|orientation|orient|(?:^|_)ori"
_EULER = "(?:rotation_)?euler(?:_?angles?)?"
_NUMBERED = r"_?(?P<number>\d{1,3})?"  # as in x2, and in the x.1 that pandas makes of a repeated name
_POSE_PARTS = {
    "matrix": re.compile(r"(?P<prefix>.*?)(?:(?:^|_)m|matrix|mat|(?:^|_)r(?=\d\d))_?(?P<part>\d_?\d?)(?P<number>)"),
    "angles": re.compile(rf"(?P<prefix>.*?)(?:{_EULER}|angles?)_?(?P<part>[xyz]){_NUMBERED}"),
    "turns": re.compile(rf"(?P<prefix>.*?)(?:(?:{_ROTATION}|{_EULER})_?)?(?P<part>yaw|pitch|roll){_NUMBERED}"),
    "rotation": re.compile(rf"(?P<prefix>.*?)(?:(?:^|_)[qr]|{_ROTATION})_?(?P<part>[xyzw0-4]){_NUMBERED}"),
    "position": re.compile(
        rf"(?P<prefix>.*?)(?:(?:^|_)[pt]?|position|pos|location|loc|translation)_?(?P<part>[xyz]){_NUMBERED}"
    ),
}


class PosePart(NamedTuple):
    device: str  # the words before the part, and any number after it
    kind: str  # a key of _POSE_PARTS
    part: str  # such as x, yaw or 03


def words_and_unit(name: str) -> tuple[str, str]:
    """Return a column's name in lower case with underscores, and the unit that follows it, if one does."""
    words = re.findall(r"[^\W_]+", _BETWEEN_WORDS.sub("_", name[:_LONGEST_NAME]).lower())
    unit = _UNIT_OF_WORD.get(words[-1], words[-1]) if words else ""
    if unit in TIME_UNITS_S or (unit in (*UNITS_M, *ANGLE_UNITS_RAD) and len(words) > 1):
        return "_".join(words[:-1]) or "time", unit
    return "_".join(words), ""


def is_unit(cell: str) -> bool:
    words, unit = words_and_unit(f"x {cell}")
    return words == "x" and bool(unit)


def pose_part(name: str, is_right_side: bool = False) -> PosePart | None:
    """Return which part of whose pose a column is, if any. With `is_right_side`, the r of foot_r_x is no rotation."""
    words, _ = words_and_unit(name)
    for kind in ["position"] if is_right_side else _POSE_PARTS:
        if found := _POSE_PARTS[kind].fullmatch(words):
            device = f"{found['prefix'].strip('_')}_{found['number'] or ''}".strip("_")
            return PosePart(device, kind, found["part"].replace("_", ""))
    return PosePart("", "rotation", "w") if words == "w" else None


def are_only_numbered(names: list[str]) -> bool:
    """Return whether a quaternion's columns are q0 to q3, or q1 to q4, which does not say where w is."""
    return "".join(part.part for part in map(pose_part, names) if part) in ("0123", "1234")
