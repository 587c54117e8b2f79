"""Waiting for SteamVR to come back, on another thread, since connecting can take seconds."""

import threading
from typing import Any

from livetrack_drivers.steamvr.connection import connect

_RETRY_S = 1.0


class Reconnection:
    """Nothing else may call OpenVR until `system` is set."""

    def __init__(self, first_wait_s: float, as_overlay: bool) -> None:
        self._as_overlay = as_overlay
        self.system: Any = None
        self.found_it_gone = False
        self._giving_up = threading.Event()
        self._thread = threading.Thread(target=self._try, args=(first_wait_s,), name="reconnect", daemon=True)
        self._thread.start()

    def give_up(self) -> None:
        self._giving_up.set()
        self._thread.join()

    def _try(self, wait_s: float) -> None:
        while self.system is None and not self._giving_up.wait(wait_s):
            wait_s = _RETRY_S
            try:
                self.system = connect(self._as_overlay)[1]
            except Exception:  # a SteamVR that is half started can fail in any way
                self.found_it_gone = True
