"""Reading a stream that sends the same bundles over and over, with only their floats changing."""

import re
import struct
from collections import deque

from livetrack.osc.listening import BUNDLE, BUNDLE_HEAD_BYTES, WORD_BYTES, Message, elements_of, messages_in

_ADDRESS_AND_TAGS = re.compile(rb"[^\0]+\0+(,[^\0]*)\0")
_REMEMBERED_FORMS = 32  # a whole avatar with a face takes about eight bundles
_LEARNING_STRIDE = 7  # one unknown bundle in so many is learned, so a stream that never repeats costs little more


def _closing_float_count(packet: bytes) -> int:
    """Return how many of a message's arguments are floats that fill its last bytes."""
    head = _ADDRESS_AND_TAGS.match(packet)
    if head is None or messages_in(packet) is None:
        return 0
    ends_in_junk = messages_in(packet[:-WORD_BYTES]) is not None
    return 0 if ends_in_junk else len(head[1]) - len(head[1].rstrip(b"f"))


class _Form:
    """A sound bundle of messages, less its time tag and the floats that close each message."""

    def __init__(self, bundle: bytes, wanted: tuple[bytes, ...]) -> None:
        self._size_bytes = len(bundle)
        self._messages: list[tuple[str, list[object], slice]] = []  # the slice is of all the floats
        mask = b"\xff" * len(BUNDLE) + bytes(BUNDLE_HEAD_BYTES - len(BUNDLE))
        layout = f">{BUNDLE_HEAD_BYTES}x"
        total = 0
        for packet in elements_of(bundle):
            count = _closing_float_count(packet)
            fixed_bytes = WORD_BYTES + len(packet) - WORD_BYTES * count  # with the element's size
            mask += b"\xff" * fixed_bytes + bytes(WORD_BYTES * count)
            layout += f"{fixed_bytes}x{count}f"
            for address, values in messages_in(packet, wanted) or ():
                self._messages.append((address, values[: len(values) - count], slice(total, total + count)))
            total += count
        self._floats = struct.Struct(layout)
        self._mask = int.from_bytes(mask, "big")
        self._fixed = int.from_bytes(bundle, "big") & self._mask

    def fits(self, datagram: bytes) -> bool:
        return len(datagram) == self._size_bytes and int.from_bytes(datagram, "big") & self._mask == self._fixed

    def messages_in(self, datagram: bytes) -> list[Message]:
        floats = self._floats.unpack(datagram)
        return [(address, [*fixed, *floats[span]]) for address, fixed, span in self._messages]


class RepeatReader:
    """Gives what `listening.messages_in` does, several times faster for a bundle like one that it has seen."""

    def __init__(self, wanted: tuple[bytes, ...]) -> None:
        self._wanted = wanted
        self._forms: deque[_Form] = deque(maxlen=_REMEMBERED_FORMS)
        self._unknown_count = 0

    def messages_in(self, datagram: bytes) -> list[Message] | None:
        for form in self._forms:
            if form.fits(datagram):
                return form.messages_in(datagram)
        messages = messages_in(datagram, self._wanted)
        if messages is not None and datagram.startswith(BUNDLE) and datagram.count(BUNDLE) == 1:
            self._unknown_count += 1
            if self._unknown_count % _LEARNING_STRIDE == 0:
                self._forms.append(_Form(datagram, self._wanted))
        return messages
