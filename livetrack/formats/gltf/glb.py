"""The binary glTF container, which VRM files use too."""

import json
import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from livetrack.errors import LivetrackError, explain_file_errors
from livetrack.formats.files import whole_file
from livetrack.formats.text import check_size

MAGIC = b"glTF"
_VERSION = 2
_FILE_HEAD = struct.Struct("<4sII")  # the magic, the version, and the file's size
_CHUNK_HEAD = struct.Struct("<I4s")  # the size of its data, and its kind
_JSON = b"JSON"
_BINARY = b"BIN\0"
_MOST_CHUNKS = 8  # the standard has two
_ALIGNMENT = 4  # bytes, of every chunk and array
_COMPONENTS = {"float32": 5126, "uint16": 5123}
_TYPES = {(): "SCALAR", (3,): "VEC3", (4,): "VEC4", (4, 4): "MAT4"}
_FLOAT_BYTES = 4


def _padding(size: int) -> int:
    return -size % _ALIGNMENT


def _chunk(kind: bytes, data: bytes | bytearray, filler: bytes) -> bytes:
    padding = filler * _padding(len(data))
    return _CHUNK_HEAD.pack(len(data) + len(padding), kind) + data + padding


@dataclass
class Glb:
    document: dict[str, Any] = field(default_factory=lambda: {"asset": {"version": "2.0", "generator": "livetrack"}})
    binary: bytearray = field(default_factory=bytearray)

    def append(self, key: str, item: dict[str, Any]) -> int:
        """Add an item to one of the document's lists, and return its index."""
        self.document.setdefault(key, []).append(item)
        return len(self.document[key]) - 1

    def add_array(self, values: NDArray[Any], target: int | None = None) -> int:
        """Store an array, as single-precision floats or as 16-bit integers, and return the index of its accessor."""
        values = np.ascontiguousarray(values, np.float32 if values.dtype.kind == "f" else np.uint16)
        self.binary += bytes(_padding(len(self.binary)))
        view = {"buffer": 0, "byteOffset": len(self.binary), "byteLength": values.nbytes}
        if target:
            view["target"] = target
        self.binary += values.tobytes()
        rows = values.reshape(len(values), -1)
        accessor = {
            "bufferView": self.append("bufferViews", view),
            "componentType": _COMPONENTS[values.dtype.name],
            "type": _TYPES[values.shape[1:]],
            "count": len(values),
            "min": rows.min(axis=0).tolist(),
            "max": rows.max(axis=0).tolist(),
        }
        return self.append("accessors", accessor)

    def floats_of(self, accessor_index: int) -> NDArray[np.float32] | None:
        """Return a view (n, 3) through which an accessor's vectors can be changed, or None if it holds others."""
        accessor = self.document["accessors"][accessor_index]
        are_floats = accessor["componentType"] == _COMPONENTS["float32"]
        are_vectors = accessor["type"] == "VEC3"
        if not (are_floats and are_vectors and "bufferView" in accessor):
            return None
        view = self.document["bufferViews"][accessor["bufferView"]]
        start = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        strides = (view.get("byteStride", 3 * _FLOAT_BYTES), _FLOAT_BYTES)
        return np.ndarray((accessor["count"], 3), np.float32, buffer=self.binary, offset=start, strides=strides)

    def save(self, path: Path) -> None:
        self.document["buffers"] = [{"byteLength": len(self.binary)}]
        text = json.dumps(self.document, separators=(",", ":")).encode()
        body = _chunk(_JSON, text, filler=b" ") + _chunk(_BINARY, self.binary, filler=b"\0")
        with whole_file(path) as draft:
            draft.write_bytes(_FILE_HEAD.pack(MAGIC, _VERSION, _FILE_HEAD.size + len(body)) + body)


def _chunks(data: bytes) -> dict[bytes, bytes]:
    """Return a file's chunks by their kind. They must fill it, whatever size its head states."""
    chunks: dict[bytes, bytes] = {}
    at = _FILE_HEAD.size
    while at + _CHUNK_HEAD.size <= len(data) and len(chunks) < _MOST_CHUNKS:
        size, kind = _CHUNK_HEAD.unpack_from(data, at)
        if not size and not any(kind):  # a tail of zeros, as a crash leaves
            break
        start = at + _CHUNK_HEAD.size
        at = start + size
        chunks[kind] = data[start:at]
    if at != len(data) or _FILE_HEAD.unpack_from(data)[:2] != (MAGIC, _VERSION):
        raise ValueError("it is cut short, or is not glTF 2")
    return chunks


def read_glb(path: Path) -> Glb:
    check_size(path, "avatar")
    with explain_file_errors(path, "read"):
        data = path.read_bytes()
    try:
        chunks = _chunks(data)
        document = json.loads(chunks.get(_JSON, b""))
        buffers = document.get("buffers", [])
        if len(buffers) > 1 or any("uri" in buffer for buffer in buffers):
            raise ValueError("it keeps its data in other files")
    except (ValueError, AttributeError, TypeError, RecursionError) as error:
        raise LivetrackError(f"Cannot read {path}: {error}. Export it again, as one .vrm or .glb file.") from None
    return Glb(document, bytearray(chunks.get(_BINARY, b"")))
