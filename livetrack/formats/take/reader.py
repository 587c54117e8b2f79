"""Reading a take in file order, so that one cut short by a crash gives every whole frame."""

import json
import math
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from io import BufferedReader, BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from lz4.frame import LZ4FrameDecompressor
from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.records import Channel, Chunk, McapRecord, Message, Metadata
from mcap.stream_reader import breakup_chunk
from zstandard import ZstdDecompressor

from livetrack.calibration.calibration import Calibration
from livetrack.errors import LivetrackError, explain_file_errors
from livetrack.formats.documents.calibration_json import calibration_from_json
from livetrack.formats.files import with_progress
from livetrack.formats.take import schema
from livetrack.limits import LARGEST_RECORD_BYTES, MOST_DEVICES, Span
from livetrack.progress import Progress, ignore_progress
from livetrack.tracking.frame import SAMPLE, Device, Frame

_RECORD_HEAD, _FRAME_HEAD = struct.Struct("<BQ"), struct.Struct(schema.FRAME_HEAD)
_WANTED: dict[int, Any] = {Opcode.CHANNEL: Channel, Opcode.METADATA: Metadata, Opcode.CHUNK: Chunk}


class _Damage(Exception):
    pass


def _inflated(chunk: Chunk) -> Chunk:
    """To no more than the chunk's own size, whatever the compressed data claims."""
    data, size = chunk.data, min(chunk.uncompressed_size, LARGEST_RECORD_BYTES)
    if chunk.compression == "zstd":
        data = ZstdDecompressor().stream_reader(data).read(size)
    elif chunk.compression == "lz4":
        data = LZ4FrameDecompressor().decompress(data, size)
    if len(data) != chunk.uncompressed_size:
        raise _Damage
    return replace(chunk, compression="", data=data)


def _intact_records(file: BinaryIO) -> Iterator[McapRecord]:
    """MCAP's own reader believes the sizes that a file claims, and takes a tail of zeros for endless empty records."""
    try:
        if file.read(len(schema.MAGIC)) != schema.MAGIC:
            raise _Damage
        opcode = None
        while opcode != Opcode.FOOTER:
            opcode, size = _RECORD_HEAD.unpack(file.read(_RECORD_HEAD.size))
            if not opcode or size > LARGEST_RECORD_BYTES or len(body := file.read(size)) < size:
                raise _Damage
            stream = ReadDataStream(BytesIO(body))
            record = _WANTED[opcode].read(stream) if opcode in _WANTED else None
            if isinstance(record, Chunk):
                yield from breakup_chunk(_inflated(record), validate_crc=True)
            elif record or opcode == Opcode.MESSAGE:
                yield record or Message.read(stream, size)
        if file.read(len(schema.MAGIC)) != schema.MAGIC:
            raise _Damage
    except OSError:
        raise
    except Exception:  # it surfaces as errors of mcap, struct, zstd or text decoding
        raise _Damage from None


class TakeReader:
    """The attributes fill in as `frames` is read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.about: dict[str, str] = {}
        self.calibration: Calibration | None = None
        self.events: list[tuple[float, str]] = []
        self.markers: list[tuple[float, str]] = []  # in seconds from the first frame
        self.finished = False  # whether the file has its proper end
        self._devices: tuple[Device, ...] = ()
        self._first_time: float | None = None
        self._last_time, self._unread_share = -math.inf, 0.0

    @property
    def warnings(self) -> list[str]:
        beyond = f" Another {self._unread_share:.0%} of the file lies beyond it." * (self._unread_share > 0.05)
        damaged = f"{self.path} was cut short or damaged. Every whole frame before the damage was read.{beyond}"
        return [] if self.finished else [damaged]

    @property
    def started(self) -> datetime | None:
        with suppress(KeyError, ValueError):
            return datetime.fromisoformat(self.about["started"]).astimezone()
        return None

    def frames(self, progress: Progress = ignore_progress) -> Iterator[Frame]:
        with explain_file_errors(self.path, "read"), self.path.open("rb") as file:
            try:
                yield from self._frames_in(file, progress)
            except _Damage:
                self._unread_share = 1.0 - (file.tell() + 1) / (self.path.stat().st_size + 1)

    def _frames_in(self, file: BufferedReader, progress: Progress) -> Iterator[Frame]:
        topics, about, span = dict[int, str](), dict[str, str](), Span()
        self._last_time = -math.inf
        if not schema.MAGIC.startswith(file.peek(8)[:8].rstrip(b"\0")):
            self._accept({})
        for record in with_progress(_intact_records(file), file, progress):
            if isinstance(record, Metadata) and record.name == schema.METADATA_NAME:
                about = record.metadata
            elif isinstance(record, Channel):  # which shows that the metadata before it is whole
                topics[record.id] = record.topic
                self._accept(about)
            elif isinstance(record, Message) and (frame := self._take_in(topics.get(record.channel_id), record.data)):
                self._check_time(span, frame.time)
                yield frame
        self._accept(about)
        self.finished = True

    def _accept(self, about: dict[str, str]) -> None:
        if not about:
            raise LivetrackError(f"{self.path} is not a livetrack take. Record one with livetrack run --record.")
        if about.get("version") != str(schema.VERSION):
            raise LivetrackError(f"{self.path} is a take of version {about.get('version')}. Upgrade livetrack.")
        self.about = about

    def _check_time(self, span: Span, time: float) -> None:
        try:
            span.extend(time)
        except LivetrackError as error:
            raise LivetrackError(f"Cannot read {self.path}. {error}") from None

    def _take_in(self, topic: str | None, data: bytes) -> Frame | None:
        try:
            if topic == schema.FRAMES:
                time, count = _FRAME_HEAD.unpack_from(data)
                if count != len(self._devices) or count > MOST_DEVICES or time < self._last_time:
                    raise _Damage
                self._last_time = time
                self._first_time = time if self._first_time is None else self._first_time
                return Frame(time, self._devices, np.frombuffer(bytearray(data), SAMPLE, count, _FRAME_HEAD.size))
            if topic == schema.DEVICES:
                keys = "serial", "role", "kind", "model"
                self._devices = tuple(Device(*(str(each[key]) for key in keys)) for each in json.loads(data)["devices"])
            elif topic == schema.CALIBRATION:
                self.calibration = calibration_from_json(json.loads(data), self.path)
            elif topic == schema.EVENTS:
                self.events.append((float((event := json.loads(data))["time"]), str(event["text"])))
            elif topic == schema.COMMANDS and (command := json.loads(data))["command"] == "marker":
                since_s = 0.0 if self._first_time is None else command["time"] - self._first_time
                self.markers.append((since_s, " ".join(map(str, command["arguments"]))))
        except (ValueError, KeyError, TypeError, RecursionError, struct.error):
            raise _Damage from None
        return None
