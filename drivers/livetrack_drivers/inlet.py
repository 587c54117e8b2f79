"""A UDP port that a merged source reads on its own thread, at a pace that a flood cannot raise."""

import ipaddress
import select

from livetrack.osc.listening import listen, parse_address, waiting_datagrams
from livetrack_drivers.ration import Ration

_PATIENCE_S = 0.05


class Inlet:
    def __init__(self, address: str) -> None:
        """Listen on [HOST:]PORT, where a lone port is on loopback."""
        host, port = parse_address(address)
        self._socket = listen(host, port)
        own_host, self.port = self._socket.getsockname()[:2]
        self.is_loopback = ipaddress.ip_address(own_host).is_loopback
        self._ration = Ration(self._fetch)

    def datagrams(self) -> list[bytes]:
        """Wait a moment for a datagram. Return those that have come, as far as one poll's ration goes."""
        select.select([self._socket], [], [], _PATIENCE_S)
        return self._ration.datagrams()

    def close(self) -> None:
        self._socket.close()

    def _fetch(self) -> bytes | None:
        return next((datagram for datagram, _ in waiting_datagrams(self._socket, 1)), None)
