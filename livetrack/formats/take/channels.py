"""A take's fingers, eyes and expressions: a list of the channels, and a message for each one's new values."""

import json
import struct
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from livetrack.formats.take import schema
from livetrack.tracking.frame import MOST_CHANNELS, Channel

CHANNEL_TOPICS = (schema.CHANNELS, schema.VALUES)
_VALUES_HEAD = struct.Struct(schema.VALUES_HEAD)
_VALUE = np.dtype("<f4")
_Entry = tuple[str, tuple[int, ...], dict[str, Any]]  # a key, the shape of the values, and the other arguments


def _are_alike(one: Channel, other: Channel) -> bool:
    """Return whether two channels have the same entry in the list."""
    return (
        (one.names, one.device, one.performer, one.is_mirrored, one.holds_bones)
        == (other.names, other.device, other.performer, other.is_mirrored, other.holds_bones)
    ) and one.neutral is other.neutral


def _entry(key: str, channel: Channel) -> dict[str, Any]:
    neutral = channel.neutral
    return {
        "key": key,
        "holds": "bones" if channel.holds_bones else "expressions",
        "names": channel.names,
        "device": channel.device,
        "performer": channel.performer,
        "mirrored": channel.is_mirrored,
        "neutral": None if neutral is None else np.nan_to_num(neutral).tolist(),  # JSON has no NaN
    }


class ChannelEncoder:
    """Gives the messages that come before a frame, so that a reader has its channels by then."""

    def __init__(self) -> None:
        self._last: Mapping[str, Channel] = {}
        self._list_json = b""  # empty for as long as the take has had no channel

    def messages(self, channels: Mapping[str, Channel], begins_a_chunk: bool) -> Iterator[tuple[str, bytes]]:
        """Give the topic and data of whatever has changed, or at the start of a chunk, of everything."""
        if not (channels or self._list_json):
            return
        channels = dict(list(channels.items())[:MOST_CHANNELS])
        last = self._last
        self._last = channels
        is_list_new = list(channels) != list(last) or not all(map(_are_alike, channels.values(), last.values()))
        if is_list_new:
            self._list_json = json.dumps({"channels": [_entry(*item) for item in channels.items()]}).encode()
        if is_list_new or begins_a_chunk:
            last = {}
            yield schema.CHANNELS, self._list_json
        for slot, (key, channel) in enumerate(channels.items()):
            if channel is not last.get(key):
                head = _VALUES_HEAD.pack(slot, channel.time, channel.strength, channel.values.size)
                yield schema.VALUES, head + channel.values.astype(_VALUE, copy=False).tobytes()


@lru_cache(maxsize=4)
def _listed(data: bytes) -> list[_Entry]:
    """Return what each listed channel is made with."""
    entries = json.loads(data)["channels"]
    if len(entries) > MOST_CHANNELS:
        raise ValueError("there are too many channels")
    listed: list[_Entry] = []
    for entry in entries:
        names = tuple(map(str, entry["names"]))
        shape = (len(names), 7) if entry["holds"] == "bones" else (len(names),)
        arguments = {
            "names": names,
            "device": str(entry["device"]),
            "performer": str(entry["performer"]),
            "is_mirrored": bool(entry["mirrored"]),
            "neutral": None if entry["neutral"] is None else np.array(entry["neutral"], float).reshape(shape),
        }
        listed.append((str(entry["key"]), shape, arguments))
    return listed


class ChannelDecoder:
    """Follows a take's messages. `channels` is those of the next frame, and is replaced rather than changed."""

    def __init__(self) -> None:
        self.channels: Mapping[str, Channel] = {}
        self.seen: dict[str, Channel] = {}  # the last of every channel that the take has had
        self._listed: list[_Entry] = []

    def read(self, topic: str, data: bytes) -> None:
        """Take in a message of one of CHANNEL_TOPICS."""
        if topic == schema.CHANNELS:
            self._read_list(data)
        else:
            self._read_values(data)

    def _read_list(self, data: bytes) -> None:
        """Begin again: the values of every channel in the list follow it."""
        self.channels = {}
        self._listed = []  # or the values would be taken for the last list's, if this one is malformed
        self._listed = _listed(data)

    def _read_values(self, data: bytes) -> None:
        slot, time, strength, count = _VALUES_HEAD.unpack_from(data)
        if slot >= len(self._listed):
            raise ValueError("the values are of no listed channel")
        key, shape, arguments = self._listed[slot]
        values = np.frombuffer(data, _VALUE, count, _VALUES_HEAD.size).reshape(shape)
        self.seen[key] = Channel(time=time, values=values, strength=strength, **arguments)
        self.channels = {**self.channels, key: self.seen[key]}
