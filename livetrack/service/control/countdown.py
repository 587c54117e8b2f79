"""Time to get into place, before a take or a calibration."""

import math
from collections.abc import Callable


class Countdown:
    def __init__(self, what: str, due_s: float, action: Callable[[], None], whom: str = "") -> None:
        """`whom` follows `what` in the prompt."""
        self._whom = whom
        self.what = what
        self.action = action
        self._due_s = due_s
        self._seconds_left = 0

    @property
    def prompt(self) -> str:
        return f"{self.what}{self._whom} in {self._seconds_left}"

    @property
    def is_over(self) -> bool:
        return self._seconds_left <= 0

    def advance(self, elapsed_s: float) -> bool:
        """Count down to this time of the run, and return whether that shows another number."""
        shown = self._seconds_left
        self._seconds_left = math.ceil(self._due_s - elapsed_s - 1e-6)  # rounding must not add a second
        return self._seconds_left != shown
