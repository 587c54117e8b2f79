"""Packing the same messages over and over, with only their floats changing."""

import struct
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from pythonosc.osc_message_builder import OscMessageBuilder

from livetrack.arrays import Floats

MAX_DATAGRAM_BYTES = 1472  # one Ethernet frame, less the IP and UDP headers
_IMMEDIATE_BUNDLE = b"#bundle\0" + struct.pack(">Q", 1)

Argument = str | int | float
# An address, the arguments that never change, and the number of floats that follow them.
Shape = tuple[str, tuple[Argument, ...], int]


def pack_message(address: str, arguments: Iterable[Argument]) -> bytes:
    builder = OscMessageBuilder(address)
    for argument in arguments:
        builder.add_arg(argument, "s" if isinstance(argument, str) else "i" if isinstance(argument, int) else "f")
    return builder.build().dgram


@lru_cache(maxsize=4096)
def _blank_message(shape: Shape) -> bytes:
    address, fixed, float_count = shape
    return pack_message(address, (*fixed, *[0.0] * float_count))


class Bundles:
    """Messages of fixed shapes, in as few datagrams as hold them."""

    def __init__(self, shapes: Sequence[Shape]) -> None:
        self._bytes = bytearray()
        starts: list[int] = []
        float_words: list[int] = []
        for shape in shapes:
            message = _blank_message(shape)
            if not starts or len(self._bytes) - starts[-1] + 4 + len(message) > MAX_DATAGRAM_BYTES:
                starts.append(len(self._bytes))
                self._bytes += _IMMEDIATE_BUNDLE
            self._bytes += struct.pack(">i", len(message)) + message
            float_words += range(len(self._bytes) // 4 - shape[2], len(self._bytes) // 4)
        self._spans = [slice(start, end) for start, end in zip(starts, [*starts[1:], len(self._bytes)], strict=False)]
        self._float_words = np.array(float_words, dtype=np.intp)
        self._words = np.frombuffer(self._bytes, ">f4")

    def pack(self, floats: Floats) -> list[bytes]:
        """`floats` holds every message's, in order."""
        self._words[self._float_words] = floats
        packed = bytes(self._bytes)
        return [packed[span] for span in self._spans]
