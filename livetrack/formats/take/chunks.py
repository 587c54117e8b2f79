"""Laying a take's messages out so that it survives a crash, and the loss of any one block of the disk.

Each chunk is short and names its own devices and channels. A take that would be tiny, of few or still devices or at a
low rate, is spread out, so that no block holds much of its time.
"""

from collections.abc import Callable, Mapping
from importlib.metadata import version
from typing import BinaryIO, cast

from mcap.data_stream import RecordBuilder
from mcap.records import Channel, Schema
from mcap.writer import Writer

from livetrack.formats.growing_file import GrowingFile
from livetrack.formats.take import schema
from livetrack.formats.take.channels import ChannelEncoder
from livetrack.tracking import frame

_LONGEST_CHUNK_S = 0.25
_LARGEST_CHUNK_BYTES = 64 << 10  # of frames; a larger chunk of still devices could inflate past the reader's limit
_LEAST_BYTES_A_SECOND = 6000  # so a block of 4 kB touches 0.7 s, and a chunk at each end


class _Stream:
    """Collects what MCAP writes, and hands it to the file in one piece at each flush."""

    def __init__(self, file: GrowingFile) -> None:
        self.file = file
        self._pending = bytearray()

    def write(self, data: bytes) -> None:
        self._pending += data

    def tell(self) -> int:
        return self.file.size + len(self._pending)

    def flush(self) -> None:
        self.file.append(bytes(self._pending))
        self._pending.clear()


def _declare_topics(mcap: Writer) -> tuple[dict[str, int], bytes]:
    """Declare the take's topics. Return the number of each one's channel, and records that declare them again."""
    again = RecordBuilder()

    def declare_schema(name: str, encoding: str, data: bytes) -> int:
        number: int = mcap.register_schema(name, encoding, data)
        Schema(id=number, name=name, encoding=encoding, data=data).write(again)
        return number

    binary = {
        schema.FRAMES: declare_schema(schema.FRAME_SCHEMA_NAME, "ros1msg", schema.FRAME_SCHEMA.encode()),
        schema.VALUES: declare_schema(schema.VALUES_SCHEMA_NAME, "ros1msg", schema.VALUES_SCHEMA.encode()),
    }
    of_objects = declare_schema("livetrack/Object", "jsonschema", b'{"type": "object"}')
    channels = {}
    for topic in schema.TOPICS:
        encoding, schema_id = ("ros1", binary[topic]) if topic in binary else ("json", of_objects)
        channels[topic] = mcap.register_channel(topic, encoding, schema_id)
        Channel(id=channels[topic], topic=topic, message_encoding=encoding, schema_id=schema_id, metadata={}).write(
            again
        )
    return channels, again.end()


class ChunkWriter:
    """Everything up to the last `flush` can be read back, whatever happens next."""

    def __init__(self, file: GrowingFile, about: Mapping[str, str]) -> None:
        self.wall_ns = 0  # with which messages are stamped
        self._stream = _Stream(file)
        self._devices_json = b""
        self._channel_encoder = ChannelEncoder()
        # Of the latest chunk of frames: when and where it begins, and its size until it is flushed.
        self._chunk_time: float | None = None
        self._chunk_offset = 0
        self._chunk_bytes = 0
        self._mcap = Writer(cast(BinaryIO, self._stream))
        self._mcap.start(library=f"livetrack {version('livetrack')}")
        self._mcap.add_metadata(schema.METADATA_NAME, dict(about))
        self._topic_numbers, self._declarations = _declare_topics(self._mcap)

    def add(self, topic: str, data: bytes, sequence: int = 0) -> None:
        self._mcap.add_message(
            self._topic_numbers[topic], log_time=self.wall_ns, data=data, publish_time=self.wall_ns, sequence=sequence
        )

    def make_room(self, time: float, between_chunks: Callable[[], None] = lambda: None) -> None:
        """Begin a chunk, if one is due, for a frame of this time. `between_chunks` may add what goes before it."""
        last_time = time if self._chunk_time is None else self._chunk_time
        is_full = time - last_time >= _LONGEST_CHUNK_S or self._chunk_bytes >= _LARGEST_CHUNK_BYTES
        if self._chunk_bytes and is_full:
            self.flush()
        if self._chunk_bytes:
            return
        between_chunks()
        apart_s = min(max(time - last_time, 0.0), 1.0)  # a second's worth is more than a block already
        self._fill_to(self._chunk_offset + round(apart_s * _LEAST_BYTES_A_SECOND))
        self._chunk_time = time
        self._chunk_offset = self._stream.tell()

    def add_frame(self, data: bytes, sequence: int, devices_json: bytes, channels: Mapping[str, frame.Channel]) -> None:
        """Add a frame's message, for which room has been made, after whatever its chunk has yet to say of it."""
        begins_a_chunk = not self._chunk_bytes
        if devices_json and (begins_a_chunk or devices_json != self._devices_json):
            self._devices_json = devices_json
            self.add(schema.DEVICES, devices_json)
        for topic, of_channels in self._channel_encoder.messages(channels, begins_a_chunk):
            self._chunk_bytes += len(of_channels)
            self.add(topic, of_channels)
        self._chunk_bytes += len(data)
        self.add(schema.FRAMES, data, sequence)

    def declare_again(self) -> None:
        """Repeat the records that say which topic is which."""
        self.flush()
        self._stream.write(self._declarations)

    def add_damage(self, size: int) -> None:
        """Add about so many bytes that no reader can use, which stand for damage to the take that is being copied."""
        self.flush()
        self._stream.write(schema.RECORD_HEAD.pack(schema.FILLER_OPCODE, 0))  # a record before damage is not believed
        self._stream.write(bytes(max(size, schema.RECORD_HEAD.size)))

    def flush(self) -> None:
        self._mcap.flush()
        self._chunk_bytes = 0

    def finish(self, recap: bytes) -> None:
        """End the file properly, with a last recap. No block holds both that and the calibration which it repeats."""
        self.flush()
        self._fill_to(self._stream.tell() + _LEAST_BYTES_A_SECOND)
        self.add(schema.RECAP, recap)
        self.flush()
        self._mcap.finish()
        self._stream.flush()

    def _fill_to(self, offset: int) -> None:
        size = offset - self._stream.tell()
        if size > 0:
            self._stream.write(schema.RECORD_HEAD.pack(schema.FILLER_OPCODE, size) + bytes(size))
