"""Copying a take with more channels. Every other message is copied as it is, so nothing depends on what it says."""

import struct
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import BinaryIO

from mcap.writer import Writer

from livetrack.formats.take import schema
from livetrack.formats.take.channels import ChannelDecoder, ChannelEncoder
from livetrack.formats.take.entries import Message, entries
from livetrack.formats.take.messages import MALFORMED
from livetrack.formats.take.writer import LARGEST_CHUNK_BYTES, declare_topics
from livetrack.tracking.frame import Channel

# From a frame's time and channels to those that it is to have.
ChannelChange = Callable[[float, Mapping[str, Channel]], Mapping[str, Channel]]


class _Copy:
    """Keeps the chunks as short as the original's, each with its own devices and channels."""

    def __init__(self, file: BinaryIO, about: Mapping[str, str], change: ChannelChange) -> None:
        self._change = change
        self._decoder = ChannelDecoder()
        self._encoder = ChannelEncoder()
        self._devices: Message | None = None
        self._chunk_bytes = 0
        self._mcap = Writer(file)
        self._mcap.start(library=f"livetrack {version('livetrack')}")
        self._mcap.add_metadata(schema.METADATA_NAME, dict(about))
        self._topic_numbers, _ = declare_topics(self._mcap)

    def take_in(self, message: Message) -> None:
        match message.topic:
            case schema.CHANNELS:
                self._decoder.read_list(message.data)
            case schema.VALUES:
                self._decoder.read_values(message.data)
            case schema.DEVICES:  # with which each of the original's chunks begins
                self._devices = message
                self._end_chunk()
            case schema.FRAMES:
                self._add_frame(message)
            case schema.RECAP:
                self._add(message)
                self._end_chunk()
            case topic if topic in schema.TOPICS:
                self._add(message)

    def finish(self) -> None:
        self._mcap.finish()

    def _add_frame(self, frame: Message) -> None:
        time, _ = struct.unpack_from(schema.FRAME_HEAD, frame.data)
        if self._chunk_bytes >= LARGEST_CHUNK_BYTES:
            self._end_chunk()
        begins_a_chunk = not self._chunk_bytes
        before = [(schema.DEVICES, self._devices.data)] if begins_a_chunk and self._devices else []
        before += self._encoder.messages(self._change(time, self._decoder.channels), begins_a_chunk)
        for message in (*(Message(topic, 0, frame.wall_ns, data) for topic, data in before), frame):
            self._add(message)
            self._chunk_bytes += len(message.data)

    def _end_chunk(self) -> None:
        self._mcap.flush()
        self._chunk_bytes = 0

    def _add(self, message: Message) -> None:
        self._mcap.add_message(
            self._topic_numbers[message.topic],
            log_time=message.wall_ns,
            data=message.data,
            publish_time=message.wall_ns,
            sequence=message.sequence,
        )


def copy_take(path: Path, output: BinaryIO, about: Mapping[str, str], change: ChannelChange) -> None:
    """Write all that is left of a take, which has this metadata, with each frame's channels changed."""
    copy = _Copy(output, about, change)
    with path.open("rb") as file:
        for entry in entries(file):
            if isinstance(entry, Message):
                with suppress(*MALFORMED):  # the reader passes over such a message too
                    copy.take_in(entry)
    copy.finish()
