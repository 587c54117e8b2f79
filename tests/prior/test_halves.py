"""Compiled code reads every finite half-precision number as NumPy does, on any processor."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
import numba
import numpy as np
from livetrack.compiling import _FAST_MATH
from livetrack.prior.halves import widened

@numba.njit(fastmath=_FAST_MATH)
def widen(bits, out):
    for index in range(len(bits)):
        out[index] = widened(bits[index])

halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
halves = halves[np.isfinite(halves)]
singles = np.empty(len(halves), np.float32)
widen(halves.view(np.uint16), singles)
print((singles == halves.astype(np.float32)).sum())
"""


@pytest.mark.parametrize("processor", [{}, {"NUMBA_CPU_NAME": "generic"}], ids=["this", "without F16C"])
def test_every_finite_half_is_widened_exactly(processor):
    said = subprocess.check_output([sys.executable, "-c", PROGRAM], env=os.environ | processor, text=True)
    assert int(said) == 2 * 31 * 1024  # signs, exponents and fractions
