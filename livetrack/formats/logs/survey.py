"""A first pass over a log: its order, its units, and what the user should hear about them."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np

from livetrack.arrays import Floats
from livetrack.errors import LivetrackError, explain_file_errors
from livetrack.formats.logs import plausibility
from livetrack.formats.logs.options import TIME_UNITS_S, UNITS_M, LogOptions
from livetrack.formats.logs.samples import Row, Samples, blaming
from livetrack.formats.logs.table import Table, open_table
from livetrack.geometry.axes import ENGINE_AXES
from livetrack.progress import Say, ignore_progress
from livetrack.tracking.frame import Device, Status

Order = Literal["by time", "by device", "newest first"]
RowsByDevice = dict[Device, list[Row]]

_ROWS_TO_JUDGE_BY = 300  # of each device
_ROWS_TOGETHER = 20  # a device that starts later than this is not held against the others
_ROLE_CHANGES_OF_A_SHARED_NAME = 20  # so many, among as many rows of each role, mean that two devices have one name
_ROUNDED_SHARE = 0.3  # times were rounded if more of their steps than this are zero
_STEPS_TO_TELL_ROUNDING = 10
_IDENTIFYING_BYTES = 1 << 16


class NoRate(LivetrackError):
    """A log has no times, and nobody has said how fast it is."""


@dataclass(frozen=True)
class Survey:
    table: Table
    options: LogOptions  # those that apply
    order: Order
    step_s: float  # of a unit of its time, or from row to row
    pose_order: tuple[int, ...]  # with the factors, these make a pose ours
    pose_factors: tuple[float, ...]
    warnings: list[str]


@dataclass(frozen=True)
class _Scan:
    """What one pass over all of a log's rows found."""

    samples: Samples
    first_rows: RowsByDevice
    order: Order

    @property
    def steps(self) -> Floats:
        """The steps between each device's first times, in the log's unit."""
        return np.concatenate([[], *(abs(np.diff([row.time for row in own])) for own in self.first_rows.values())])


def _check_names_are_own(table: Table, rows: RowsByDevice) -> None:
    """Refuse a log in which devices share a name. A device may change its role, but not from row to row."""
    roles_by_line: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for device, own in rows.items():
        roles_by_line[device.serial] += [(row.line, device.role) for row in own[:_ROLE_CHANGES_OF_A_SHARED_NAME]]
    for serial, roles in roles_by_line.items():
        changes = sum(role != next_role for (_, role), (_, next_role) in pairwise(sorted(roles)))
        if changes >= _ROLE_CHANGES_OF_A_SHARED_NAME:
            with blaming(table):
                raise LivetrackError(
                    f"{serial} has several roles at once. Give each device a name of its own, or remove that column."
                )


def _scan(samples: Samples) -> _Scan:
    """Read the whole log for the order of its rows, and keep each device's first ones."""
    rows: RowsByDevice = defaultdict(list)
    latest: dict[str, float] = {}
    step_back: tuple[int, float, float] | None = None  # the first of a device's own clock: its line, from, and to
    steps_forward = False
    is_sorted = True
    device_changes = 0
    before: Row | None = None
    for row in samples.rows(ignore_progress):
        own = rows[row.device]
        if len(own) < _ROWS_TO_JUDGE_BY:
            own.append(row)
        last = latest.get(row.device.serial, row.time)
        latest[row.device.serial] = row.time
        if row.time > last:
            steps_forward = True
        elif row.time < last and not step_back:
            step_back = row.line, last, row.time
        if before:
            if row.time < before.time:
                is_sorted = False
            if row.device is not before.device:
                device_changes += 1
        before = row
    if step_back and steps_forward:
        line, later, earlier = step_back
        with blaming(samples.table, line):
            raise LivetrackError(
                f"The time goes back from {later:g} to {earlier:g}. Sort the rows by time, or split the file there."
            )
    _check_names_are_own(samples.table, rows)
    if step_back:
        return _Scan(samples, rows, "newest first")
    is_grouped = samples.time_column is None and 0 < device_changes < len(latest)
    return _Scan(samples, rows, "by time" if is_sorted and not is_grouped else "by device")


def _are_rounded(steps: Floats) -> bool:
    return len(steps) > _STEPS_TO_TELL_ROUNDING and bool(np.mean(steps == 0.0) > _ROUNDED_SHARE)


def _scan_despite_rate(table: Table, options: LogOptions, say: Say) -> _Scan | None:
    """Return the scan of a log by its own times, if --input-rate was given and yet those are sound.

    The flag may be meant for another file of the command, so it replaces only times that are of no use.
    """
    if not (options.rate and "time" in table.columns.named):
        return None
    try:
        scan = _scan(Samples(table, replace(options, rate=None)))
    except LivetrackError:
        return None
    steps = scan.steps * TIME_UNITS_S[table.columns.time_unit or "s"]
    do_advance = steps.any() and not _are_rounded(steps)
    if do_advance and plausibility.is_in_seconds(float(np.median(steps))):
        say("it has times of its own, so --input-rate does not apply to it")
        return scan
    if scan.order == "newest first" and "frame" not in table.columns.named:
        raise LivetrackError(
            "Its newest rows come first, and --input-rate goes by their order. Sort them, oldest first."
        )
    if do_advance and np.median(steps) != 1.0:  # so they are no count of frames
        say("--input-rate replaces its times. To keep them, give --input-time-unit instead")
    return None


