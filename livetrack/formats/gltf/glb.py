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
_JSON, _BINARY = b"JSON", b"BIN\0"
_COMPONENTS = {"float32": 5126, "uint16": 5123}
_TYPES = {(): "SCALAR", (3,): "VEC3", (4,): "VEC4", (4, 4): "MAT4"}


@dataclass
class Glb:
    document: dict[str, Any] = field(default_factory=lambda: {"asset": {"version": "2.0", "generator": "livetrack"}})
    binary: bytearray = field(default_factory=bytearray)

    def append(self, key: str, item: dict[str, Any]) -> int:
        self.document.setdefault(key, []).append(item)
        return len(self.document[key]) - 1

    def add_array(self, values: NDArray[Any], target: int | None = None) -> int:
        """Return its accessor. Floats become single precision."""
        values = np.ascontiguousarray(values, np.float32 if values.dtype.kind == "f" else np.uint16)
        self.binary += bytes(-len(self.binary) % 4)
        view = {"buffer": 0, "byteOffset": len(self.binary), "byteLength": values.nbytes}
        self.binary += values.tobytes()
        rows = values.reshape(len(values), -1)
        return self.append(
            "accessors",
            {
                "bufferView": self.append("bufferViews", view | ({"target": target} if target else {})),
                "componentType": _COMPONENTS[values.dtype.name],
                "type": _TYPES[values.shape[1:]],
                "count": len(values),
                "min": rows.min(axis=0).tolist(),
                "max": rows.max(axis=0).tolist(),
            },
        )

    def floats_of(self, accessor_index: int) -> NDArray[np.float32] | None:
        """A view of an accessor of three-vectors, through which they can be changed; None for any other."""
        accessor = self.document["accessors"][accessor_index]
        if (accessor["componentType"], accessor["type"]) != (
            _COMPONENTS["float32"],
            "VEC3",
        ) or "bufferView" not in accessor:
            return None
        view = self.document["bufferViews"][accessor["bufferView"]]
        start = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        return np.ndarray((accessor["count"], 3), np.float32, self.binary, start, (view.get("byteStride", 12), 4))

    def save(self, path: Path) -> None:
        self.document["buffers"] = [{"byteLength": len(self.binary)}]
        text = json.dumps(self.document, separators=(",", ":")).encode()
        chunks = ((_JSON, text + b" " * (-len(text) % 4)), (_BINARY, self.binary + bytes(-len(self.binary) % 4)))
        body = b"".join(struct.pack("<I", len(data)) + kind + data for kind, data in chunks)
        with whole_file(path) as draft:
            draft.write_bytes(MAGIC + struct.pack("<II", 2, 12 + len(body)) + body)


def read_glb(path: Path) -> Glb:
    check_size(path, "avatar")
    with explain_file_errors(path, "read"):
        data = path.read_bytes()
    chunks, at = dict[bytes, bytes](), 12
    while at + 8 <= len(data) and len(chunks) < 8 and data[at : at + 8].strip(b"\0"):
        size, kind = struct.unpack_from("<I4s", data, at)
        chunks[kind], at = data[at + 8 : at + 8 + size], at + 8 + size
    try:
        if data[:8] != MAGIC + struct.pack("<I", 2) or at != len(data):
            raise ValueError("it is cut short, or is not glTF 2")
        document = json.loads(chunks.get(_JSON, b""))
        if len(buffers := document.get("buffers", [])) > 1 or any("uri" in buffer for buffer in buffers):
            raise ValueError("it keeps its data in other files")
    except (ValueError, AttributeError, TypeError, RecursionError) as error:
        raise LivetrackError(f"Cannot read {path}: {error}. Export it again, as one .vrm or .glb file.") from None
    return Glb(document, bytearray(chunks.get(_BINARY, b"")))
