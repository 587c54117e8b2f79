"""The numbers in the accessors of a sound glTF document."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from livetrack.arrays import Floats
from livetrack.formats.gltf.glb import Glb
from livetrack.formats.gltf.soundness import COMPONENT_COUNTS, item_at

_COMPONENTS = {5120: "<i1", 5121: "<u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}


def _stored(glb: Glb, user: dict[str, Any], component: int, shape: tuple[int, int]) -> NDArray[Any]:
    """Return a view of what an accessor, or a sparse part of one, has in its buffer view."""
    view = glb.document["bufferViews"][user["bufferView"]]
    kind = np.dtype(_COMPONENTS[component])
    start = view.get("byteOffset", 0) + user.get("byteOffset", 0)
    strides = (view.get("byteStride") or shape[1] * kind.itemsize, kind.itemsize)
    return np.ndarray(shape, kind, buffer=glb.binary, offset=start, strides=strides)


def numbers_in(glb: Glb, index: int) -> Floats:
    """Return an accessor's elements (count, components), with its sparse part and its normalisation applied."""
    accessor = item_at(glb.document, "accessors", index)
    component = accessor["componentType"]
    width = COMPONENT_COUNTS[accessor["type"]]
    numbers = np.zeros((accessor["count"], width))
    with np.errstate(invalid="ignore"):  # a signalling NaN is refused below, as any other is
        if "bufferView" in accessor:
            numbers[:] = _stored(glb, accessor, component, (len(numbers), width))
        if sparse := accessor.get("sparse"):
            rows = _stored(glb, sparse["indices"], sparse["indices"]["componentType"], (sparse["count"], 1))
            numbers[rows[:, 0]] = _stored(glb, sparse["values"], component, (sparse["count"], width))
    if not np.isfinite(numbers).all():
        raise ValueError(f"accessor {index} has numbers that are not finite")
    if accessor.get("normalized"):
        return np.maximum(numbers / np.iinfo(_COMPONENTS[component]).max, -1.0)
    return numbers