def _step_s(table: Table, steps: Floats, options: LogOptions, say: Say) -> float:
    """Return the seconds in one unit of a log's time, or from one frame to the next where it goes by a rate."""
    if options.rate or "time" not in table.columns.named:
        rate_hz = options.rate or table.stated_rate_hz
        if not rate_hz:
            raise NoRate("It has no time column. Give its frames a second with --input-rate, such as --input-rate 90.")
        return 1.0 / rate_hz
    if _are_rounded(steps):
        say(
            "many rows repeat a time, and only the last counts. If the times were rounded, give --input-rate; "
            "if devices share a name, give each its own"
        )
    unit = options.time_unit or table.columns.time_unit
    if not unit and steps.any():
        unit = plausibility.time_unit(float(np.median(steps[steps > 0])), say)
    return TIME_UNITS_S[unit or "s"]


def _first_good_poses(scan: _Scan) -> dict[Device, Floats]:
    """Return each device's first poses (n, 7) that are valid, finite and off the origin, as the log has them."""
    poses = {}
    for device, rows in scan.first_rows.items():
        valid = [scan.samples.pose(row) for row in rows if scan.samples.status(row) == Status.OK]
        good = [pose for pose in valid if math.isfinite(sum(pose)) and any(pose[:3])]
        if good:
            poses[device] = np.array(good)
    return poses


def _metres_per_unit(table: Table, poses: plausibility.Poses, options: LogOptions, say: Say) -> float:
    unit = options.unit or table.columns.unit
    if not unit:
        unit = "cm" if options.axes == "unreal" else plausibility.length_unit(poses, say)
    return UNITS_M[unit]


def _doubts(scan: _Scan, poses: plausibility.Poses, has_axes: bool) -> Iterator[str]:
    """Yield what seems wrong with a log, given its first good poses in metres and in our axes."""
    rows = scan.first_rows
    begun_by = min((own[min(len(own) - 1, _ROWS_TOGETHER)].time for own in rows.values()), default=0.0)
    # A log without times has NaN for each, and then no device is late.
    together = {device: own for device, own in poses.items() if not rows[device][0].time > begun_by}
    if doubt := plausibility.doubt(together, has_axes):
        yield doubt
    if rows and not poses:
        yield "none of its first samples is a valid pose. Check its columns"
    if scan.samples.cut_line:
        yield f"its last line, {scan.samples.cut_line}, is cut short and was left out"


@lru_cache(maxsize=8)
def _survey(path: Path, options: LogOptions, _identity: object) -> Survey:
    notes: list[str] = []
    try:
        table = open_table(path)
        scan = _scan_despite_rate(table, options, notes.append)
        if scan:
            options = replace(options, rate=None)
        samples = Samples(table, options)
    except LivetrackError as error:
        if error.__cause__:  # the file could not be opened, and the message names it
            raise error from None
        raise LivetrackError(f"Cannot read {path}. {error}") from None
    scan = scan or _scan(samples)
    notes += [f"{name} lacks a column of its pose, and was left out" for name in table.columns.incomplete]
    pose_order, signs = ENGINE_AXES[options.axes or "openvr"]
    poses = {device: own[:, pose_order] * signs for device, own in _first_good_poses(scan).items()}
    try:
        step_s = _step_s(table, scan.steps, options, notes.append)
        metres_per_unit = _metres_per_unit(table, poses, options, notes.append)
    except LivetrackError as error:
        raise type(error)(f"Cannot read {path}. {error}") from None
    scales = np.repeat([metres_per_unit, 1.0], (3, 4))
    notes += _doubts(scan, {device: own * scales for device, own in poses.items()}, has_axes=bool(options.axes))
    return Survey(
        table=table,
        options=options,
        order=scan.order,
        step_s=step_s,
        pose_order=pose_order,
        pose_factors=tuple((signs * scales).tolist()),
        warnings=[f"{path}: {note}." for note in notes],
    )


def survey(path: Path, options: LogOptions) -> Survey:
    """Return a log's survey, which is kept while the file stays the same: most commands read it more than once."""
    with explain_file_errors(path, "read"), path.open("rb") as file:
        status = path.stat()
        identity = path.absolute(), status.st_size, status.st_mtime_ns, hash(file.read(_IDENTIFYING_BYTES))
    with np.errstate(all="ignore"):
        return _survey(path, options, identity)
