"""A glTF mesh as one list of vertices and one of triangles, which is how FBX has it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from livetrack.arrays import Floats, Ints
from livetrack.formats.gltf.accessors import numbers_in
from livetrack.formats.gltf.glb import Glb
from livetrack.formats.gltf.soundness import item_at

Item = dict[str, Any]
_TRIANGLES = 4
_STRIP = 5
_FAN = 6


def _triangles(glb: Glb, primitive: Item) -> Ints:
    """Return the vertices (triangles, 3) of a primitive. Points and lines have none, nor has what Draco packed."""
    if "POSITION" not in primitive["attributes"]:
        return np.zeros((0, 3), int)
    positions = item_at(glb.document, "accessors", primitive["attributes"]["POSITION"])
    mode = primitive.get("mode", _TRIANGLES)
    if mode not in (_TRIANGLES, _STRIP, _FAN) or not positions.keys() & {"bufferView", "sparse"}:
        return np.zeros((0, 3), int)
    order = np.arange(positions["count"])
    if "indices" in primitive:
        order = order[numbers_in(glb, primitive["indices"])[:, 0].astype(int)]
    if mode == _TRIANGLES:
        return order[: len(order) // 3 * 3].reshape(-1, 3)
    at = np.arange(len(order) - 2)
    corners = (at, at + 1 + at % 2, at + 2 - at % 2) if mode == _STRIP else (at + 1, at + 2, np.zeros_like(at))
    return order[np.column_stack(corners)]


@dataclass
class _Part:
    """The primitives that share their vertices, as those of most VRM files do."""

    attributes: Item
    targets: Sequence[Item]
    triangles: list[Ints] = field(default_factory=list)
    materials: list[int | None] = field(default_factory=list)  # of each array of triangles


class Surface:
    """All of a mesh's triangles, and the vertices that they use."""

    def __init__(self, glb: Glb, mesh: Item) -> None:
        self._glb = glb
        parts: dict[str, _Part] = {}
        for primitive in mesh["primitives"]:
            if len(triangles := _triangles(glb, primitive)):
                fresh = _Part(primitive["attributes"], primitive.get("targets", ()))
                part = parts.setdefault(repr(fresh), fresh)
                part.triangles.append(triangles)
                part.materials.append(primitive.get("material"))
        self._parts = list(parts.values())
        self.materials = list(dict.fromkeys(each for part in self._parts for each in part.materials))
        self._used: list[Ints] = []  # each part's vertices, as its accessors number them
        corners = [np.zeros(0, int)]
        slots: list[int] = []
        for part in self._parts:
            used, renumbered = np.unique(np.concatenate(part.triangles).ravel(), return_inverse=True)
            corners.append(renumbered + sum(map(len, self._used)))
            self._used.append(used)
            for material, triangles in zip(part.materials, part.triangles, strict=True):
                slots += [self.materials.index(material)] * len(triangles)
        self.triangles = np.concatenate(corners).reshape(-1, 3)
        self.slots = np.array(slots)  # of each triangle, into `materials`

    def has(self, attribute: str) -> bool:
        return any(attribute in part.attributes for part in self._parts)

    def values(self, attribute: str, default: Sequence[float]) -> Floats:
        """Return an attribute of each vertex. The default gives its width, and stands in for what is missing."""
        return self._gathered([part.attributes.get(attribute) for part in self._parts], default)

    def shifts(self, target: int, attribute: str) -> Floats:
        """Return how a morph target changes each vertex's POSITION or NORMAL."""
        return self._gathered([part.targets[target].get(attribute) for part in self._parts], (0.0, 0.0, 0.0))

    def influences(self) -> tuple[Ints, Floats]:
        """Return the joints (vertices, n) that move each vertex, as its skin numbers them, and their weights."""
        sets = list(self._influence_sets())
        joints = np.hstack([self.values(f"JOINTS_{each}", (0, 0, 0, 0)) for each in sets])
        weights = np.hstack([self.values(f"WEIGHTS_{each}", (0, 0, 0, 0)) for each in sets])
        return joints.astype(int), weights

    def _influence_sets(self) -> Iterator[int]:
        number = 0
        while self.has(f"JOINTS_{number}"):
            yield number
            number += 1

    def _gathered(self, accessors: Sequence[int | None], default: Sequence[float]) -> Floats:
        blocks = []
        for accessor, used in zip(accessors, self._used, strict=True):
            block = np.tile(np.array(default, float), (len(used), 1))
            if accessor is not None:
                numbers = numbers_in(self._glb, accessor)[used]
                block[:, : numbers.shape[1]] = numbers
            blocks.append(block)
        return np.vstack(blocks)
