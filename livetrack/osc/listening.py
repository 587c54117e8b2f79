"""Receiving OSC from a port to which anything may be sent."""

import errno
import math
import re
import socket
import struct
from functools import lru_cache
from typing import Any

from livetrack.errors import LivetrackError

LOOPBACK = "127.0.0.1"
_WINDOWS_ADDRESS_IN_USE = 10048
_HIGHEST_PORT = 65535
_LARGEST_DATAGRAM_BYTES = 65536
WORD_BYTES = 4  # everything in OSC is padded to a multiple of this
BUNDLE = b"#bundle\0"
BUNDLE_HEAD_BYTES = 16  # that name and a time tag
_ELEMENT_SIZE = struct.Struct(">I")  # unsigned, so that a negative size is merely too large
_KNOWN_TAGS = re.compile(r",[ifhdsSbcrmtTFNI\[\]]{0,2048}")  # all those of OSC 1.0
_RUN_OF_TAGS = re.compile("[ifhd]+|[sSbcrmtTFNI]")  # an array's brackets are passed over, which flattens it
_CONSTANTS = {"T": True, "F": False, "N": None, "I": math.inf}
_OPAQUE_BYTES = {"c": 4, "r": 4, "m": 4, "t": 8}  # a character, a colour, MIDI and a time tag, which stay bytes

Message = tuple[str, list[Any]]  # an address and its arguments


class PortInUse(LivetrackError):
    pass


def parse_address(text: str) -> tuple[str, int]:
    """Return the host and the port of HOST:PORT, or of a lone PORT, which is on loopback."""
    host, _, port = text.rpartition(":")
    if not port.isdecimal() or int(port) > _HIGHEST_PORT:
        raise LivetrackError(f"{text!r} is no port. Give one such as 39540, or 0.0.0.0:39540 to hear other machines.")
    return host.strip("[]") or LOOPBACK, int(port)


def listen(host: str, port: int) -> socket.socket:
    """Return a UDP socket that is bound to this address and never blocks."""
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
    """Return up to `most` datagrams that have arrived, each with its sender's address."""
    datagrams = []
    for _ in range(most):
        try:
            datagrams.append(listener.recvfrom(_LARGEST_DATAGRAM_BYTES))
        except ConnectionError:  # Windows reports here that an earlier reply found nobody
            continue
        except OSError:
            break
    return datagrams


def _read_string(packet: bytes, at: int) -> tuple[str, int]:
    """Return the OSC string that starts at this byte, and where its padding ends."""
    text_end = packet.index(0, at)
    padding_end = text_end + WORD_BYTES - text_end % WORD_BYTES
    return packet[at:text_end].decode(), padding_end


def _read_bytes(packet: bytes, at: int, size: int) -> tuple[bytes, int]:
    """Return so many bytes from this one on, and where their padding ends."""
    if at + size > len(packet):
        raise ValueError("an argument is cut short")
    return packet[at : at + size], at + size + -size % WORD_BYTES


@lru_cache(maxsize=256)
def _runs_of(tags: str) -> list[struct.Struct | str]:
    """Split type tags into runs of numbers, each read by one Struct, and the single tags between those."""
    if not _KNOWN_TAGS.fullmatch(tags):
        raise ValueError(f"unknown type tags: {tags}")
    runs = _RUN_OF_TAGS.findall(tags)
    # OSC's "h", an integer of 64 bits, is struct's "q". The other numbers have the same letters.
    return [struct.Struct(">" + run.replace("h", "q")) if run[0] in "ifhd" else run for run in runs]


def _read_message(packet: bytes) -> Message:
    """Return a message's address and arguments. A malformed one raises ValueError or struct.error.

    Padding, and whatever follows the last argument, is passed over: a sender that reuses its buffer leaves junk there.
    """
    address, at = _read_string(packet, 0)
    if at == len(packet):  # old senders leave the type tags out
        return address, []
    tags, at = _read_string(packet, at)
    values: list[Any] = []
    for run in _runs_of(tags):
        if isinstance(run, struct.Struct):
            values += run.unpack_from(packet, at)
            at += run.size
        elif run in ("s", "S"):
            text, at = _read_string(packet, at)
            values.append(text)
        elif run == "b":
            (size,) = _ELEMENT_SIZE.unpack_from(packet, at)
            blob, at = _read_bytes(packet, at + WORD_BYTES, size)
            values.append(blob)
        elif run in _OPAQUE_BYTES:
            opaque, at = _read_bytes(packet, at, _OPAQUE_BYTES[run])
            values.append(opaque)
        else:
            values.append(_CONSTANTS[run])
    return address, values


def elements_of(bundle: bytes) -> list[bytes]:
    """Return the packets in a bundle. Sizes that do not add up to it raise ValueError or struct.error."""
    elements = []
    at = BUNDLE_HEAD_BYTES
    while at < len(bundle):
        (size,) = _ELEMENT_SIZE.unpack_from(bundle, at)
        start = at + WORD_BYTES
        at = start + size
        elements.append(bundle[start:at])
    if at != len(bundle):
        raise ValueError("the bundle is cut short")
    return elements


def messages_in(datagram: bytes, wanted: tuple[bytes, ...] = (b"/",)) -> list[Message] | None:
    """Return the messages whose address starts with one of `wanted`, in order, or None if the datagram is malformed.

    python-osc loops for ever on a negative size, takes floats that were cut off for zeros, and is ten times slower.
    """
    messages = []
    unread = [datagram]  # a stack, since bundles can be nested more deeply than Python recurses
    try:
        while unread:
            packet = unread.pop()
            if len(packet) % WORD_BYTES:
                return None
            if packet.startswith(BUNDLE):
                unread += reversed(elements_of(packet))
            elif not packet.startswith(b"/"):
                return None
            elif packet.startswith(wanted):
                messages.append(_read_message(packet))
    except (ValueError, struct.error):
        return None
    return messages
