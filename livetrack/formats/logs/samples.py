"""The one reader of logs: it applies a mapping to a table's rows, and guesses nothing."""

import math
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import cycle
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from livetrack.formats.cells import marked_text
from livetrack.formats.logs.mapping import Column, LogMapping, PoseColumns
from livetrack.formats.logs.names import words_and_unit
from livetrack.formats.logs.options import ANGLE_UNITS_RAD, TIME_UNITS_S, TRIAD
from livetrack.formats.logs.refusals import NeedsMapping, Refusal
from livetrack.formats.logs.table import Table
from livetrack.geometry.quaternions import from_matrix, from_rotation_vector, multiply
from livetrack.limits import MOST_DEVICES
from livetrack.progress import Progress
from livetrack.tracking.frame import Device, Status
from livetrack.tracking.roles import role_named

_YES = ("1", "true", "yes", "y", "t", "x", "ok", "valid", "wahr", "vrai", "")
_NO = ("0", "false", "no", "n", "f", "falsch", "faux")
_STATUSES = dict.fromkeys(_YES, int(Status.OK)) | dict.fromkeys(_NO, int(Status.LOST))
_LONGEST_SERIAL = 200  # it must fit in a datagram
_MOST_SPELLINGS = 4 * MOST_DEVICES  # of a serial number together with a role
_DAY_S = 86_400.0
_NO_ROLE = ("", "-", "none", "unknown", "n/a", "na", "null", "invalid", "unassigned")


class Group(NamedTuple):
    """Where one pose is in a row, counted from 0."""

    number: int  # of the [[poses]], from 0
    names: list[str]
    device: int | None
    role: int | None
    time: int | None
    valid: int | None
    x: int
    pose_cells: Callable[[list[str]], tuple[str, ...]]
    as_pose: Callable[[list[float]], list[float]] | None  # for numbers that are not a position and a quaternion


class Row(NamedTuple):
    """One device's part of a line. Its pose is parsed only when it is wanted."""

    line: int
    time: float  # in the log's unit; or the frame's number; or the sum of this device's steps since its first
    step: float  # since the frame before, if the log has steps in place of times; else 1
    device: Device
    cells: list[str]
    group: Group


