"""A performer's fingers, eyes and expressions as livetrack's own messages."""

from collections.abc import Iterator, Mapping
from functools import lru_cache

import numpy as np

from livetrack.body.face import EYE_BONES
from livetrack.body.hands import FINGER_BONES
from livetrack.osc import addresses
from livetrack.osc.packing import MAX_DATAGRAM_BYTES, Bundles, Shape
from livetrack.tracking.channels import details_in
from livetrack.tracking.frame import Channel

_ROOM_BYTES = MAX_DATAGRAM_BYTES - 72  # for the arguments, beside a bundle's head and the longest address
_BYTES_BESIDE_A_NAME = 10  # at most: its padding, its weight and their two type tags
_LONGEST_KEY = 256  # characters


def _in_parts(names: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Split expressions' names into runs of which each fits a datagram."""
    start = 0
    size = 0
    for at, name in enumerate(names):
        own_size = len(name.encode()) + _BYTES_BESIDE_A_NAME
        size += own_size
        if size > _ROOM_BYTES:
            yield names[start:at]
            start = at
            size = own_size
    if names:
        yield names[start:]


def _layout(number: int, bones: tuple[str, ...], expressions: tuple[str, ...]) -> tuple[Bundles, tuple[str, ...]]:
    """Return the messages for details with these names, and the bones that they send."""
    groups = {addresses.FINGERS: FINGER_BONES, addresses.EYES: EYE_BONES}
    sent = {address: group for address, group in groups.items() if set(group) & set(bones)}
    shapes: list[Shape] = [(address, (), 4 * len(group)) for address, group in sent.items()]
    shapes += [(addresses.EXPRESSIONS, part, len(part)) for part in _in_parts(expressions)]
    bundles = Bundles([(addresses.of_performer(number, address), names, count) for address, names, count in shapes])
    return bundles, tuple(bone for group in sent.values() for bone in group)


class DetailEncoder:
    def __init__(self, number: int) -> None:
        """`number` is the performer's, from 1."""
        self._channel_address = addresses.of_performer(number, addresses.CHANNEL)
        self._layout = lru_cache(maxsize=2)(lambda bones, expressions: _layout(number, bones, expressions))
        self._channels: Mapping[str, Channel] = {}
        self._datagrams: list[bytes] = []

    def encode(self, channels: Mapping[str, Channel]) -> list[bytes]:
        """Return what these channels show."""
        if channels != self._channels:
            self._channels = channels
            details = details_in(channels)
            bundles, sent_bones = self._layout(details.bones, details.expressions)
            rotations = details.rotations_of(sent_bones)
            self._datagrams = bundles.pack(np.concatenate([rotations.ravel(), details.weights]))
        return self._datagrams

    def channel_states(self, channels: Mapping[str, Channel]) -> list[bytes]:
        """Return how much of each channel is shown."""
        if not channels:
            return []
        bundles = Bundles([(self._channel_address, (key[:_LONGEST_KEY],), 1) for key in channels])
        return bundles.pack(np.array([channel.strength for channel in channels.values()]))
