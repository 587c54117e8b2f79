"""The part of a performer's ordinary movement that can be learned from."""

from collections import deque

from livetrack.calibration.checks.slips import Slip
from livetrack.calibration.fit.glimpse import Glimpse
from livetrack.pipeline.glimpses import LOOK_INTERVAL_S, GlimpseCollector
from livetrack.pipeline.result import StepResult

_PROBATION_S = 6.0  # trouble is noticed this long after it began


class Movement:
    """Glimpses of the steps in which the straps were as calibrated. Its memory is bounded."""

    def __init__(self) -> None:
        self.has_had_trouble = False  # so that some of the steps were left out
        self._collector = GlimpseCollector()
        self._on_probation: deque[StepResult] = deque()
        self._has_slipped = False

    @property
    def amount(self) -> int:
        """A count that grows for as long as the performer strikes new poses."""
        return self._collector.novel_count

    def see(self, result: StepResult) -> None:
        """Take in the next step."""
        waiting = self._on_probation
        if any(isinstance(event, Slip) for event in result.events):
            self._has_slipped = True
        if self._has_slipped or result.misfit:
            self.has_had_trouble = True
            waiting.clear()
            return
        if not waiting or result.frame.time - waiting[-1].frame.time >= LOOK_INTERVAL_S:
            waiting.append(result)
        if result.frame.time - waiting[0].frame.time > _PROBATION_S:
            self._collector.see(waiting.popleft())

    def end(self) -> None:
        """Take the latest steps on trust, since no more will come to show trouble in them."""
        while self._on_probation:
            self._collector.see(self._on_probation.popleft())

    def glimpses(self) -> list[Glimpse]:
        """Return the glimpses so far. The latest steps are not yet among them."""
        return list(self._collector.glimpses)
