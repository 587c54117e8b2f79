"""Sending ticks to network targets."""

import math
import socket
from collections.abc import Callable
from typing import Any, Protocol
from urllib.parse import unquote, urlsplit

from livetrack.errors import LivetrackError
from livetrack.outputs.native import NativeEncoder
from livetrack.outputs.target import Target
from livetrack.outputs.tick import Tick
from livetrack.outputs.vmc import VmcEncoder
from livetrack.outputs.vrchat import VrchatEncoder
from livetrack.plugins import Declared, Parameter, parse_values, with_parameters


class Encoder(Protocol):
    def encode(self, tick: Tick) -> list[bytes]: ...


_ENCODERS: dict[str, Callable[..., Encoder]] = {"vmc": VmcEncoder, "vrchat": VrchatEncoder, "osc": NativeEncoder}
_RATE = Declared("The rate of an output", float, None, Parameter("poses a second", "Hz", 1, 2000))
_EARLY = 0.25  # of a period: a tick that comes this much too soon is nearer than the next would be


def _parse(target: Target) -> tuple[str, str, int, dict[str, Any]]:
    try:
        parts = urlsplit(target.url, allow_fragments=False)
        if parts.scheme in _ENCODERS and parts.hostname and parts.port and not parts.path.strip("/"):
            given = [unquote(each if "=" in each else f"{each}=true") for each in parts.query.split("&") if each]
            return parts.scheme, parts.hostname, parts.port, parse_values(given) | dict(target.options)
    except ValueError:
        pass
    forms = " or ".join(f"{scheme}://HOST:PORT" for scheme in _ENCODERS)
    raise LivetrackError(f"Cannot send to {target.url!r}. Write it as {forms}, such as vmc://127.0.0.1:39539.")


class Sender:
    """One target, on a socket of its own that never blocks."""

    def __init__(self, target: Target) -> None:
        scheme, host, port, options = _parse(target)
        self.name = target.url.partition("?")[0]
        self._period_s, self._due = 1.0 / _RATE.checked(options.pop("rate")) if "rate" in options else 0.0, -math.inf
        self.recentres = bool(options.get("recentre"))
        self._encoder = with_parameters(_ENCODERS[scheme], options, f"output {self.name}")()
        try:
            found = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)
        except (OSError, UnicodeError):
            raise LivetrackError(
                f"Cannot find the host in {self.name}. Check its name, or give its IP address."
            ) from None
        # Engines listen on IPv4, while "localhost" often resolves to IPv6 first.
        family, _, _, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        self._address = address
        self._socket = socket.socket(family, socket.SOCK_DGRAM)
        self._socket.setblocking(False)

    def send(self, tick: Tick) -> None:
        if tick.elapsed_s >= self._due - _EARLY * self._period_s:
            is_behind = tick.elapsed_s > self._due + self._period_s
            self._due = (tick.elapsed_s if is_behind else self._due) + self._period_s
            for datagram in self._encoder.encode(tick):
                self._socket.sendto(datagram, self._address)

    def close(self) -> None:
        self._socket.close()
