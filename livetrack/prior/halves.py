"""Half-precision numbers (IEEE 754 binary16) in compiled code. Numba has no such type, so they are passed as bits."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_SIGN = 0x8000
_MORE_FRACTION_BITS = 23 - 10  # in single precision than in half
_MORE_BIAS = np.float32(2.0 ** (127 - 15))


def _widened_by_hand(bits: int) -> np.float32:
    """Move a finite number's exponent and fraction to where single precision has them, and correct for the bias."""
    size = np.uint32((bits & ~_SIGN) << _MORE_FRACTION_BITS).view(np.float32) * _MORE_BIAS
    return -size if bits & _SIGN else size


@intrinsic  # type: ignore[untyped-decorator]
def widened(_typing_context: Any, _bits: Any) -> Any:
    """Return the float32 that equals the finite half-precision number with these bits (uint16)."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        triple, _, features = context.codegen().magic_tuple()
        if triple.startswith("x86") and "+f16c" not in features:  # LLVM would call a routine that Numba lacks
            return context.compile_internal(builder, _widened_by_hand, signature, arguments)
        return builder.fpext(builder.bitcast(arguments[0], ir.HalfType()), ir.FloatType())

    return types.float32(types.uint16), generate
