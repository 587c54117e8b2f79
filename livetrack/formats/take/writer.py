"""Writing a take. What a reader needs besides the frames is repeated every few seconds, in case a block is lost."""

import json
import math
import struct
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from livetrack.calibration.calibration import Calibration
from livetrack.calibration.cast import CastMember
from livetrack.formats.documents.calibration_json import calibration_to_json
from livetrack.formats.growing_file import GrowingFile
from livetrack.formats.take import schema
from livetrack.formats.take.chunks import ChunkWriter
from livetrack.formats.take.messages import encode_devices
from livetrack.formats.take.performers import performers_to_json
from livetrack.formats.take.sync_points import sync_to_json
from livetrack.tracking.frame import Device, Frame
from livetrack.tracking.timecode_track import SyncPoint

_RECAP_INTERVAL_S = 2.0


def _metadata(take_version: int, source: str, started: datetime, notes: Mapping[str, str]) -> dict[str, str]:
    about = {
        "format": schema.FORMAT,
        "version": str(take_version),
        "source": source,
        "started": started.isoformat(),
        **notes,
    }
    return {key: text.encode(errors="replace").decode() for key, text in about.items()}  # a path may not be UTF-8


def recap_json(about: Mapping[str, str], calibration: object = None, sync: SyncPoint | None = None) -> bytes:
    """Return the message that repeats a take's metadata, its latest calibration's document and its timecode."""
    timecode = sync_to_json(sync) if sync else None
    return json.dumps({"about": about, "calibration": calibration, "timecode": timecode}).encode()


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
        self._file = GrowingFile(target) if isinstance(target, Path) else target
        # MCAP stamps each message with the wall clock. A frame's own time is on its source's clock.
        self._started_ns = round(started.timestamp() * 1e9)
        self._first_time = 0.0
        self._time = 0.0
        take_version = schema.VERSION_OF_SEVERAL if performers else schema.VERSION
        self._about = _metadata(take_version, source, started, notes or {})
        self._calibration = performers_to_json(performers) if performers else None
        self._sync = sync
        self._devices: tuple[Device, ...] | None = None
        self._devices_json = b""
        self._recap_time = -math.inf
        self._chunks = ChunkWriter(self._file, self._about)
        self._chunks.wall_ns = self._started_ns
        self._add_recap()

    def add_frame(self, frame: Frame) -> None:
        if not self.frame_count:
            self._first_time = frame.time
            self._recap_time = frame.time
        self._time = frame.time
        self._chunks.make_room(frame.time, self._recap_if_due)
        self._chunks.wall_ns = self._started_ns + round((frame.time - self._first_time) * 1e9)
        if frame.devices is not self._devices and frame.devices != self._devices:
            self._devices_json = encode_devices(frame.devices)
        self._devices = frame.devices
        data = struct.pack(schema.FRAME_HEAD, frame.time, len(frame.samples)) + frame.samples.tobytes()
        self.frame_count += 1
        self._chunks.add_frame(data, self.frame_count, self._devices_json, frame.channels)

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
        self._chunks.flush()

    def close(self) -> None:
        try:
            self._chunks.finish(self._recap())
        finally:
            self._file.close()

    def _recap_if_due(self) -> None:
        if self._time - self._recap_time >= _RECAP_INTERVAL_S:
            self._recap_time = self._time
            self._chunks.declare_again()
            self._add_recap()

    def _recap(self) -> bytes:
        return recap_json(self._about, self._calibration, self._sync)

    def _add_recap(self) -> None:
        self._chunks.add(schema.RECAP, self._recap())
        self.flush()

    def _add_json(self, topic: str, document: dict[str, Any]) -> None:
        self._chunks.add(topic, json.dumps(document).encode())
