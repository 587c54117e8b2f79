"""Writing a take that survives a crash."""

import json
import struct
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO, cast

from mcap.writer import Writer

from livetrack.calibration.calibration import Calibration
from livetrack.formats.documents.calibration_json import calibration_to_json
from livetrack.formats.files import GrowingFile
from livetrack.formats.take import schema
from livetrack.tracking.frame import Device, Frame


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


def _metadata(source: str, started: datetime, notes: Mapping[str, str]) -> dict[str, str]:
    about = {
        "format": schema.FORMAT,
        "version": str(schema.VERSION),
        "source": source,
        "started": started.isoformat(),
        **notes,
    }
    return {key: text.encode(errors="replace").decode() for key, text in about.items()}  # a path may not be UTF-8


def _register_channels(mcap: Writer) -> dict[str, int]:
    """Declare the take's topics, and return the number of each one's channel."""
    frame_schema = mcap.register_schema(schema.FRAME_SCHEMA_NAME, "ros1msg", schema.FRAME_SCHEMA.encode())
    any_object = mcap.register_schema("livetrack/Object", "jsonschema", b'{"type": "object"}')
    channels = {schema.FRAMES: mcap.register_channel(schema.FRAMES, "ros1", frame_schema)}
    for topic in (schema.DEVICES, schema.CALIBRATION, schema.EVENTS, schema.COMMANDS):
        channels[topic] = mcap.register_channel(topic, "json", any_object)
    return channels


class TakeWriter:
    """Writes a take. Everything up to the last `flush` can be read back, whatever happens next."""

    def __init__(
        self, target: Path | GrowingFile, source: str, started: datetime, notes: Mapping[str, str] | None = None
    ) -> None:
        """Begin a take whose first frame has the wall-clock time `started`."""
        self.frame_count = 0
        self._stream = _Stream(GrowingFile(target) if isinstance(target, Path) else target)
        # MCAP stamps each message with the wall clock. A frame's own time is on its source's clock.
        self._started_ns = round(started.timestamp() * 1e9)
        self._now_ns = self._started_ns
        self._first_time = 0.0
        self._time = 0.0
        self._devices: tuple[Device, ...] | None = None
        self._mcap = Writer(cast(BinaryIO, self._stream))
        self._mcap.start(library=f"livetrack {version('livetrack')}")
        self._mcap.add_metadata(schema.METADATA_NAME, _metadata(source, started, notes or {}))
        self._channels = _register_channels(self._mcap)
        self.flush()

    def add_frame(self, frame: Frame) -> None:
        if not self.frame_count:
            self._first_time = frame.time
        self._time = frame.time
        self._now_ns = self._started_ns + round((frame.time - self._first_time) * 1e9)
        if frame.devices is not self._devices and frame.devices != self._devices:
            self._add_json(schema.DEVICES, {"devices": [asdict(device) for device in frame.devices]})
        self._devices = frame.devices
        head = struct.pack(schema.FRAME_HEAD, frame.time, len(frame.samples))
        self._add(schema.FRAMES, head + frame.samples.tobytes())
        self.frame_count += 1

    def add_calibration(self, calibration: Calibration) -> None:
        self._add_json(schema.CALIBRATION, calibration_to_json(calibration))

    def add_event(self, text: str) -> None:
        self._add_json(schema.EVENTS, {"time": self._time, "text": text})

    def add_command(self, name: str, arguments: Sequence[object]) -> None:
        self._add_json(schema.COMMANDS, {"time": self._time, "command": name, "arguments": list(arguments)})

    def flush(self) -> None:
        self._mcap.flush()

    def close(self) -> None:
        try:
            self._mcap.finish()
            self._stream.flush()
        finally:
            self._stream.file.close()

    def _add_json(self, topic: str, document: dict[str, Any]) -> None:
        self._add(topic, json.dumps(document).encode())

    def _add(self, topic: str, data: bytes) -> None:
        self._mcap.add_message(self._channels[topic], log_time=self._now_ns, data=data, publish_time=self._now_ns)
