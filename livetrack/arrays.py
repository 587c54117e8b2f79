"""Names for array types."""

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
