"""Running the learned prior: a small residual network, trained by scripts/train_prior.py.

The weights were fitted to motion capture from the CMU Graphics Lab (mocap.cs.cmu.edu, funded by NSF EIA-0196217) and
from ACCAD, The Ohio State University (CC BY 3.0).
"""

from functools import cache
from pathlib import Path

import numpy as np

from livetrack.arrays import Floats
from livetrack.compiling import compiled
from livetrack.prior.features import INPUTS, OUTPUTS

WEIGHTS_PATH = Path(__file__).with_name("weights.npz")
WEIGHTS_VERSION = 1

Weights = tuple[Floats, Floats, Floats]  # the first layer, the blocks' layers, the last; a row an input, then the bias

_CACHE_LINE_BYTES = 64
# The parts of a scratch. The last holds the indices of a layer's inputs that are not zero.
INPUT, _STATE, _HIDDEN, _ANSWER, _USED = range(5)


@cache
def load_weights() -> Weights:
    with np.load(WEIGHTS_PATH) as stored:
        first, blocks, last = (_aligned(stored[name]) for name in ("first", "blocks", "last"))
        fits = stored["version"] == WEIGHTS_VERSION and (len(first) - 1, last.shape[1]) == (INPUTS, OUTPUTS)
    if not fits:  # compiled code checks no bounds
        raise RuntimeError(f"{WEIGHTS_PATH} does not belong to this livetrack. Reinstall it, or train the prior again.")
    return first, blocks, last


def make_scratch(weights: Weights, cases: int) -> Floats:
    """Return the memory (parts, cases, width) in which the network answers this many cases at once."""
    first, _, last = weights
    width = max(*first.shape, *last.shape)
    floats_per_line = _CACHE_LINE_BYTES // first.itemsize
    return _aligned(np.zeros((_USED + 1, cases, width + -width % floats_per_line)))


def _aligned(values: Floats) -> Floats:
    """Return a float32 copy that starts on a cache line. Reads across two lines cost the network a tenth more."""
    size_bytes = values.size * np.dtype(np.float32).itemsize
    memory = np.empty(size_bytes + _CACHE_LINE_BYTES, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE_BYTES
    copy = memory[start : start + size_bytes].view(np.float32).reshape(values.shape)
    copy[...] = values
    return copy


@compiled
def _add_layer(weights: Floats, inputs: Floats, rectify: bool, out: Floats, used: Floats) -> None:
    """Add x W + b to each case's row of `out`, where x is its row of `inputs`, or max(x, 0) if it is to be rectified.

    Most inputs are zero, from missing devices or the rectifier, and their rows of W are never read. The others are
    taken four at a time, to go through `out` less often.
    """
    bias = len(weights) - 1
    width = weights.shape[1]
    for case in range(len(inputs)):
        x = inputs[case]
        y = out[case]
        rows = used[case].view(np.uint32)
        count = 0
        for row in range(bias):  # without a branch, which would be mispredicted half the time
            rows[count] = row
            count += x[row] > 0.0 if rectify else x[row] != 0.0
        for k in range(width):
            y[k] += weights[bias, k]
        for at in range(0, count - 3, 4):
            a = rows[at]
            b = rows[at + 1]
            c = rows[at + 2]
            d = rows[at + 3]
            x_a = x[a]
            x_b = x[b]
            x_c = x[c]
            x_d = x[d]
            for k in range(width):
                y[k] += x_a * weights[a, k] + x_b * weights[b, k] + x_c * weights[c, k] + x_d * weights[d, k]
        for at in range(count - count % 4, count):
            a = rows[at]
            x_a = x[a]
            for k in range(width):
                y[k] += x_a * weights[a, k]


@compiled
def _clear(values: Floats) -> None:
    for case in range(len(values)):
        for k in range(values.shape[1]):
            values[case, k] = 0.0


@compiled
def run_network(weights: Weights, scratch: Floats) -> Floats:
    """Return the network's answer (cases, at least OUTPUTS) to each row of `scratch[INPUT]`.

    With r(x) = max(x, 0), and each layer an affine map: s = first(x); then s += outer(r(inner(r(s)))) for each block;
    and the answer is last(r(s)). All cases go through a layer together, while its weights are in the processor's cache.
    """
    first, blocks, last = weights
    state = scratch[_STATE]
    hidden = scratch[_HIDDEN]
    answer = scratch[_ANSWER]
    used = scratch[_USED]
    _clear(state)
    _add_layer(first, scratch[INPUT], False, state, used)
    for layer in range(0, len(blocks), 2):
        _clear(hidden)
        _add_layer(blocks[layer], state, True, hidden, used)
        _add_layer(blocks[layer + 1], hidden, True, state, used)
    _clear(answer)
    _add_layer(last, state, True, answer, used)
    return answer
