"""Two ways to invert a Jacobian. They differ only in what they make of a small singular value.

With the singular value decomposition J = U diag(σ) Vᵀ, the step that should remove an error e is V diag(gain) Uᵀ e:

    PseudoInverse         gain = 1 / σ                (Moore-Penrose)
    DampedLeastSquares    gain = σ / (σ² + λ²)        which solves (JᵀJ + λ²I) step = Jᵀe
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from livetrack.arrays import Floats
from livetrack.errors import LivetrackError
from livetrack.plugins import Parameter

_RANK_TOLERANCE = 1e-9  # of the largest singular value
_MOST_ATTEMPTS = 16

Damping = Annotated[float, Parameter("more is steadier near a straight limb, and slower", "m", 0.001, 10)]


class _Decomposition(NamedTuple):
    outputs: Floats  # U
    singular_values: Floats
    inputs: Floats  # Vᵀ


def _decomposed(jacobian: Floats) -> _Decomposition:
    """Return a Jacobian's singular value decomposition, less the directions in which it moves nothing."""
    outputs, values, inputs = np.linalg.svd(jacobian, full_matrices=False)
    kept = values > _RANK_TOLERANCE * values.max(initial=0.0)
    return _Decomposition(outputs[:, kept], values[kept], inputs[kept])


def in_null_space(jacobian: Floats, step: Floats) -> Floats:
    """Return the part of a step that moves no goal: (I - J⁺J) step, where J⁺J = V Vᵀ.

    The projection is never damped, or it would leak into the goals.
    """
    inputs = _decomposed(jacobian).inputs
    return step - inputs.T @ (inputs @ step)


class Method(ABC):
    """A way to turn the goals' errors into a step of the joints."""

    def step(self, jacobian: Floats, error: Floats) -> Floats:
        """Return the change in the Jacobian's columns that should remove `error` from its rows."""
        return next(self.attempts(jacobian, error))

    def attempts(self, jacobian: Floats, error: Floats) -> Iterator[Floats]:
        """Yield the step that should remove `error`, then ever shorter ones in case the Jacobian is a poor guide."""
        outputs, values, inputs = _decomposed(jacobian)
        for doubling in range(_MOST_ATTEMPTS):
            gains = self._gains(values, caution=2.0**doubling)
            yield inputs.T @ (gains * (outputs.T @ error))

    @abstractmethod
    def _gains(self, singular_values: Floats, caution: float) -> Floats:
        """Return the gain for each singular value. A caution of 1 gives the plain method, and more a shorter step."""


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
