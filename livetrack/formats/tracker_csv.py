"""Tracker CSV: one row a device and sample, in time order."""

import csv
import math
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np

from livetrack.errors import LivetrackError, explain_file_errors
from livetrack.formats.files import whole_file, with_progress
from livetrack.progress import Progress
from livetrack.tracking.frame import MAX_DEVICES, SAMPLE, Device, Frame, Status
from livetrack.tracking.roles import parse_role

COLUMNS = ("time", "device", "role", "x", "y", "z", "qx", "qy", "qz", "qw", "valid")
_OPTIONAL = ("role", "valid")
_STATUS_OF_VALID = {"1": 0, "1.0": 0, "true": 0, "": 0, "0": 1, "0.0": 1, "false": 1}
_LONGEST_GAP_S = 3600.0
_pack_sample = struct.Struct("<d8fI").pack


class _FrameBuilder:
    """Collects rows into frames, holding each device's latest sample."""

    def __init__(self, header: list[str]) -> None:
        names = [name.strip().lower() for name in header]
        if missing := [name for name in COLUMNS if name not in names and name not in _OPTIONAL]:
            raise LivetrackError(
                f"The header lacks {', '.join(missing)}. Use commas, and start with {','.join(COLUMNS)}."
            )
        self._width = len(names)
        # A column that is not there reads as the empty cell that `add` appends.
        self._columns = [names.index(name) if name in names else -1 for name in COLUMNS]
        self._devices: tuple[Device, ...] = ()
        self._slots: dict[tuple[str, str], int] = {}
        self._packed: list[bytes] = []
        self._time = -math.inf

    def add(self, row: list[str]) -> Frame | None:
        """Return the frame that this row shows to be complete, if any."""
        if len(row) < self._width:
            raise LivetrackError(f"It has {len(row)} of {self._width} columns. Complete or remove it.")
        row.append("")
        time_text, serial, role, *pose_texts, valid = [row[column] for column in self._columns]
        status = _STATUS_OF_VALID.get(valid.strip().lower())
        if status is None:
            raise LivetrackError(f"valid is {valid!r}. Make it 1 or 0.")
        try:
            time = float(time_text)
            pose = [float(text or "nan") for text in pose_texts]
            packed = _pack_sample(time, *pose, math.nan, status)
        except (ValueError, OverflowError):
            raise LivetrackError(
                f"The time and pose must be numbers such as 1.25, not {', '.join([time_text, *pose_texts])}. Mend it."
            ) from None
        finished = None
        if time != self._time or not self._packed:
            self._check_next_time(time)
            finished, self._time = self.frame(), time
        slot = self._slots.get((serial, role))
        self._packed[self._admit(serial, role) if slot is None else slot] = packed
        return finished

    def frame(self) -> Frame | None:
        if not self._packed:
            return None
        return Frame(self._time, self._devices, np.frombuffer(bytearray().join(self._packed), SAMPLE))

    def _check_next_time(self, time: float) -> None:
        if not math.isfinite(time):
            raise LivetrackError(f"The time is {time}. Give it in seconds.")
        if time < self._time:
            raise LivetrackError(f"The time goes back from {self._time} to {time}. Sort the rows by time.")
        if self._packed and time - self._time > _LONGEST_GAP_S:
            raise LivetrackError(f"The time leaps from {self._time} to {time}. Give it in seconds, or split the file.")

    def _admit(self, serial: str, role: str) -> int:
        """A new device, or a known one with another role."""
        device = Device(serial.strip(), parse_role(role) if role.strip() else "")
        if not device.serial:
            raise LivetrackError("The device is empty. Give each device a serial number or a name.")
        serials = [known.serial for known in self._devices]
        slot = serials.index(device.serial) if device.serial in serials else len(serials)
        if slot == MAX_DEVICES:
            raise LivetrackError(f"There are more than {MAX_DEVICES} devices. Check that the device column is right.")
        if slot == len(serials):
            self._packed.append(b"")
        self._devices = (*self._devices[:slot], device, *self._devices[slot + 1 :])
        self._slots = {key: known for key, known in self._slots.items() if known != slot} | {(serial, role): slot}
        return slot


def read_csv_frames(path: Path, progress: Progress) -> Iterator[Frame]:
    with explain_file_errors(path, "read"), path.open(newline="", encoding="utf-8-sig") as file:
        reader = csv.reader(file)
        rows = (row for row in reader if any(row) and (len(row) > 1 or row[0].strip()))
        try:
            builder = _FrameBuilder(next(rows, []))
            for row in with_progress(rows, cast(BinaryIO, file.buffer), progress):
                if frame := builder.add(row):
                    yield frame
        except (LivetrackError, csv.Error) as error:
            raise LivetrackError(f"Cannot read {path}, line {max(reader.line_num, 1)}. {error}") from None
        if frame := builder.frame():
            yield frame


def write_csv(path: Path, frames: Iterable[Frame]) -> int:
    """Write each sample once, however many frames held it. Return the number of rows."""
    written_until: dict[str, float] = {}
    count, last_time = 0, -math.inf
    with whole_file(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(COLUMNS)
        for frame in frames:
            times, statuses = frame.samples["time"].tolist(), frame.samples["status"].tolist()
            poses = frame.poses.tolist()
            for slot in sorted(range(len(times)), key=times.__getitem__):
                device = frame.devices[slot]
                if times[slot] != written_until.get(device.serial):
                    written_until[device.serial] = times[slot]
                    last_time = max(last_time, times[slot])  # a sample that arrived late must not unsort the file
                    numbers = (f"{value:.7f}" for value in poses[slot])
                    valid = int(statuses[slot] == Status.OK)
                    writer.writerow((f"{last_time:.6f}", device.serial, device.role, *numbers, valid))
                    count += 1
    return count
