"""One port for both `--source vmc:PORT` and `--merge vmc:PORT`: the source reads it, and passes the datagrams on."""

import ipaddress
import socket
from collections import deque

from livetrack.errors import LivetrackError
from livetrack.osc.listening import LOOPBACK, parse_address
from livetrack_drivers.ration import Ration

_MOST_WAITING = 512  # datagrams; some senders use one for each message

_open_ports: dict[int, "SharedPort"] = {}


class SharedPort:
    """The datagrams of a source's socket, for a merged source, which reads them as it would an Inlet."""

    def __init__(self, listener: socket.socket) -> None:
        self.host, self.port = listener.getsockname()[:2]
        self.is_loopback = ipaddress.ip_address(self.host).is_loopback
        self.is_merged = False
        self._waiting: deque[bytes] = deque(maxlen=_MOST_WAITING)
        self._ration = Ration(lambda: self._waiting.popleft() if self._waiting else None)
        _open_ports[self.port] = self

    def pass_on(self, datagram: bytes) -> None:
        self._waiting.append(datagram)

    def datagrams(self) -> list[bytes]:
        return self._ration.datagrams()

    def close(self) -> None:
        if _open_ports.get(self.port) is self:
            del _open_ports[self.port]


def shared_port(address: str) -> SharedPort | None:
    """Return the port of this [HOST:]PORT, if this process has a VMC source on it."""
    host, port = parse_address(address)
    shared = _open_ports.get(port)
    if shared is None:
        return None
    if host not in (LOOPBACK, "localhost", shared.host):
        raise LivetrackError(
            f"The source listens on {shared.host}:{port}, and the merge on {host}:{port}. Give both the same address."
        )
    shared.is_merged = True
    return shared
