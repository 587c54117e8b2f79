"""Receiving OSC from a port to which anything may be sent."""

import errno
import re
import socket
import struct
from functools import lru_cache
from typing import Any

from livetrack.errors import LivetrackError

LOOPBACK = "127.0.0.1"
_WINDOWS_ADDRESS_IN_USE = 10048
_BUNDLE = b"#bundle\0"
_BUNDLE_HEAD_BYTES = 16
_PLAIN_TAGS, _RUN = re.compile(",[ifhdsTF]{0,2048}"), re.compile("[ifhd]+|[sTF]")

Message = tuple[str, list[Any]]


class PortInUse(LivetrackError):
    pass


def parse_address(text: str) -> tuple[str, int]:
    """PORT, which is on loopback, or HOST:PORT."""
    host, _, port = text.rpartition(":")
    if not (port.isdecimal() and int(port) < 65536):
        raise LivetrackError(f"{text!r} is no port. Give one such as 39540, or 0.0.0.0:39540 to hear other machines.")
    return host.strip("[]") or LOOPBACK, int(port)


def listen(host: str, port: int) -> socket.socket:
    """It never blocks."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM)
    try:
        listener.bind((host, port))
    except (OSError, OverflowError, TypeError) as error:
        listener.close()
        if getattr(error, "errno", None) in (errno.EADDRINUSE, _WINDOWS_ADDRESS_IN_USE):
            raise PortInUse(
                f"Cannot listen on {host}:{port}. Close the program that uses that port, or choose another."
            ) from None
        raise LivetrackError(
            f"Cannot listen on {host}:{port}: {error}. Check the address, or choose another."
        ) from None
    listener.setblocking(False)
    return listener


def waiting_datagrams(listener: socket.socket, most: int) -> list[tuple[bytes, Any]]:
    """Each with its sender's address."""
    datagrams = []
    for _ in range(most):
        try:
            datagrams.append(listener.recvfrom(65536))
        except ConnectionError:  # Windows reports here that an earlier reply found nobody
            continue
        except OSError:
            break
    return datagrams


def _text_at(packet: bytes, at: int) -> tuple[str, int]:
    """And where the next thing starts."""
    end = packet.index(0, at)
    return packet[at:end].decode(), (end + 4) & ~3


@lru_cache(maxsize=256)
def _runs(tags: str) -> list[struct.Struct | str]:
    """Numbers that follow one another are read in one go."""
    if not _PLAIN_TAGS.fullmatch(tags):
        raise ValueError(tags)
    return [run if run in "sTF" else struct.Struct(">" + run.replace("h", "q")) for run in _RUN.findall(tags)]


def _message(packet: bytes) -> Message:
    address, at = _text_at(packet, 0)
    tags, at = _text_at(packet, at) if at < len(packet) else (",", at)
    values: list[Any] = []
    for run in _runs(tags):
        if isinstance(run, struct.Struct):
            values += run.unpack_from(packet, at)
            at += run.size
        else:
            value, at = _text_at(packet, at) if run == "s" else (run == "T", at)
            values.append(value)
    return address, values


def messages_in(datagram: bytes, wanted: tuple[bytes, ...] = (b"/",)) -> list[Message] | None:
    """Those whose address starts with one of `wanted`, in order. None if the datagram is malformed.

    python-osc loops for ever on a negative size, takes floats that were cut off for zeros, and is ten times slower.
    """
    messages, waiting = [], [datagram]
    while waiting:
        packet = waiting.pop()
        if not packet.startswith((b"/", _BUNDLE)) or len(packet) % 4:
            return None
        if packet.startswith(_BUNDLE):
            elements, at = [], _BUNDLE_HEAD_BYTES
            while at < len(packet):
                end = at + 4 + struct.unpack_from(">I", packet, at)[0] // 4 * 4
                elements.append(packet[at + 4 : end])
                at = end
            if at != len(packet):
                return None
            waiting += elements[::-1]
        elif packet.startswith(wanted):
            try:
                messages.append(_message(packet))
            except (ValueError, struct.error):
                return None
    return messages
