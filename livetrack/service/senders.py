"""Sending ticks to network targets."""

import socket
from collections.abc import Callable
from typing import Protocol
from urllib.parse import urlsplit

from livetrack.errors import LivetrackError
from livetrack.osc.native import NativeEncoder
from livetrack.osc.vmc import VmcEncoder
from livetrack.tick import Tick


class Encoder(Protocol):
    def encode(self, tick: Tick) -> list[bytes]: ...


_ENCODERS: dict[str, Callable[[], Encoder]] = {"vmc": VmcEncoder, "osc": NativeEncoder}


def _parse(url: str) -> tuple[str, str, int]:
    try:
        parts = urlsplit(url)
        if parts.scheme in _ENCODERS and parts.hostname and parts.port and not (parts.path.strip("/") or parts.query):
            return parts.scheme, parts.hostname, parts.port
    except ValueError:
        pass
    forms = " or ".join(f"{scheme}://HOST:PORT" for scheme in _ENCODERS)
    raise LivetrackError(f"Cannot send to {url!r}. Write it as {forms}, such as vmc://127.0.0.1:39539.")


class Sender:
    """One target, on a socket of its own that never blocks."""

    def __init__(self, url: str) -> None:
        scheme, host, port = _parse(url)
        try:
            found = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)
        except (OSError, UnicodeError):
            raise LivetrackError(f"Cannot find the host in {url}. Check its name, or give its IP address.") from None
        # Engines listen on IPv4, while "localhost" often resolves to IPv6 first.
        family, _, _, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        self.name, self._address = url, address
        self._encoder = _ENCODERS[scheme]()
        self._socket = socket.socket(family, socket.SOCK_DGRAM)
        self._socket.setblocking(False)

    def send(self, tick: Tick) -> None:
        for datagram in self._encoder.encode(tick):
            self._socket.sendto(datagram, self._address)

    def close(self) -> None:
        self._socket.close()
