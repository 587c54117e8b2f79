"""Completing a log's mapping with guesses, and checking the result: what the user should hear about a log."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from livetrack.arrays import Floats
from livetrack.errors import LivetrackError, explain_file_errors
from livetrack.formats.logs import clock, columns, plausibility
from livetrack.formats.logs.likeness import doubt_of_axes
from livetrack.formats.logs.mapping import LogMapping, stated_mapping
from livetrack.formats.logs.mixing import Mixture, check_names_are_own, mixture_in
from livetrack.formats.logs.names import are_only_numbered
from livetrack.formats.logs.options import ANGLE_UNITS_RAD, TIME_UNITS_S, UNITS_M, LogOptions, Undecided
from livetrack.formats.logs.samples import Samples, euler_order
from livetrack.formats.logs.scan import Order, Scan, scan_of
from livetrack.formats.logs.table import Table, blaming, open_table
from livetrack.formats.logs.wording import how_to_map, summary
from livetrack.geometry.axes import pose_conversion

_IDENTIFYING_BYTES = 1 << 16
_STAND_IN_RATE_HZ = 100.0  # any rate will do to count the frames of a log that has no times
_LARGEST_RADIANS = 2.0 * np.pi + 0.01


@dataclass(frozen=True)
class Survey:
    table: Table
    mapping: LogMapping  # with nothing left open
    order: Order
    step_s: float  # of a unit of its time, or from row to row
    pose_order: tuple[int, ...]  # with the factors, these make a pose ours
    pose_factors: tuple[float, ...]
    summary: str  # of how it is read; nothing for livetrack's own CSV
    warnings: list[str]


def _size(unit: str | float | None, sizes: dict[str, float]) -> float:
    return sizes[unit] if isinstance(unit, str) else unit or 1.0


class Surveyor:
    """Fills in a mapping step by step. If it must refuse the log, `mapping` is as far as it got."""

    def __init__(self, path: Path, options: LogOptions) -> None:
        self.stated = stated_mapping(options)
        self.mapping = self.stated
        self.notes: list[str] = []
        self._options = options
        named = {column for column in self.stated.columns if isinstance(column, str) and not column.isdecimal()}

        def is_header(cells: list[str]) -> bool:
            return bool(self.stated.poses and named and named <= set(map(str.strip, cells))) or columns.names_a_pose(
                cells
            )

        with blaming(path):
            self.table = open_table(path, self.stated, is_header)

    def survey(self) -> Survey:
        with np.errstate(all="ignore"), blaming(self.table.path), self._offering_a_mapping():
            self._find_columns()
            scan = self._scan_with_devices_apart()
            if self._has_angles and not self.mapping.angle_unit:
                self._find_angle_unit(scan)
                scan = self._scan()  # whose rows read their angles in that unit
            times, tracks = plausibility.at_same_moments(scan.good_looks)
            self._find_length_unit(tracks)
            self._find_time_unit(scan)
            self._require_order_of_rotations()
            step_s = 1.0 / self.mapping.rate if self.mapping.rate else _size(self.mapping.time_unit, TIME_UNITS_S)
            scales = np.repeat([_size(self.mapping.unit, UNITS_M), 1.0], (3, 4))
            self._check(scan, times * step_s, {device: track * scales for device, track in tracks.items()})
        pose_order, signs = pose_conversion(self.mapping.axes or "openvr")
        return Survey(
            table=self.table,
            mapping=self.mapping,
            order=scan.order,
            step_s=step_s,
            pose_order=pose_order,
            pose_factors=tuple((signs * scales).tolist()),
            summary=summary(self.table, self.stated, self.mapping, list(scan.first_rows)),
            warnings=[f"{self.table.path}: {note}." for note in self.notes],
        )

    @property
    def _has_angles(self) -> bool:
        return any(pose.euler for pose in self.mapping.poses)

    @contextmanager
    def _offering_a_mapping(self) -> Iterator[None]:
        """Say how to get a mapping, after a refusal that only a mapping can answer."""
        try:
            yield
        except LivetrackError as error:
            if not self._options.columns and (not self.mapping.poses or "a mapping" in str(error)):
                error.args = (f"{error} {how_to_map(self.table.path)}",)
            raise

    def _find_columns(self) -> None:
        if not self.mapping.poses:
            self.mapping = self.mapping.but(poses=columns.guess_poses(self.table, self.notes.append))
            self.mapping = self.mapping.but(sparse=self.mapping.sparse or columns.is_sparse(self.table, self.mapping))
        for column in self.mapping.columns:
            self.table.index(column)
        if not (self.mapping.is_timed or self.mapping.rate):
            self.mapping = clock.guess_time(self.table, self.mapping)
        if self.mapping.rate or not clock.time_columns(self.mapping):
            rate_hz = self.mapping.rate or self._options.rate or self.table.stated_rate_hz
            self.mapping = clock.by_rate(self.table, self.mapping, rate_hz)

    def _scan(self) -> Scan:
        """Scan the log by its own times, unless --input-rate is given and they are of no use.

        The flag may be meant for another file of the command, so it does not replace times that are sound.
        """
        if not self._options.rate or self.mapping.rate:
            return scan_of(Samples(self.table, self.mapping))
        untimed = clock.by_rate(self.table, self.mapping, self._options.rate)
        own = None
        with suppress(LivetrackError):
            own = scan_of(Samples(self.table, self.mapping))
        if own and not own.step_back and not own.steps_disagree:
            steps = own.steps * _size(self._stated_time_unit(), TIME_UNITS_S)
            do_advance = steps.any() and not clock.are_rounded(steps)
            if do_advance and clock.is_in_seconds(float(np.median(steps))):
                self._note("it has times of its own, so --input-rate does not apply to it")
                return own
            if own.order == "newest first" and not untimed.is_timed:
                raise LivetrackError(
                    "Its newest rows come first, and --input-rate goes by their order. Sort them, oldest first."
                )
            if do_advance and np.median(steps) != 1.0:  # so they are no count of frames
                self._note("--input-rate replaces its times. To keep them, give --input-time-unit instead")
        self.mapping = untimed
        return scan_of(Samples(self.table, untimed))

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def _scan_with_devices_apart(self) -> Scan:
        """Scan the log, and again with another device column if the rows show that one is needed."""
        before = self.mapping
        scan = self._scan()
        check_names_are_own(scan)
        mixture = mixture_in(scan)
        may_choose = not self.stated.poses and len(scan.first_rows) == len(before.poses) == 1
        if mixture and mixture.column is not None and mixture.may_be_devices and may_choose:
            column = self.table.column(mixture.column)
            self.mapping = before.but(poses=[before.poses[0].model_copy(update={"device": column, "name": []})])
            self._note(
                f"column {column!r} tells its rows apart, so it names the device. --input-columns says otherwise"
            )
            scan = self._scan()
            mixture = mixture_in(scan)
        if mixture:
            self._tell_of(mixture, is_fatal=bool(scan.step_back))
        if scan.step_back:
            later, earlier = scan.step_back
            with blaming(self.table.path, earlier.line):
                raise LivetrackError(
                    f"The time goes back from {later.time:.15g} to {earlier.time:.15g}. Sort the rows by time, or "
                    "split the file there. If those are two devices, name their column in a mapping."
                )
        return scan

    def _tell_of(self, mixture: Mixture, is_fatal: bool) -> None:
        has_devices = any(pose.device is not None or pose.role is not None for pose in self.mapping.poses)
        if mixture.column is not None:
            column = self.table.column(mixture.column)
            value = self.table.first_cells(mixture.column)[0].strip()
            only = f'only = {{"{column}" = "{value}"}}'
            remedy = f"Column {column!r} tells them apart: in a mapping, make it the device, or give {only}"
        elif has_devices:
            remedy = "If devices share that name, give each its own"
        else:
            remedy = (
                'No one column names the device: list them in their order in a mapping, as name = ["head", "waist"]'
            )
        is_surely_wrong = mixture.is_in_turn and (mixture.column is not None or not has_devices)
        if is_fatal or (is_surely_wrong and not self.stated.poses):
            raise LivetrackError(f"T{mixture.sign[1:]}. {remedy}.")
        self._note(f"{mixture.sign}. {remedy}")

    def _find_angle_unit(self, scan: Scan) -> None:
        angle_columns = [column for pose in self.mapping.poses for column in pose.euler]
        unit = columns.unit_in_names(self.table, angle_columns, ANGLE_UNITS_RAD)
        if not unit:
            numbers = [scan.samples.numbers(row)[3:] for looks in scan.looks.values() for _, row in looks]
            unit = "deg" if any(abs(angle) > _LARGEST_RADIANS for angles in numbers for angle in angles) else "rad"
        self.mapping = self.mapping.but(angle_unit=unit)

    def _find_length_unit(self, tracks: plausibility.Tracks) -> None:
        places = [column for pose in self.mapping.poses for column in pose.place]
        unit = self.mapping.unit or columns.unit_in_names(self.table, places, UNITS_M)
        if not unit:
            unit = "cm" if self.mapping.axes == "unreal" else plausibility.length_unit(tracks, self.notes.append)
        self.mapping = self.mapping.but(unit=unit)

    def _stated_time_unit(self) -> str | float | None:
        """Return the unit of time that the user or the header gives, or seconds for dates and clock readings."""
        time_columns = clock.time_columns(self.mapping)
        is_text = any(":" in cell for cell in self.table.first_cells(self.table.index(time_columns[0]))[:1])
        if is_text or self.mapping.time_format or self.mapping.nanoseconds:
            return self.mapping.time_unit or "s"
        return self.mapping.time_unit or columns.unit_in_names(self.table, time_columns, TIME_UNITS_S)

    def _find_time_unit(self, scan: Scan) -> None:
        if self.mapping.rate:
            return
        if not clock.time_columns(self.mapping):
            raise Undecided(
                "No column is named like a time. Give its frames a second with --input-rate, such as --input-rate 90, "
                "or name its time column in a mapping.",
                rate=_STAND_IN_RATE_HZ,
                time_unit=None,
            )
        steps = scan.steps
        step = float(np.median(steps[steps > 0])) if steps.any() else 0.0
        unit = self._stated_time_unit()
        if clock.are_rounded(steps):
            if not self._options.time_unit and (not step or step * _size(unit, TIME_UNITS_S) == 1.0):
                raise self._rounded_to_seconds(scan)
            self._note(
                "many rows repeat a time, and only the last counts. If the times were rounded, give --input-rate; "
                "if devices share a name, give each its own"
            )
        if not unit and step:
            first = next(iter(scan.first_rows.values()))[0].time
            unit = clock.guess_time_unit(first, step, self.notes.append)
        self.mapping = self.mapping.but(time_unit=unit or "s")

    def _rounded_to_seconds(self, scan: Scan) -> Undecided:
        rows = max(scan.first_rows.values(), key=len)
        counts = np.unique([row.time for row in rows], return_counts=True)[1]
        count = int(np.median(counts[1:-1]) if len(counts) > 2 else counts.max())  # the first and last may be parts
        return Undecided(
            f"Its times are rounded to whole seconds, with {count} rows of a device in each. Give its frames a second "
            f"instead, such as --input-rate {count}.",
            rate=_STAND_IN_RATE_HZ,
        )

    def _require_order_of_rotations(self) -> None:
        for pose in self.mapping.poses:
            names = [self.table.name(column) or str(column) for column in pose.quaternion or pose.euler]
            if pose.quaternion and not self.mapping.quaternions and are_only_numbered(names):
                raise Undecided(
                    "Its quaternions are only numbered. Say their order: --input-quaternions wxyz, or xyzw.",
                    quaternions="xyzw",
                )
            if pose.euler and not euler_order(self.mapping):
                raise Undecided(
                    f"Its rotations are Euler angles ({', '.join(names)}), whose order a log does not show. If an "
                    "engine wrote it, give --input-axes unity, unreal, blender or ros. Otherwise give the order of the "
                    "turns, such as --input-euler yxz, or --input-euler triad for triad_openvr's.",
                    euler="yxz",
                )

    def _check(self, scan: Scan, times_s: Floats, tracks: plausibility.Tracks) -> None:
        """Note what seems wrong with a log, given its tracks in metres but in its own axes."""
        doubts = list(plausibility.doubts_of_size(times_s, tracks))
        if not doubts:
            axes = self.mapping.axes or "openvr"
            doubts.append(doubt_of_axes(times_s, tracks, axes, self.mapping.floor or 0.0, self._other_order()))
        self.notes += filter(None, doubts)
        self.notes += scan.oddities()
        if not scan.first_rows and self.mapping.only:
            self._note("no row has the cells that the mapping's only asks for")
        if scan.samples.cut_line:
            self._note(f"its last line, {scan.samples.cut_line}, is cut short and was left out")

    def _other_order(self) -> str | None:
        """Return the order of quaternions that the log is not read in, if it has quaternions."""
        quaternion = list(map(self.table.index, self.mapping.poses[0].quaternion))
        if not quaternion:
            return None
        is_w_first = self.mapping.quaternions == "wxyz" if self.mapping.quaternions else quaternion[3] < quaternion[0]
        return "xyzw" if is_w_first else "wxyz"


@lru_cache(maxsize=8)
def _survey(path: Path, options: LogOptions, _identity: object) -> Survey:
    return Surveyor(path, options).survey()


def _identity(path: Path) -> object:
    with explain_file_errors(path, "read"), path.open("rb") as file:
        status = path.stat()
        return path.absolute(), status.st_size, status.st_mtime_ns, hash(file.read(_IDENTIFYING_BYTES))


def survey(path: Path, options: LogOptions) -> Survey:
    """Return a log's survey, which is kept while its files stay the same: most commands read it more than once."""
    return _survey(path, options, (_identity(path), options.columns and _identity(Path(options.columns))))
