"""Sending ticks to a network target. A new protocol is one more of ENCODERS."""

import math
import socket
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol
from urllib.parse import urlsplit

from livetrack.errors import LivetrackError
from livetrack.outputs.native import NativeEncoder
from livetrack.outputs.target import Target
from livetrack.outputs.tick import Tick
from livetrack.outputs.vmc.encoder import VmcEncoder
from livetrack.outputs.vrchat import VrchatEncoder
from livetrack.plugins import Declared, Parameter, parse_query, with_parameters


class Encoder(Protocol):
    """The keyword arguments that an encoder is made with are the options of its URL."""

    notices: Sequence[str]  # what the user should know of how those were taken; it may grow

    def encode(self, tick: Tick) -> list[bytes]:
        """Return the datagrams for one tick."""


ENCODERS: dict[str, Callable[..., Encoder]] = {"vmc": VmcEncoder, "vrchat": VrchatEncoder, "osc": NativeEncoder}
_RATE = Declared("The rate of an output", float, None, Parameter("poses a second", "Hz", 1, 2000))
_EARLY = 0.25  # of a period: a tick that comes this much too soon is nearer than the next would be


class _Url(NamedTuple):
    scheme: str
    host: str
    port: int
    options: dict[str, Any]


def _parse(target: Target) -> _Url:
    try:
        parts = urlsplit(target.url, allow_fragments=False)
        if parts.scheme in ENCODERS and parts.hostname and parts.port and not parts.path.strip("/"):
            return _Url(parts.scheme, parts.hostname, parts.port, parse_query(parts.query) | dict(target.options))
    except ValueError:
        pass
    forms = " or ".join(f"{scheme}://HOST:PORT" for scheme in ENCODERS)
    raise LivetrackError(f"Cannot send to {target.url!r}. Write it as {forms}, such as vmc://127.0.0.1:39539.")


def _resolve(url: _Url, name: str) -> tuple[socket.AddressFamily, Any]:
    """Return the address, in IPv4 if there is one: engines listen there, but "localhost" is often IPv6 first."""
    try:
        found = socket.getaddrinfo(url.host, url.port, type=socket.SOCK_DGRAM)
    except (OSError, UnicodeError):
        raise LivetrackError(f"Cannot find the host in {name}. Check its name, or give its IP address.") from None
    family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return family, address


class Sender:
    """An output to one target, on a socket of its own that never blocks."""

    def __init__(self, target: Target) -> None:
        url = _parse(target)
        self.name = target.url.partition("?")[0]
        self._period_s = 1.0 / _RATE.checked(url.options.pop("rate")) if "rate" in url.options else 0.0
        self._due_s = -math.inf
        make_encoder = with_parameters(ENCODERS[url.scheme], url.options, f"output {self.name}", also_offered=["rate"])
        self._encoder = make_encoder()
        self.notices = self._encoder.notices
        self._told_count = 0
        family, self._address = _resolve(url, self.name)
        self._socket = socket.socket(family, socket.SOCK_DGRAM)
        self._socket.setblocking(False)

    def send(self, tick: Tick) -> None:
        elapsed_s = tick.status.elapsed_s
        if elapsed_s < self._due_s - _EARLY * self._period_s:
            return
        if elapsed_s > self._due_s + self._period_s:  # poses that were missed are not made up for
            self._due_s = elapsed_s
        self._due_s += self._period_s
        for datagram in self._encoder.encode(tick):
            self._socket.sendto(datagram, self._address)

    def drain_notices(self) -> Sequence[str]:
        """Return the notices that are new since the last call."""
        untold = self.notices[self._told_count :]
        self._told_count += len(untold)
        return untold

    def close(self) -> None:
        self._socket.close()
