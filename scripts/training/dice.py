"""Random values for pieces of motion whose frames lie end to end."""

import numpy as np

from livetrack.arrays import Bools, Floats, Ints, smoothstep

_WANDER_FRAMES = 35  # from one random value to the next


class Dice:
    """Draws values that last through a piece, or wander through it, and gives one for each frame."""

    def __init__(self, rng: np.random.Generator, lengths: Ints) -> None:
        self.rng = rng
        self.count = len(lengths)
        self.piece = np.repeat(np.arange(self.count), lengths)
        self.age = np.arange(len(self.piece)) - (np.cumsum(lengths) - lengths)[self.piece]  # in frames

    def uniform(self, low: float, high: float) -> Floats:
        return self.rng.uniform(low, high, self.count).astype(np.float32)[self.piece]

    def chance(self, chances: Floats | float) -> Bools:
        return (self.rng.uniform(size=self.count) < chances)[self.piece]

    def wander(self, width: int) -> Floats:
        """Return smooth noise (frames, width), of about unit size."""
        knots, fractions = np.divmod(np.arange(len(self.piece)) / _WANDER_FRAMES, 1.0)
        knots = knots.astype(int)
        values = self.rng.standard_normal((knots[-1] + 2, width), np.float32)
        return values[knots] + smoothstep(fractions[:, None]).astype(np.float32) * np.diff(values, axis=0)[knots]
