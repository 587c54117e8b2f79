"""The records of a binary FBX file, read strictly. None of this uses livetrack."""

import struct
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

HEAD_BYTES = 27
_NUMBERS = {"C": "<?", "I": "<i", "L": "<q", "D": "<d", "F": "<f"}
_ARRAYS = {"i": "<i4", "l": "<i8", "f": "<f4", "d": "<f8"}
_RECORD_HEAD = struct.Struct("<IIIB")


class Node(NamedTuple):
    name: str
    letters: str  # the type of each value
    values: list
    children: list
    has_list: bool  # whether it ends in the zeros that close a list of children
    size: int = 0  # in bytes, of a whole file

    def all(self, name):
        return [child for child in self.children if child.name == name]

    def one(self, name):
        (only,) = self.all(name)
        return only

    @property
    def properties(self):
        """Each property's type, label, flags and values, by its name."""
        return {each.values[0]: each.values[1:] for block in self.all("Properties70") for each in block.children}


def _value(data, at):
    letter = chr(data[at])
    at += 1
    if letter in _NUMBERS:
        return letter, struct.unpack_from(_NUMBERS[letter], data, at)[0], at + struct.calcsize(_NUMBERS[letter])
    if letter in "SR":
        end = at + 4 + struct.unpack_from("<I", data, at)[0]
        return letter, data[at + 4 : end].decode() if letter == "S" else data[at + 4 : end], end
    count, is_compressed, size = struct.unpack_from("<III", data, at)
    stored = data[at + 12 : at + 12 + size]
    array = np.frombuffer(zlib.decompress(stored) if is_compressed else stored, _ARRAYS[letter])
    assert len(array) == count
    return letter, array, at + 12 + size


def _list(data, at):
    """Return the records up to the zeros that close them, and where those end."""
    nodes = []
    while any(data[at : at + _RECORD_HEAD.size]):
        end, count, size, name_size = _RECORD_HEAD.unpack_from(data, at)
        start = at + _RECORD_HEAD.size + name_size
        name = data[start - name_size : start].decode()
        at = start
        letters = ""
        values = []
        for _ in range(count):
            letter, value, at = _value(data, at)
            letters += letter
            values.append(value)
        assert at - start == size
        has_list = at < end
        children, at = _list(data, at) if has_list else ([], at)
        assert at == end
        nodes.append(Node(name, letters, values, children, has_list))
    return nodes, at + _RECORD_HEAD.size


def read_tree(path):
    """Return a file's top level as one node, whose values are its head and its footer."""
    data = Path(path).read_bytes()
    nodes, end = _list(data, HEAD_BYTES)
    return Node("", "RR", [data[:HEAD_BYTES], data[end:]], nodes, True, len(data))
