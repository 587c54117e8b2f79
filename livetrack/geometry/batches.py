"""The compiled rotation functions over arrays of any shape, which broadcast. SciPy's take only flat stacks."""

import numpy as np

from livetrack.arrays import Floats
from livetrack.compiling import compiled
from livetrack.geometry.quaternions import inverse, multiply, quaternion, rotate
from livetrack.geometry.swing_twist import angles_of, rotation_of
from livetrack.geometry.vectors import store, vector

_NO_AXIS = np.zeros(3)


def _rows(a: Floats, b: Floats, width: int) -> tuple[Floats, Floats, Floats]:
    """Both as flat rows, and an empty result of their common shape."""
    shape = np.broadcast_shapes(a.shape[:-1], b.shape[:-1])
    a, b = (
        np.array(np.broadcast_to(x, (*shape, x.shape[-1])), float, order="C").reshape(-1, x.shape[-1]) for x in (a, b)
    )
    return a, b, np.empty((*shape, width))


@compiled
def _compose(a: Floats, b: Floats, out: Floats, invert_a: bool) -> None:
    for row in range(len(a)):
        store(out[row], multiply(inverse(quaternion(a[row])) if invert_a else quaternion(a[row]), quaternion(b[row])))


@compiled
def _turn(rotations: Floats, vectors: Floats, out: Floats) -> None:
    for row in range(len(out)):
        store(out[row], rotate(quaternion(rotations[row]), vector(vectors[row])))


@compiled
def _to_angles(rotations: Floats, axes: Floats, out: Floats) -> None:
    for row in range(len(out)):
        store(out[row], angles_of(quaternion(rotations[row]), vector(axes[row])))


@compiled
def _from_angles(angles: Floats, axes: Floats, out: Floats) -> None:
    for row in range(len(out)):
        store(out[row], rotation_of(vector(angles[row]), vector(axes[row])))


def inverted(rotations: Floats) -> Floats:
    return rotations * (-1.0, -1.0, -1.0, 1.0)


def compose(a: Floats, b: Floats, invert_a: bool = False) -> Floats:
    a, b, out = _rows(a, b, 4)
    _compose(a, b, out.reshape(-1, 4), invert_a)
    return out


def turn(rotations: Floats, vectors: Floats) -> Floats:
    rotations, vectors, out = _rows(rotations, vectors, 3)
    _turn(rotations, vectors, out.reshape(-1, 3))
    return out


def to_angles(rotations: Floats, twist_axes: Floats = _NO_AXIS) -> Floats:
    """Swing-twist angles, or plain rotation vectors where no axes are given."""
    rotations, twist_axes, out = _rows(rotations, twist_axes, 3)
    _to_angles(rotations, twist_axes, out.reshape(-1, 3))
    return out


def from_angles(angles: Floats, twist_axes: Floats = _NO_AXIS) -> Floats:
    angles, twist_axes, out = _rows(angles, twist_axes, 4)
    _from_angles(angles, twist_axes, out.reshape(-1, 4))
    return out


def compile_batches() -> None:
    identity = from_angles(_NO_AXIS)
    turn(compose(identity, identity), to_angles(identity))
