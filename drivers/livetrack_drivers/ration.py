"""How much a merged source reads in one poll, so that a flood takes little of the interpreter from the loop."""

import time
from collections.abc import Callable

_BYTES_A_POLL = 16 << 10  # two of VMC's fullest frames; polls are at least 4 ms apart
_BYTES_A_DATAGRAM = 100  # that cost as much to parse as any datagram does to fetch
_MOST_POLLS_BEHIND = 6  # any true sender pauses sooner
_PAUSE_S = 0.25  # in a flood; it is too short to count as silence
_MOST_DISCARDED = 512


class Ration:
    def __init__(self, fetch: Callable[[], bytes | None]) -> None:
        """`fetch` returns the next datagram, or None at once if there is none."""
        self._fetch = fetch
        self._allowance_bytes = 0
        self._polls_behind = 0

    def datagrams(self) -> list[bytes]:
        """Return the datagrams that have come, as far as one poll's allowance goes."""
        if self._polls_behind >= _MOST_POLLS_BEHIND:
            self._sit_out_flood()
        self._allowance_bytes = min(self._allowance_bytes, 0) + _BYTES_A_POLL
        datagrams = []
        while self._allowance_bytes > 0 and (datagram := self._fetch()) is not None:
            datagrams.append(datagram)
            self._allowance_bytes -= len(datagram) + _BYTES_A_DATAGRAM
        self._polls_behind = 0 if self._allowance_bytes > 0 else self._polls_behind + 1
        return datagrams

    def _sit_out_flood(self) -> None:
        """Pause, and then discard what is waiting, which is stale."""
        time.sleep(_PAUSE_S)
        self._polls_behind = 0
        for _ in range(_MOST_DISCARDED):
            if self._fetch() is None:
                break
