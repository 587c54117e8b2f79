"""A small network that judges, from one instant's `relations`, whether the devices fit their calibration.

Each of its answers is the log-odds of one statement, among rigs of which half do not fit. `scripts/train_misfit.py`
trains it.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from livetrack.arrays import Floats
from livetrack.compiling import compiled
from livetrack.tracking.roles import WORN_ROLES

WEIGHTS_FILE = Path(__file__).with_name("judge.npz")
WIDTH = 128
INNER_LAYERS = 2

# The statements. The last three are each the first of a run, with one for each of WORN_ROLES.
ANYTHING = 0  # is wrong
TALLER = 1  # the wearer is, than the calibration's body
SHORTER = 2
BACKWARDS = 3  # the calibration has the body's front for its back
SWAPPED = 4  # the device is worn in another's place
TURNED = SWAPPED + len(WORN_ROLES)
SLID = TURNED + len(WORN_ROLES)
STATEMENT_COUNT = SLID + len(WORN_ROLES)


class Weights(NamedTuple):
    """Each layer has a row for each of its inputs, and then a row of biases."""

    first: Floats
    inner: Floats  # INNER_LAYERS of them
    last: Floats


@cache
def load_weights() -> Weights:
    """Return the weights that ship with livetrack, in single precision."""
    with np.load(WEIGHTS_FILE) as stored:
        return Weights(*(stored[name].astype(np.float32) for name in Weights._fields))


@compiled
def judge(relations: Floats, first: Floats, inner: Floats, last: Floats) -> Floats:
    """Return each statement's log-odds: last(h), where h = r(first(x)), then h += r(inner(h)), and r(x) = max(x, 0)."""
    hidden = _affine(first, relations)
    for unit in range(WIDTH):
        hidden[unit] = max(hidden[unit], 0.0)
    for layer in range(INNER_LAYERS):
        change = _affine(inner[layer], hidden)
        for unit in range(WIDTH):
            hidden[unit] += max(change[unit], 0.0)
    return _affine(last, hidden)


@compiled
def _affine(layer: Floats, inputs: Floats) -> Floats:
    """Return a layer's outputs. Most inputs are zero, and their rows are not read."""
    width = layer.shape[1]
    outputs = np.empty(width, np.float32)
    for column in range(width):
        outputs[column] = layer[len(inputs), column]
    for row in range(len(inputs)):
        value = inputs[row]
        if value != 0.0:
            for column in range(width):
                outputs[column] += value * layer[row, column]
    return outputs
