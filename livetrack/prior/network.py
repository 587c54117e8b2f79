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


@cache
def load_weights() -> Weights:
    with np.load(WEIGHTS_PATH) as stored:
        first, blocks, last = (np.ascontiguousarray(stored[name], np.float32) for name in ("first", "blocks", "last"))
        fits = stored["version"] == WEIGHTS_VERSION and (len(first) - 1, last.shape[1]) == (INPUTS, OUTPUTS)
    if not fits:  # compiled code checks no bounds
        raise RuntimeError(f"{WEIGHTS_PATH} does not belong to this livetrack. Reinstall it, or train the prior again.")
    return first, blocks, last


def make_scratch(weights: Weights) -> Floats:
    """Rows for the inputs, the state, a hidden layer, the answer and the indices of a layer's non-zero inputs."""
    return np.zeros((5, max(*weights[0].shape, *weights[2].shape) + 4), np.float32)


@compiled
def _add_layer(weights: Floats, inputs: Floats, rectify: bool, out: Floats, used: Floats) -> None:
    """Most inputs are zero, from missing devices or the rectifier, and their rows are never read."""
    bias, width, count = len(weights) - 1, weights.shape[1], 0
    for row in range(bias):
        used[count] = row
        count += inputs[row] > 0.0 if rectify else inputs[row] != 0.0
    for k in range(width):
        out[k] += weights[bias, k]
    for at in range(0, count - 3, 4):
        a, b, c, d = int(used[at]), int(used[at + 1]), int(used[at + 2]), int(used[at + 3])
        from_a, from_b, from_c, from_d = inputs[a], inputs[b], inputs[c], inputs[d]
        for k in range(width):
            out[k] += from_a * weights[a, k] + from_b * weights[b, k] + from_c * weights[c, k] + from_d * weights[d, k]
    for at in range(count - count % 4, count):
        a = int(used[at])
        from_a = inputs[a]
        for k in range(width):
            out[k] += from_a * weights[a, k]


@compiled
def run_network(weights: Weights, scratch: Floats) -> Floats:
    """From the inputs in the first row of `scratch`, to the row that is returned."""
    first, blocks, last = weights
    inputs, state, hidden, answer, used = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    state[:] = answer[:] = 0.0
    _add_layer(first, inputs, False, state, used)
    for layer in range(0, len(blocks), 2):
        hidden[:] = 0.0
        _add_layer(blocks[layer], state, True, hidden, used)
        _add_layer(blocks[layer + 1], hidden, True, state, used)
    _add_layer(last, state, True, answer, used)
    return answer
