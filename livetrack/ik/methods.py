"""Two ways to invert a Jacobian. They differ only in what they make of a small singular value."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from livetrack.arrays import Floats
from livetrack.errors import LivetrackError
from livetrack.plugins import Parameter

_RANK_TOLERANCE = 1e-9  # of the largest singular value
_MOST_ATTEMPTS = 16

Damping = Annotated[float, Parameter("more is steadier near a straight limb, and slower", "m", 0.001, 10)]


def _decomposed(jacobian: Floats) -> tuple[Floats, Floats, Floats]:
    """Its singular value decomposition, less the directions in which it moves nothing."""
    outputs, values, inputs = np.linalg.svd(jacobian, full_matrices=False)
    kept = values > _RANK_TOLERANCE * values.max(initial=0.0)
    return outputs[:, kept], values[kept], inputs[kept]


def in_null_space(jacobian: Floats, step: Floats) -> Floats:
    """The part of a step that moves no goal: (I - J⁺J) step. It is never damped, or it would leak into the goals."""
    inputs = _decomposed(jacobian)[2]
    return step - inputs.T @ (inputs @ step)


class Method(ABC):
    def step(self, jacobian: Floats, error: Floats) -> Floats:
        """The change in the Jacobian's columns that should remove `error` from its rows."""
        return next(self.attempts(jacobian, error))

    def attempts(self, jacobian: Floats, error: Floats) -> Iterator[Floats]:
        """That step, then ever more cautious ones, for when the Jacobian turns out to be a poor guide."""
        outputs, values, inputs = _decomposed(jacobian)
        for doubling in range(_MOST_ATTEMPTS):
            yield inputs.T @ (self._gains(values, 2.0**doubling) * (outputs.T @ error))

    @abstractmethod
    def _gains(self, singular_values: Floats, caution: float) -> Floats: ...


@dataclass(frozen=True)
class PseudoInverse(Method):
    """The shortest step that meets the goals. It grows without bound near a singularity."""

    def _gains(self, singular_values: Floats, caution: float) -> Floats:
        return 1.0 / (caution**2 * singular_values)


@dataclass(frozen=True, kw_only=True)
class DampedLeastSquares(Method):
    """Minimises |J step - error|² + damping² |step|², so no step is longer than |error| / (2 damping)."""

    damping: Damping = 0.05

    def __post_init__(self) -> None:
        if not 0.0 < self.damping < math.inf:
            raise LivetrackError(f"The damping is {self.damping}. Give a positive number, or use PseudoInverse.")

    def _gains(self, singular_values: Floats, caution: float) -> Floats:
        return singular_values / (singular_values**2 + (caution * self.damping) ** 2)


METHODS: dict[str, type[Method]] = {"damped": DampedLeastSquares, "pseudo_inverse": PseudoInverse}
