"""A log's rows as samples, still in the log's own units and axes."""

import math
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from livetrack.errors import LivetrackError
from livetrack.formats.logs.columns import PoseColumns
from livetrack.formats.logs.options import LogOptions
from livetrack.formats.logs.table import Table
from livetrack.geometry.quaternions import from_matrix
from livetrack.limits import MOST_DEVICES
from livetrack.progress import Progress
from livetrack.tracking.frame import Device, Status
from livetrack.tracking.roles import parse_role, role_named

_YES = ("1", "true", "yes", "y", "t", "x", "ok", "valid", "wahr", "vrai", "")
_NO = ("0", "false", "no", "n", "f", "falsch", "faux")
_STATUSES = dict.fromkeys(_YES, int(Status.OK)) | dict.fromkeys(_NO, int(Status.LOST))
_LONGEST_SERIAL = 200  # it must fit in a datagram
_MOST_SPELLINGS = 4 * MOST_DEVICES  # of a serial number together with a role
_NO_ROLE = ("", "-", "none", "unknown", "n/a", "na", "null", "invalid", "unassigned")


class Row(NamedTuple):
    """One device's part of a line. Its pose is parsed only when it is wanted."""

    line: int
    time: float  # as written; or the frame's number; or NaN
    device: Device
    cells: list[str]
    columns: PoseColumns


@contextmanager
def blaming(table: Table, line: int | None = None) -> Iterator[None]:
    """Start the message of an error raised within by naming the log, and the line if there is one."""
    try:
        yield
    except LivetrackError as error:
        raise LivetrackError(f"Cannot read {table.path}{f', line {line}' if line else ''}. {error}") from None


class Samples:
    def __init__(self, table: Table, options: LogOptions) -> None:
        self.table = table
        self.cut_line = 0  # the number of a last line that was cut short
        named = table.columns.named
        self.time_column = named.get("frame") if options.rate or "time" not in named else named["time"]
        self._devices: dict[tuple[str, str], Device] = {}
        self._pose_cells = {
            pose.name: itemgetter(*_pose_cells(pose, options.quaternions)) for pose in table.columns.poses
        }

    def rows(self, progress: Progress) -> Iterator[Row]:
        """Yield each device's part of each line, but for a last line that is cut short, as by a crash."""
        table = self.table
        width = table.columns.least_width
        widest = len(table.header) or sys.maxsize
        poses = table.columns.poses
        device_at = table.columns.named.get("device")
        role_at = table.columns.named.get("role")
        time_at = self.time_column
        time_text = None  # the rows of a frame share theirs, so it is parsed once
        time = math.nan
        for line, cells in table.rows(progress):
            try:
                if self.cut_line and line > self.cut_line:
                    line = self.cut_line
                    raise LivetrackError(f"It has fewer than {width} columns. Complete or remove it.")
                if len(cells) < width:
                    self.cut_line = line
                    continue
                if len(cells) > widest and any(map(str.strip, cells[widest:])):
                    raise LivetrackError(
                        f"It has more columns than the header. Put quotes around a cell with a {table.separator!r}."
                    )
                if time_at is not None and cells[time_at] != time_text:
                    time_text = cells[time_at]
                    time = self._time(time_text)
                for pose in poses:
                    key = (
                        pose.name if device_at is None else cells[device_at],
                        "" if role_at is None else cells[role_at],
                    )
                    yield Row(line, time, self._devices.get(key) or self._admit(*key), cells, pose)
            except LivetrackError:
                with blaming(table, line):
                    raise

    def pose(self, row: Row) -> list[float]:
        """Return a row's position and rotation, as seven numbers."""
        cells = self._pose_cells[row.columns.name](row.cells)
        try:
            numbers = self.table.numbers(cells)
        except ValueError:
            with blaming(self.table, row.line):
                raise LivetrackError(
                    f"A pose must be numbers such as 1.25, not {' '.join(cells)[:200]}. Mend it."
                ) from None
        return [*numbers[3::4], *from_matrix(np.reshape(numbers, (3, 4)))] if row.columns.matrix else numbers

    def status(self, row: Row) -> int:
        at = self.table.columns.named.get("valid") if row.columns.valid is None else row.columns.valid
        cell = "" if at is None or at >= len(row.cells) else row.cells[at]
        if (status := _STATUSES.get(cell)) is None:
            whole, _, fraction = cell.strip(" \t\xa0'").lower().replace(",", ".").partition(".")
            if (status := _STATUSES.get(whole)) is None or fraction.strip("0"):
                with blaming(self.table, row.line):
                    raise LivetrackError(f"valid is {cell[:40]!r}. Make it 1 or 0.")
        return status

    def _time(self, cell: str) -> float:
        try:
            if math.isfinite(time := self.table.time(cell)):
                return time
        except (ValueError, OverflowError):
            pass
        raise LivetrackError(f"The time is {cell[:40]!r}. Give a number of seconds, or remove the line.")

    def _admit(self, serial_text: str, role_text: str) -> Device:
        """Return the device that these cells name, and remember it by their spelling."""
        serial = self._serial(serial_text, role_text.strip())
        role = self._role(serial, role_text.strip())
        known = (device for device in self._devices.values() if (device.serial, device.role) == (serial, role))
        device = next(known, None) or Device(serial, role)
        self._devices[serial_text, role_text] = device
        serials = {each.serial for each in self._devices.values()}
        if len(serials) > MOST_DEVICES or len(self._devices) > _MOST_SPELLINGS:
            raise LivetrackError(f"There are more than {MOST_DEVICES} devices. Check that the device column is right.")
        return device

    def _serial(self, text: str, role_text: str) -> str:
        """Return a device's serial number: from its own column, or else its role, or the prefix of its columns."""
        named = self.table.columns.named
        serial = re.sub(r"[\0-\x1f]", "", text).strip()[:_LONGEST_SERIAL]
        if "device" not in named:
            if "role" in named:
                serial = role_text
            elif len(self._pose_cells) == 1 and not role_named(serial):
                serial = "tracker"
        if not serial:
            raise LivetrackError("The device is empty. Give each device a serial number or a name.")
        return serial

    def _role(self, serial: str, text: str) -> str:
        if "role" not in self.table.columns.named:
            return role_named(serial)
        return "" if text.lower() in _NO_ROLE else parse_role(text)


def _pose_cells(pose: PoseColumns, order: str | None) -> tuple[int, ...]:
    """Return the columns of a matrix, or of x, y, z, qx, qy, qz and qw. `order` is that of --input-quaternions."""
    if pose.matrix:
        return pose.matrix
    if order:
        columns = pose.rotation if pose.is_numbered else sorted(pose.rotation)
        return (*pose.position, *(columns[order.index(axis)] for axis in "xyzw"))
    if pose.is_numbered:
        raise LivetrackError("Its quaternions are only numbered. Say their order: --input-quaternions wxyz, or xyzw.")
    return (*pose.position, *pose.rotation)
