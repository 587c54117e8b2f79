"""A UDP port that a merged source reads on its own thread, at a pace that a flood cannot raise."""

import ipaddress
import select

from livetrack.osc.listening import listen, parse_address, waiting_datagrams

_PATIENCE_S = 0.05
_BYTES_A_POLL = 16 << 10  # two of VMC's fullest frames; polls are at least 4 ms apart
_BYTES_A_DATAGRAM = 100  # that cost as much to parse as any datagram does to fetch


class Inlet:
    def __init__(self, address: str) -> None:
        """Listen on [HOST:]PORT, where a lone port is on loopback."""
        host, port = parse_address(address)
        self._socket = listen(host, port)
        own_host, self.port = self._socket.getsockname()[:2]
        self.is_loopback = ipaddress.ip_address(own_host).is_loopback
        self._allowance_bytes = 0

    def datagrams(self) -> list[bytes]:
        """Wait a moment for a datagram. Return those that have come, as far as one poll's allowance goes."""
        select.select([self._socket], [], [], _PATIENCE_S)
        self._allowance_bytes = min(self._allowance_bytes, 0) + _BYTES_A_POLL
        datagrams = []
        while self._allowance_bytes > 0 and (waiting := waiting_datagrams(self._socket, 1)):
            datagram, _ = waiting[0]
            datagrams.append(datagram)
            self._allowance_bytes -= len(datagram) + _BYTES_A_DATAGRAM
        return datagrams

    def close(self) -> None:
        self._socket.close()
