"""Reading a take in file order, so that one cut short by a crash gives every whole frame."""

import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
from mcap.records import Channel, Footer, McapRecord, Message, Metadata
from mcap.stream_reader import StreamReader

from livetrack.calibration.calibration import Calibration
from livetrack.errors import LivetrackError, explain_file_errors
from livetrack.formats import take_schema as schema
from livetrack.formats.calibration_json import calibration_from_json
from livetrack.formats.files import with_progress
from livetrack.progress import Progress, ignore_progress
from livetrack.tracking.frame import SAMPLE, Device, Frame

_LARGEST_RECORD_BYTES = 64 << 20
_HEAD_BYTES = struct.calcsize(schema.FRAME_HEAD)


class TakeReader:
    """The attributes fill in as `frames` is read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.about: dict[str, str] = {}
        self.calibration: Calibration | None = None
        self.events: list[tuple[float, str]] = []
        self.markers: list[tuple[float, str]] = []  # in seconds from the first frame
        self.finished = False  # whether the file has its proper end

    def frames(self, progress: Progress = ignore_progress) -> Iterator[Frame]:
        topics: dict[int, str] = {}
        devices: tuple[Device, ...] = ()
        first_time = None
        with explain_file_errors(self.path, "read"), self.path.open("rb") as file:
            for record in with_progress(self._intact_records(file), file, progress):
                if isinstance(record, Message):
                    if not self.about:
                        break
                    topic = topics.get(record.channel_id)
                    if topic == schema.FRAMES:
                        time, count = struct.unpack_from(schema.FRAME_HEAD, record.data)
                        samples = np.frombuffer(bytearray(record.data), SAMPLE, count, _HEAD_BYTES)
                        first_time = time if first_time is None else first_time
                        yield Frame(time, devices, samples)
                    elif topic == schema.DEVICES:
                        listed = json.loads(record.data)["devices"]
                        devices = tuple(Device(d["serial"], d["role"], d["kind"], d["model"]) for d in listed)
                    elif topic == schema.CALIBRATION:
                        self.calibration = calibration_from_json(json.loads(record.data), self.path)
                    elif topic == schema.EVENTS:
                        event = json.loads(record.data)
                        self.events.append((event["time"], event["text"]))
                    elif topic == schema.COMMANDS and (command := json.loads(record.data))["command"] == "marker":
                        since_s = 0.0 if first_time is None else command["time"] - first_time
                        self.markers.append((since_s, " ".join(map(str, command["arguments"]))))
                elif isinstance(record, Channel):
                    topics[record.id] = record.topic
                elif isinstance(record, Metadata) and record.name == schema.METADATA_NAME:
                    self._accept(record.metadata)
                elif isinstance(record, Footer):
                    self.finished = True
        if not self.about:
            raise LivetrackError(f"{self.path} is not a livetrack take. Record one with livetrack run --record.")

    def _accept(self, about: dict[str, str]) -> None:
        if about.get("version") != str(schema.VERSION):
            raise LivetrackError(f"{self.path} is a take of version {about.get('version')}. Upgrade livetrack.")
        self.about = about

    @staticmethod
    def _intact_records(file: BinaryIO) -> Iterator[McapRecord]:
        try:
            yield from StreamReader(file, validate_crcs=True, record_size_limit=_LARGEST_RECORD_BYTES).records
        except OSError:
            raise
        except Exception:  # damage surfaces as errors of mcap, struct, zstd or text decoding; `finished` reports it
            return
