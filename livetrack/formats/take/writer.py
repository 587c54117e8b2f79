"""Writing a take that survives a crash, and the loss of any one block of the disk.

Each chunk is short and names its own devices and channels. All else that a reader needs is repeated every few seconds.
A take that would be tiny, of few or still devices or at a low rate, is spread out, so that no block holds much of its
time.
"""

import json
import math
import struct
from collections.abc import Mapping, Sequence
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO, cast

from mcap.data_stream import RecordBuilder
from mcap.records import Channel, Schema
from mcap.writer import Writer

from livetrack.calibration.calibration import Calibration
from livetrack.calibration.cast import CastMember
from livetrack.formats.documents.calibration_json import calibration_to_json
from livetrack.formats.growing_file import GrowingFile
from livetrack.formats.take import schema
from livetrack.formats.take.channels import ChannelEncoder
from livetrack.formats.take.messages import encode_devices
from livetrack.formats.take.performers import performers_to_json
from livetrack.formats.take.sync_points import sync_to_json
from livetrack.tracking.frame import Device, Frame
from livetrack.tracking.timecode_track import SyncPoint

_LONGEST_CHUNK_S = 0.25
LARGEST_CHUNK_BYTES = 64 << 10  # of frames; a larger chunk of still devices could inflate past the reader's limit
_RECAP_INTERVAL_S = 2.0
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


def _metadata(take_version: int, source: str, started: datetime, notes: Mapping[str, str]) -> dict[str, str]:
    about = {
        "format": schema.FORMAT,
        "version": str(take_version),
        "source": source,
        "started": started.isoformat(),
        **notes,
    }
    return {key: text.encode(errors="replace").decode() for key, text in about.items()}  # a path may not be UTF-8


def declare_topics(mcap: Writer) -> tuple[dict[str, int], bytes]:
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


class TakeWriter:
    """Writes a take. Everything up to the last `flush` can be read back, whatever happens next."""

    def __init__(
        self,
        target: Path | GrowingFile,
        source: str,
        started: datetime,
        notes: Mapping[str, str] | None = None,
        sync: SyncPoint | None = None,
        performers: Sequence[CastMember] = (),
    ) -> None:
        """Begin a take whose first frame has the wall-clock time `started`. Without `sync`, that is its timecode.

        A take of one performer has no `performers`.
        """
        self.frame_count = 0
        self._stream = _Stream(GrowingFile(target) if isinstance(target, Path) else target)
        # MCAP stamps each message with the wall clock. A frame's own time is on its source's clock.
        self._started_ns = round(started.timestamp() * 1e9)
        self._now_ns = self._started_ns
        self._first_time = 0.0
        self._time = 0.0
        take_version = schema.VERSION_OF_SEVERAL if performers else schema.VERSION
        self._about = _metadata(take_version, source, started, notes or {})
        self._calibration = performers_to_json(performers) if performers else None
        self._sync = sync
        self._devices: tuple[Device, ...] | None = None
        self._devices_json = b""
        self._channel_encoder = ChannelEncoder()
        self._recap_time = -math.inf
        # Of the latest chunk of frames: when and where it begins, and its size until it is flushed.
        self._chunk_time = 0.0
        self._chunk_offset = 0
        self._chunk_bytes = 0
        self._mcap = Writer(cast(BinaryIO, self._stream))
        self._mcap.start(library=f"livetrack {version('livetrack')}")
        self._mcap.add_metadata(schema.METADATA_NAME, self._about)
        self._topic_numbers, self._declarations = declare_topics(self._mcap)
        self._add_recap()

    def add_frame(self, frame: Frame) -> None:
        if not self.frame_count:
            self._first_time = frame.time
            self._chunk_time = frame.time
            self._recap_time = frame.time
        is_full = frame.time - self._chunk_time >= _LONGEST_CHUNK_S or self._chunk_bytes >= LARGEST_CHUNK_BYTES
        if self._chunk_bytes and is_full:
            self.flush()
        if not self._chunk_bytes:
            self._begin_chunk(frame.time)
        self._time = frame.time
        self._now_ns = self._started_ns + round((frame.time - self._first_time) * 1e9)
        are_devices_new = frame.devices is not self._devices and frame.devices != self._devices
        self._devices = frame.devices
        if are_devices_new:
            self._devices_json = encode_devices(frame.devices)
        if are_devices_new or not self._chunk_bytes:
            self._add(schema.DEVICES, self._devices_json)
        for topic, data in self._channel_encoder.messages(frame.channels, begins_a_chunk=not self._chunk_bytes):
            self._chunk_bytes += len(data)
            self._add(topic, data)
        data = struct.pack(schema.FRAME_HEAD, frame.time, len(frame.samples)) + frame.samples.tobytes()
        self.frame_count += 1
        self._chunk_bytes += len(data)
        self._add(schema.FRAMES, data, sequence=self.frame_count)

    def add_calibration(self, calibration: Calibration) -> None:
        self._calibration = calibration_to_json(calibration)
        self._add_json(schema.CALIBRATION, self._calibration)

    def add_performers(self, performers: Sequence[CastMember]) -> None:
        """Note all of the take's performers, when the devices or the calibration of one have changed."""
        self._calibration = performers_to_json(performers)
        self._add_json(schema.CALIBRATION, self._calibration)

    def follow_timecode(self, sync: SyncPoint) -> None:
        """Put this in the next recap, which comes at once if the timecode has jumped, or was lost or found."""
        before = self._sync
        self._sync = sync
        if sync is not before and not (before and before.source == sync.source and before.leads_to(sync)):
            self._add_recap()

    def add_event(self, text: str) -> None:
        self._add_json(schema.EVENTS, {"time": self._time, "text": text})

    def add_command(self, name: str, arguments: Sequence[object]) -> None:
        self._add_json(schema.COMMANDS, {"time": self._time, "command": name, "arguments": list(arguments)})

    def flush(self) -> None:
        self._mcap.flush()
        self._chunk_bytes = 0

    def close(self) -> None:
        try:
            self.flush()
            self._fill_to(self._stream.tell() + _LEAST_BYTES_A_SECOND)  # no block holds both a calibration and its copy
            self._add_recap()
            self._mcap.finish()
            self._stream.flush()
        finally:
            self._stream.file.close()

    def _begin_chunk(self, time: float) -> None:
        """Write what is due between the last chunk of frames and one that begins at this time."""
        if time - self._recap_time >= _RECAP_INTERVAL_S:
            self._recap_time = time
            self._stream.write(self._declarations)
            self._add_recap()
        apart_s = min(time - self._chunk_time, 1.0)  # a second's worth is more than a block already
        self._fill_to(self._chunk_offset + round(apart_s * _LEAST_BYTES_A_SECOND))
        self._chunk_time = time
        self._chunk_offset = self._stream.tell()

    def _add_recap(self) -> None:
        timecode = sync_to_json(self._sync) if self._sync else None
        self._add_json(schema.RECAP, {"about": self._about, "calibration": self._calibration, "timecode": timecode})
        self.flush()

    def _fill_to(self, offset: int) -> None:
        size = offset - self._stream.tell()
        if size > 0:
            self._stream.write(schema.RECORD_HEAD.pack(schema.FILLER_OPCODE, size) + bytes(size))

    def _add_json(self, topic: str, document: dict[str, Any]) -> None:
        self._add(topic, json.dumps(document).encode())

    def _add(self, topic: str, data: bytes, sequence: int = 0) -> None:
        now_ns = self._now_ns
        self._mcap.add_message(
            self._topic_numbers[topic], log_time=now_ns, data=data, publish_time=now_ns, sequence=sequence
        )
