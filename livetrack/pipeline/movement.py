"""The part of a performer's ordinary movement that can be learned from."""

from livetrack.calibration.checks.slips import Slip
from livetrack.calibration.fit.glimpse import Glimpse
from livetrack.pipeline.glimpses import GlimpseCollector
from livetrack.pipeline.result import StepResult


class Movement:
    """Glimpses of the steps in which the straps were as calibrated. Even a small slip ends them."""

    def __init__(self) -> None:
        self._collector = GlimpseCollector()
        self._has_slipped = False

    @property
    def amount(self) -> int:
        """A count that grows whenever the performer strikes a new pose, or glimpses are taken back."""
        return self._collector.novel_count

    @property
    def has_had_trouble(self) -> bool:
        """Whether some of the steps were left out."""
        return self._has_slipped or bool(self._collector.misfits)

    def see(self, result: StepResult) -> None:
        """Take in the next step."""
        if self._has_slipped:
            return
        self._collector.see(result)
        if any(isinstance(event, Slip) for event in result.events):
            self._has_slipped = True
            self._collector.take_back(result.frame.time)

    def glimpses(self) -> list[Glimpse]:
        """Return the glimpses so far. Trouble that is noticed later may take some of them back."""
        return self._collector.glimpses
