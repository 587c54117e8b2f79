"""Page's cumulative sum test, which finds a lasting change in a run of looks that are each unsure.

With z the judge's log-odds for a look, each look adds to the evidence:

    S ← max(0, S + clip((z - level) / span, -2, 1))

and the change is accepted once S is _ENOUGH. It is dated to the look at which S last left zero.
"""

from livetrack.calibration.checks.misfit_looks import LOOKS_KEPT

_ENOUGH = LOOKS_KEPT  # so that no look from before the misfit is diagnosed
_MOST_AGAINST = 2.0


class Evidence:
    def __init__(self) -> None:
        self.since_s = 0.0
        self._sum = 0.0

    @property
    def is_none(self) -> bool:
        return self._sum == 0.0

    @property
    def is_enough(self) -> bool:
        return self._sum == _ENOUGH

    def add(self, amount: float, time: float) -> None:
        """Add a look's evidence, which is (z - level) / span."""
        if self.is_none:
            self.since_s = time
        self._sum = min(max(self._sum + min(max(amount, -_MOST_AGAINST), 1.0), 0.0), _ENOUGH)
