"""Receiving OSC from a port to which anything may be sent."""

import re
import socket
import struct
from typing import Any

from pythonosc.osc_message import OscMessage

from livetrack.errors import LivetrackError

LOOPBACK = "127.0.0.1"
_BUNDLE = b"#bundle\0"
_BUNDLE_HEAD_BYTES = 16
_PLAIN_MESSAGE = re.compile(rb"(?:[^\0]{4})*(?:[^\0]{3}\0|[^\0]{2}\0{2}|[^\0]\0{3}|\0{4})(?:,[ifshdTF]*\0|\Z)")

Message = tuple[str, list[Any]]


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
        raise LivetrackError(
            f"Cannot listen on {host}:{port}: {error}. Close the program that uses that port, or choose another."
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


def _least_size(message: OscMessage) -> int:
    """python-osc takes floats that were cut off for zeros."""
    texts = [message.address, "," + "f" * len(message.params), *(v for v in message.params if isinstance(v, str))]
    return sum(len(text.encode()) // 4 * 4 + 4 for text in texts) + 4 * sum(
        type(v) in (int, float) for v in message.params
    )


def messages_in(datagram: bytes, wanted: tuple[bytes, ...] = (b"/",)) -> list[Message] | None:
    """Those whose address starts with one of `wanted`, in order. None if the datagram is malformed.

    Bundles are opened here because python-osc loops for ever on a negative size, and parses what nobody wants.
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
            if not _PLAIN_MESSAGE.match(packet):  # python-osc would print a warning, from the live loop
                return None
            try:
                message = OscMessage(packet)
            except Exception:  # python-osc has no one error for this
                return None
            if len(packet) < _least_size(message):
                return None
            messages.append((message.address, message.params))
    return messages
