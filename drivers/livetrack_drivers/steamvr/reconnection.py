"""Waiting for SteamVR to come back, on another thread, since connecting can take seconds."""

import threading
from contextlib import suppress
from typing import Any

from livetrack.errors import LivetrackError
from livetrack_drivers.steamvr.connection import connect

_RETRY_S = 1.0


class Reconnection:
    """Nothing else may call OpenVR until `system` is set."""

    def __init__(self, first_wait_s: float) -> None:
        self.system: Any = None
        self._giving_up = threading.Event()
        self._thread = threading.Thread(target=self._try, args=(first_wait_s,), name="reconnect", daemon=True)
        self._thread.start()

    def give_up(self) -> None:
        self._giving_up.set()
        self._thread.join()

    def _try(self, wait_s: float) -> None:
        while self.system is None and not self._giving_up.wait(wait_s):
            wait_s = _RETRY_S
            with suppress(LivetrackError):
                self.system = connect()[1]
