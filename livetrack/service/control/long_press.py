"""A long press on a controller."""

import math
from collections.abc import Callable

_LOOK_INTERVAL_S = 0.05
_LONG_S = 1.5


class LongPress:
    def __init__(self, is_held: Callable[[], bool]) -> None:
        self._is_held = is_held
        self._looked_at = -math.inf
        self._down_since: float | None = None

    def happened(self, elapsed_s: float) -> bool:
        """Return True once for each long press, however long it goes on."""
        if elapsed_s - self._looked_at < _LOOK_INTERVAL_S:
            return False
        self._looked_at = elapsed_s
        if not self._is_held():
            self._down_since = None
        elif self._down_since is None:
            self._down_since = elapsed_s
        elif elapsed_s - self._down_since >= _LONG_S:
            self._down_since = math.inf
            return True
        return False
