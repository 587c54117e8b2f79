"""The part of a performer's ordinary movement that can be learned from."""

from livetrack.calibration.checks.misfit import Misfit
from livetrack.calibration.checks.slips import Slip
from livetrack.calibration.fit.glimpse import Glimpse
from livetrack.pipeline.glimpses import GlimpseCollector
from livetrack.pipeline.result import StepResult


class Movement:
    """Glimpses of the steps in which the straps were as calibrated. Even a small slip ends them."""

    def __init__(self) -> None:
        self._collector = GlimpseCollector()
        self._slip: Slip | None = None

    @property
    def amount(self) -> int:
        """A count that grows whenever the performer strikes a new pose, or glimpses are taken back."""
        return self._collector.novel_count

    @property
    def trouble(self) -> Misfit | Slip | None:
        """The first thing for which steps were left out."""
        return next(iter(self._collector.misfits), self._slip)

    def see(self, result: StepResult) -> None:
        """Take in the next step."""
        if self._slip:
            return
        self._collector.see(result)
        self._slip = next((event for event in result.events if isinstance(event, Slip)), None)
        if self._slip:
            self._collector.take_back(result.frame.time)

    def glimpses(self) -> list[Glimpse]:
        """Return the glimpses so far. Trouble that is noticed later may take some of them back."""
        return self._collector.glimpses