class Samples:
    """A log's rows as samples, still in the log's own units and axes."""

    def __init__(self, table: Table, mapping: LogMapping) -> None:
        self.table = table
        self.mapping = mapping
        self.cut_line = 0  # the number of a last line that was cut short
        self.angle_unit_rad = ANGLE_UNITS_RAD[mapping.angle_unit or "deg"]  # it can wait until the rows are seen
        self.role_words: set[str] = set()  # the names of devices and the cells of roles that it has met
        self.unknown_roles: dict[tuple[str, str], int] = {}  # the first line, by serial and word that is no role
        self._devices: dict[tuple[str, str, bool], Device] = {}
        self._groups = [self._group(pose, number) for number, pose in enumerate(mapping.poses)]
        optional = [pose.valid for pose in mapping.poses]
        self._width = 1 + max(table.index(column) for column in mapping.columns if column not in optional)
        self._fraction = self._index(mapping.fraction)
        fraction_unit = words_and_unit(table.name(mapping.fraction))[1] if mapping.fraction else ""
        self._fraction_s = TIME_UNITS_S.get(fraction_unit, TIME_UNITS_S["ns"])
        self._only = [(table.index(column), text) for column, text in mapping.only.items()]

    def rows(self, progress: Progress) -> Iterator[Row]:
        """Yield each device's part of each line, but for a last line that is cut short, as by a crash."""
        table = self.table
        is_step = self.mapping.time_is_step
        is_counted = self.mapping.is_counted
        is_sparse = self.mapping.sparse
        is_wide = len(self._groups) > 1
        widest = len(table.names) or sys.maxsize
        turns = [(group, cycle(group.names)) for group in self._groups]
        elapsed: dict[str, float] = {}
        time_text = None  # the rows of a frame share theirs, so it is parsed once
        written = math.nan
        for line, cells in table.rows(self._width, progress):
            try:
                if self._only and not self._is_wanted(cells):
                    continue
                is_plain = self._width <= len(cells) <= widest and not self.cut_line
                if not (is_plain or self._is_whole(line, cells, widest)):
                    continue
                for group, names in turns:
                    name = next(names) if group.device is None else cells[group.device]
                    if is_wide and (is_sparse or not name.strip()) and not cells[group.x].strip():
                        continue
                    key = name, "" if group.role is None else cells[group.role], group.role is not None
                    device = self._devices.get(key) or self._admit(*key, line)
                    if group.time is not None and cells[group.time] != time_text:
                        time_text = cells[group.time]
                        written = self._time(time_text, written)
                    time = written if self._fraction is None else written + self._fraction_in(cells[self._fraction])
                    step = written if is_step else 1.0
                    if is_counted:
                        time = elapsed[device.serial] = elapsed.get(device.serial, -step) + step
                    yield Row(line, time, step, device, cells, group)
            except Refusal as refusal:
                refusal.line = refusal.line or line
                raise

    def numbers(self, row: Row) -> list[float]:
        """Return the numbers of a row's position and then of its rotation, as they are written."""
        cells = row.group.pose_cells(row.cells)
        try:
            return self.table.numbers(cells)
        except ValueError:
            cause = f"A pose must be numbers such as 1.25, not {' '.join(cells)[:200]}. Mend it."
            raise Refusal(cause, row.line) from None

    def pose(self, row: Row) -> list[float]:
        """Return a row's position and quaternion, as seven numbers. The row may be another mapping's of the columns."""
        numbers = self.numbers(row)
        as_pose = self._groups[row.group.number].as_pose
        pose = as_pose(numbers) if as_pose else numbers
        return [*pose[:6], -pose[6]] if self.mapping.inverse else pose

    def status(self, row: Row) -> int:
        at = row.group.valid
        cell = "" if at is None or at >= len(row.cells) else row.cells[at]
        if self.mapping.valid_values and at is not None:
            return int(Status.OK if cell.strip() in self.mapping.valid_values else Status.LOST)
        if (status := _STATUSES.get(cell)) is None:
            whole, _, fraction = cell.strip(" \t\xa0'").lower().replace(",", ".").partition(".")
            if (status := _STATUSES.get(whole)) is None or fraction.strip("0"):
                cause = f"valid is {cell[:40]!r}. Make it 1 or 0, or put what means 1 in a mapping's valid_values."
                raise NeedsMapping(cause, row.line)
        return status

    def _index(self, column: Column | None) -> int | None:
        return None if column is None else self.table.index(column)

    def _group(self, pose: PoseColumns, number: int) -> Group:
        index = self.table.index
        rotation = [index(column) for column in pose.rotation]
        if len(rotation) == 12:
            del rotation[3::4]
        if pose.quaternion and (order := self.mapping.quaternions):
            rotation = [rotation[order.index(axis)] for axis in "xyzw"]
        as_pose = None if pose.quaternion else _matrix_pose if pose.matrix else _vector_pose
        device = self._index(pose.role if pose.device is None and not pose.name else pose.device)
        return Group(
            number=number,
            names=pose.name or ["tracker" if len(self.mapping.poses) == 1 else f"tracker_{number + 1}"],
            device=device,
            role=self._index(pose.role),
            time=self._index(pose.time or self.mapping.time or self.mapping.frame),
            valid=self._index(pose.valid),
            x=index(pose.place[0]),
            pose_cells=itemgetter(*map(index, pose.place), *rotation),
            as_pose=self._euler_reader(bool(pose.angles)) if pose.euler else as_pose,
        )

    def _is_wanted(self, cells: list[str]) -> bool:
        return not cells or all(at < len(cells) and cells[at].strip() == text for at, text in self._only)

    def _is_whole(self, line: int, cells: list[str], widest: int) -> bool:
        """Return whether a line has its columns. One that has too few is noted, and must be the last."""
        if self.cut_line and line > self.cut_line:
            raise Refusal(f"It has fewer than {self._width} columns. Complete or remove it.", self.cut_line)
        if any(map(str.strip, cells[widest:])):
            raise Refusal(
                f"It has more columns than the header. Put quotes around a cell with a {self.table.separator!r}. If "
                "numbers have decimal commas, log them with points, or with semicolons between cells."
            )
        if len(cells) < self._width:
            self.cut_line = line
        return len(cells) >= self._width

    def _time(self, cell: str, before: float = math.nan) -> float:
        """Return the time in a cell. A time of day is on the day that brings it nearest to the time `before`."""
        time = math.nan
        with suppress(ValueError, OverflowError, re.error):
            time = self.table.time(cell, self.mapping.time_format)
        if math.isfinite(time):
            is_time_of_day = time < _DAY_S and (cell.count(":") > 1 or self.mapping.time_format)
            days = round((before - time) / _DAY_S) if is_time_of_day and not math.isnan(before) else 0
            return time + _DAY_S * days
        if ":" in cell or self.mapping.time_format:
            remedy = 'Give a mapping a time_format that matches it, such as "%d/%m/%Y %H:%M:%S.%f".'
            raise NeedsMapping(f"The time is {cell[:40]!r}. {remedy}")
        raise Refusal(f"The time is {cell[:40]!r}. Give a number of seconds, or remove the line.")

    def _fraction_in(self, cell: str) -> float:
        if (fraction_s := self._fraction_s * self._time(cell)) > 1.0:
            raise NeedsMapping(
                f"Column {self.mapping.fraction!r} is over a second, so it is no fraction to add to "
                f"{self.mapping.time!r}. If it is the whole time, make it the time in a mapping.",
                time=self.mapping.fraction,
                fraction=None,
            )
        return fraction_s

    def _admit(self, serial_text: str, role_text: str, has_role: bool, line: int) -> Device:
        """Return the device that these cells name, and remember it by their spelling."""
        serial = (marked_text(serial_text) or re.sub(r"[\0-\t\v-\x1f]", "", serial_text).strip())[:_LONGEST_SERIAL]
        if not serial:
            raise Refusal("The device is empty. Give each device a serial number or a name.")
        self.role_words |= {serial, role_text.strip()}
        roles = self.mapping.roles
        word = role_text.strip() if has_role else serial
        role = roles.get(serial, roles.get(word, role_named(word)))
        if has_role and not (role or roles.keys() & {serial, word} or word.lower() in _NO_ROLE):
            self.unknown_roles.setdefault((serial, word), line)
        known = (device for device in self._devices.values() if (device.serial, device.role) == (serial, role))
        device = next(known, None) or Device(serial, role)
        self._devices[serial_text, role_text, has_role] = device
        serials = {each.serial for each in self._devices.values()}
        if len(serials) > MOST_DEVICES or len(self._devices) > _MOST_SPELLINGS:
            raise NeedsMapping(
                f"There are more than {MOST_DEVICES} devices. If the wrong column was taken for the device, name the "
                "right one in a mapping."
            )
        return device

    def _euler_reader(self, are_by_axis: bool) -> Callable[[list[float]], list[float]]:
        """Return what makes a pose of a position and three angles, about x, y and z or else in order of turning."""
        order = self.mapping.euler_order or "xyz"  # a log that leaves it open is refused, once all else is known of it
        turns = re.findall("(-?)([xyz])", "zyx" if order == TRIAD else order)
        axes = [[(-1.0 if minus else 1.0) * (axis == each) for each in "xyz"] for minus, axis in turns]
        places = [3 + ("xyz".index(axis) if are_by_axis else at) for at, (_, axis) in enumerate(turns)]

        def as_pose(numbers: list[float]) -> list[float]:
            angles = [self.angle_unit_rad * numbers[at] for at in places]
            if order == TRIAD and math.isfinite(sum(angles)):
                # Its second angle is atan2(m20, m00), where m20 = -sin(pitch) and m00 = cos(yaw) cos(pitch).
                angles[1] = -math.atan(math.tan(angles[1]) * math.cos(angles[0]))
            rotation = (0.0, 0.0, 0.0, 1.0)
            for angle, (x, y, z) in zip(angles, axes, strict=True):
                rotation = multiply(rotation, from_rotation_vector((angle * x, angle * y, angle * z)))
            return [*numbers[:3], *rotation]

        return as_pose


def _vector_pose(numbers: list[float]) -> list[float]:
    """Return the pose of a position and then a rotation vector. A position alone is not turned."""
    x, y, z = numbers[3:] or (0.0, 0.0, 0.0)
    return [*numbers[:3], *from_rotation_vector((x, y, z))]


def _matrix_pose(numbers: list[float]) -> list[float]:
    """Return the pose of a position and then a 3x3 matrix."""
    return [*numbers[:3], *from_matrix(np.reshape(numbers[3:], (3, 3)))]
