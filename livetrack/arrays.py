"""Names for array types, and small helpers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
# A structured array, and one element of it. Compiled code passes its state this way: one argument, no reference counts.
Records = Any
Record = Any


def frozen(values: Any) -> Floats:
    """A read-only float64 copy."""
    array = np.array(values, dtype=np.float64)
    array.flags.writeable = False
    return array


def true_spans(flags: Bools) -> list[tuple[int, int]]:
    """The start and stop of each run of true values."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def smoothstep(fractions: Floats) -> Floats:
    clipped = np.clip(fractions, 0.0, 1.0)
    return clipped**2 * (3.0 - 2.0 * clipped)
