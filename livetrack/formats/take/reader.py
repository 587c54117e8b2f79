"""Reading a take in file order, so that one cut short by a crash gives every whole frame."""

import json
import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from io import BufferedReader
from pathlib import Path
from typing import Any

import numpy as np
from mcap.records import Channel, Message, Metadata

from livetrack.calibration.calibration import Calibration
from livetrack.errors import LivetrackError, explain_file_errors
from livetrack.formats.documents.calibration_json import calibration_from_json
from livetrack.formats.files import with_progress
from livetrack.formats.take import schema
from livetrack.formats.take.records import Damage, intact_records
from livetrack.limits import MOST_DEVICES, Span
from livetrack.progress import Progress, ignore_progress
from livetrack.tracking.frame import SAMPLE, Device, Frame

_FRAME_HEAD = struct.Struct(schema.FRAME_HEAD)
_NOTABLE_UNREAD_SHARE = 0.05  # of the file; less than this is only the end that a crash cut off


def _device(entry: dict[str, Any]) -> Device:
    return Device(str(entry["serial"]), role=str(entry["role"]), kind=str(entry["kind"]), model=str(entry["model"]))


def _starts_as_mcap(file: BufferedReader) -> bool:
    """Return whether a file starts with MCAP's magic bytes, or with as many of them as a crash left."""
    size = len(schema.MAGIC)
    return schema.MAGIC.startswith(file.peek(size)[:size].rstrip(b"\0"))


class TakeReader:
    """Reads a take's frames. What else the take holds fills the attributes in as `frames` comes to it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.about: dict[str, str] = {}  # the metadata, which is known from the first frame on
        self.calibration: Calibration | None = None  # the latest
        self.events: list[tuple[float, str]] = []  # on the frames' clock
        self.markers: list[tuple[float, str]] = []  # in seconds from the first frame
        self.finished = False  # whether the file has its proper end
        self._devices: tuple[Device, ...] = ()
        self._span = Span()
        self._unread_share = 0.0

    @property
    def warnings(self) -> list[str]:
        if self.finished:
            return []
        warning = f"{self.path} was cut short or damaged. Every whole frame before the damage was read."
        if self._unread_share > _NOTABLE_UNREAD_SHARE:
            warning += f" Another {self._unread_share:.0%} of the file lies beyond it."
        return [warning]

    @property
    def started(self) -> datetime | None:
        """The wall-clock time of the first frame, once that has been read."""
        with suppress(KeyError, ValueError):
            return datetime.fromisoformat(self.about["started"]).astimezone()
        return None

    def frames(self, progress: Progress = ignore_progress) -> Iterator[Frame]:
        """Yield the frames up to the file's end, or up to any damage, of which `warnings` then tells."""
        with explain_file_errors(self.path, "read"), self.path.open("rb") as file:
            try:
                yield from self._frames_in(file, progress)
            except Damage:
                self._unread_share = 1.0 - (file.tell() + 1) / (self.path.stat().st_size + 1)

    def _frames_in(self, file: BufferedReader, progress: Progress) -> Iterator[Frame]:
        if not _starts_as_mcap(file):
            raise self._not_a_take()
        topics: dict[int, str] = {}
        about: dict[str, str] = {}
        self._span = Span()
        for record in with_progress(intact_records(file), file, progress):
            if isinstance(record, Message):
                topic = topics.get(record.channel_id)
                if topic == schema.FRAMES:
                    yield self._frame(record.data)
                else:
                    self._note(topic, record.data)
            elif isinstance(record, Metadata) and record.name == schema.METADATA_NAME:
                about = record.metadata
            elif isinstance(record, Channel):  # which shows that the metadata before it is whole
                topics[record.id] = record.topic
                self._accept(about)
        self._accept(about)
        self.finished = True

    def _not_a_take(self) -> LivetrackError:
        return LivetrackError(f"{self.path} is not a livetrack take. Record one with livetrack run --record.")

    def _accept(self, about: dict[str, str]) -> None:
        """Keep the take's metadata, if it is that of a take of our version."""
        if not about:
            raise self._not_a_take()
        if about.get("version") != str(schema.VERSION):
            raise LivetrackError(f"{self.path} is a take of version {about.get('version')}. Upgrade livetrack.")
        self.about = about

    def _frame(self, data: bytes) -> Frame:
        try:
            time, count = _FRAME_HEAD.unpack_from(data)
            if count != len(self._devices) or count > MOST_DEVICES or self._span.goes_back_to(time):
                raise Damage
            frame = Frame(time, self._devices, np.frombuffer(bytearray(data), SAMPLE, count, _FRAME_HEAD.size))
        except (ValueError, struct.error):
            raise Damage from None
        try:
            self._span.extend(time)
        except LivetrackError as error:
            raise LivetrackError(f"Cannot read {self.path}. {error}") from None
        return frame

    def _note(self, topic: str | None, data: bytes) -> None:
        """Keep what a message other than a frame says. One of an unknown topic is passed over."""
        try:
            if topic == schema.DEVICES:
                self._devices = tuple(map(_device, json.loads(data)["devices"]))
            elif topic == schema.CALIBRATION:
                self.calibration = calibration_from_json(json.loads(data), self.path)
            elif topic == schema.EVENTS:
                event = json.loads(data)
                self.events.append((float(event["time"]), str(event["text"])))
            elif topic == schema.COMMANDS:
                self._note_command(json.loads(data))
        except (ValueError, KeyError, TypeError, RecursionError):
            raise Damage from None

    def _note_command(self, command: dict[str, Any]) -> None:
        if command["command"] == "marker":
            text = " ".join(map(str, command["arguments"]))
            self.markers.append((self._span.since_start_s(command["time"]), text))


def read_opening(path: Path) -> TakeReader:
    """Read a take only as far as its first frame, which is enough for `about` and `started`."""
    take = TakeReader(path)
    next(take.frames(), None)
    return take
