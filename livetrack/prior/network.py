"""Running the learned prior: a small residual network, trained by scripts/train_prior.py.

The weights were fitted to motion capture from the CMU Graphics Lab (mocap.cs.cmu.edu, funded by NSF EIA-0196217) and
from ACCAD, The Ohio State University (CC BY 3.0).
"""

from functools import cache
from pathlib import Path

import numpy as np

from livetrack.arrays import Floats, Ints
from livetrack.compiling import compiled
from livetrack.prior.features import INPUTS, OUTPUTS
from livetrack.prior.halves import widened

WEIGHTS_PATH = Path(__file__).with_name("weights.npz")
WEIGHTS_VERSION = 2

# The first layer, the blocks' layers and the last, each with a row for each input and then the bias. They stay in half
# precision, as bits, since each frame reads more of them than a core's own cache would hold in single.
Weights = tuple[Ints, Ints, Ints]

_ZERO = np.float32(0.0)
_CACHE_LINE_BYTES = 64
# The parts of a scratch. The last two hold a layer's inputs as it takes them, and the indices of those that are not 0.
_PARTS = INPUT, _STATE, _HIDDEN, _ANSWER, _TAKEN, _ROWS = range(6)


@cache
def load_weights() -> Weights:
    with np.load(WEIGHTS_PATH) as stored:
        first, blocks, last = (_aligned(stored[name]).view(np.uint16) for name in ("first", "blocks", "last"))
        fits = stored["version"] == WEIGHTS_VERSION and (len(first) - 1, last.shape[1]) == (INPUTS, OUTPUTS)
    if not fits:  # compiled code checks no bounds
        raise RuntimeError(f"{WEIGHTS_PATH} does not belong to this livetrack. Reinstall it, or train the prior again.")
    return first, blocks, last


def make_scratch(weights: Weights) -> Floats:
    """Return the memory (parts, 2, width) in which the network answers two cases at once."""
    first, _, last = weights
    width = max(*first.shape, *last.shape)
    floats_per_line = _CACHE_LINE_BYTES // _ZERO.itemsize
    return _aligned(np.zeros((len(_PARTS), 2, width + -width % floats_per_line), np.float32))


def _aligned(values: Floats) -> Floats:
    """Return a copy that starts on a cache line. Reads across two lines cost the network a tenth more."""
    memory = np.empty(values.nbytes + _CACHE_LINE_BYTES, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE_BYTES
    copy = memory[start : start + values.nbytes].view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy


@compiled
def _add_layer(weights: Ints, inputs: Floats, rectify: bool, out: Floats, scratch: Floats) -> None:
    """Add x W + b to both rows of `out`, where x is the same row of `inputs`, or max(x, 0) if it is to be rectified.

    Reading W is what takes the time. Most inputs are zero, from missing devices or the rectifier, and mostly the same
    ones in both cases, so only the other rows of W are read, once for both. They are taken four at a time, to go
    through `out` less often.
    """
    bias = len(weights) - 1
    width = weights.shape[1]
    first = scratch[_TAKEN, 0]
    second = scratch[_TAKEN, 1]
    rows = scratch[_ROWS, 0].view(np.uint32)
    for row in range(bias):
        first[row] = inputs[0, row] if inputs[0, row] > 0.0 or not rectify else _ZERO
        second[row] = inputs[1, row] if inputs[1, row] > 0.0 or not rectify else _ZERO
    count = 0
    for row in range(bias):  # without a branch, which would often be mispredicted
        rows[count] = row
        count += (first[row] != 0.0) | (second[row] != 0.0)

    first_out = out[0]
    second_out = out[1]
    for k in range(width):
        weight = widened(weights[bias, k])
        first_out[k] += weight
        second_out[k] += weight
    for at in range(0, count - 3, 4):
        a = rows[at]
        b = rows[at + 1]
        c = rows[at + 2]
        d = rows[at + 3]
        x = (first[a], first[b], first[c], first[d])
        y = (second[a], second[b], second[c], second[d])
        for k in range(width):
            w = (widened(weights[a, k]), widened(weights[b, k]), widened(weights[c, k]), widened(weights[d, k]))
            first_out[k] += x[0] * w[0] + x[1] * w[1] + x[2] * w[2] + x[3] * w[3]
            second_out[k] += y[0] * w[0] + y[1] * w[1] + y[2] * w[2] + y[3] * w[3]
    for at in range(count - count % 4, count):
        a = rows[at]
        first_input = first[a]
        second_input = second[a]
        for k in range(width):
            weight = widened(weights[a, k])
            first_out[k] += first_input * weight
            second_out[k] += second_input * weight


@compiled
def _clear(values: Floats) -> None:
    for case in range(len(values)):
        for k in range(values.shape[1]):
            values[case, k] = 0.0


@compiled
def run_network(weights: Weights, scratch: Floats) -> Floats:
    """Return the network's answer (2, at least OUTPUTS) to both rows of `scratch[INPUT]`.

    With r(x) = max(x, 0), and each layer an affine map: s = first(x); then s += outer(r(inner(r(s)))) for each block;
    and the answer is last(r(s)).
    """
    first, blocks, last = weights
    state = scratch[_STATE]
    hidden = scratch[_HIDDEN]
    answer = scratch[_ANSWER]
    _clear(state)
    _add_layer(first, scratch[INPUT], False, state, scratch)
    for layer in range(0, len(blocks), 2):
        _clear(hidden)
        _add_layer(blocks[layer], state, True, hidden, scratch)
        _add_layer(blocks[layer + 1], hidden, True, state, scratch)
    _clear(answer)
    _add_layer(last, state, True, answer, scratch)
    return answer
