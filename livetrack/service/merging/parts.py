"""A merged source's readings, checked and sorted into the parts that become channels."""

import math
from collections import defaultdict
from collections.abc import Mapping
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

from livetrack.body.face import ARKIT_SHAPES, EYE_BONES
from livetrack.body.hands import HAND_BONES
from livetrack.printable import printable
from livetrack.tracking.merged_part import PartReading

FACE = "face"
EYES = "eyes"
_PART_OF_BONE = {bone: f"{side.lower()} hand" for side, bones in HAND_BONES.items() for bone in bones}
HANDS = frozenset(_PART_OF_BONE.values())
_PART_OF_BONE |= dict.fromkeys(EYE_BONES, EYES)
PARTS_BY_WORD = {"fingers": HANDS, "eyes": {EYES}, "face": {FACE}}  # as the option `without` names them

# A take repeats a channel's names several times a second, so these bound its growth too.
MOST_OWN_NAMES = 200  # beside ARKit's, for which there is always room
LONGEST_NAME_BYTES = 96
_ARKIT_SPELLINGS = frozenset(ARKIT_SHAPES) | {shape[0].lower() + shape[1:] for shape in ARKIT_SHAPES}
_MOST_ENTRIES = 1024  # that are looked at in one reading
_LARGEST_NUMBER = 1000.0
_NO_POSITION = (math.nan,) * 3
_LENGTH_SLACK = 1e-3  # a rotation that is so near to unit length is kept to the bit


def _local_pose(value: Any) -> tuple[float, ...] | None:
    """Return the pose (7) of a rotation, or of a position and a rotation, or None if it is neither."""
    numbers = tuple(map(float, islice(value, 8)))
    if len(numbers) not in (4, 7) or not math.hypot(*numbers) < _LARGEST_NUMBER:
        return None
    position = numbers[:-4] or _NO_POSITION
    rotation = numbers[-4:]
    length = math.hypot(*rotation)
    if length < _LENGTH_SLACK:
        return None
    if abs(length - 1.0) > _LENGTH_SLACK:
        rotation = tuple(number / length for number in rotation)
    return position + rotation


class Parts:
    """All that a source has given. A name keeps its value until it is given another."""

    def __init__(self) -> None:
        self.latest: dict[str, PartReading] = {}  # replaced, never changed, so that another thread may read it
        self.has_left_out_names = False
        self.has_left_out_values = False
        self._values: dict[str, dict[str, Any]] = {}  # by part, and then by name
        self._own_name_count = 0

    def add(self, reading: Mapping[str, Any]) -> None:
        """Take what is sound of a `Reading`, which may hold anything."""
        heard: dict[str, dict[str, Any]] = defaultdict(dict)
        known_expressions = self._values.get(FACE, ())
        for name, value in islice(reading.items(), _MOST_ENTRIES):
            kind = type(value)
            if kind is float or (kind is not list and isinstance(value, Real)):  # which is slow to ask
                if not -_LARGEST_NUMBER < value < _LARGEST_NUMBER:
                    self.has_left_out_values = True
                elif name in known_expressions or self._admits(name):
                    heard[FACE][name] = value
            elif name in _PART_OF_BONE and (pose := _local_pose(value)):
                heard[_PART_OF_BONE[name]][name] = pose
            else:
                self.has_left_out_values = True
        if heard:
            self.latest = self.latest | {part: self._updated(part, values) for part, values in heard.items()}

    def _admits(self, name: object) -> bool:
        """Return whether an expression's new name is fit to keep and has room, which it then takes."""
        if name in _ARKIT_SPELLINGS:
            return True
        is_short = isinstance(name, str) and 0 < len(name.encode(errors="replace")) <= LONGEST_NAME_BYTES
        if is_short and printable(str(name)) == name and self._own_name_count < MOST_OWN_NAMES:
            self._own_name_count += 1
            return True
        self.has_left_out_names = True
        return False

    def _updated(self, part: str, heard: dict[str, Any]) -> PartReading:
        before = self._values.get(part, {})
        self._values[part] = after = before | heard
        if after == before:
            return PartReading(*self.latest[part])
        names = self.latest[part].names if len(after) == len(before) else tuple(after)
        return PartReading(names, np.array(list(after.values()), np.float32))
