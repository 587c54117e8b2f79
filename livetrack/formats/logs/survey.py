"""A first pass over a log: its order, its units, and what the user should hear about them."""

import math
from collections import defaultdict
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
from livetrack.progress import ignore_progress
from livetrack.tracking.frame import Device

_ROWS_TO_JUDGE_BY, _ROWS_TOGETHER = 300, 20  # of each device; one that starts later is not held against the others


class NoRate(LivetrackError):
    """A log has no times, and nobody has said how fast it is."""


@dataclass(frozen=True)
class Survey:
    table: Table
    options: LogOptions  # those that apply
    order: Literal["by time", "by device", "newest first"]
    step_s: float  # of a unit of its time, or from row to row
    pose_order: tuple[int, ...]  # with the factors, these make a pose ours
    pose_factors: tuple[float, ...]
    warnings: list[str]


def _check_names_are_own(table: Table, rows: dict[Device, list[Row]]) -> None:
    """A device may change its role, but not from row to row."""
    roles_by_line: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for device, own in rows.items():
        roles_by_line[device.serial] += [(row.line, device.role) for row in own[:_ROWS_TOGETHER]]
    for serial, roles in roles_by_line.items():
        if sum(one[1] != other[1] for one, other in pairwise(sorted(roles))) >= _ROWS_TOGETHER:
            with blaming(table):
                raise LivetrackError(
                    f"{serial} has several roles at once. Give each device a name of its own, or remove that column."
                )


def _first_rows(samples: Samples) -> tuple[dict[Device, list[Row]], Literal["by time", "by device", "newest first"]]:
    rows: dict[Device, list[Row]] = defaultdict(list)
    latest: dict[str, float] = {}
    back: tuple[int, float, float] | None = None  # the first time that one device's own clock does
    goes_on, is_sorted, changes, before = False, True, 0, None
    for row in samples.rows(ignore_progress):
        if len(own := rows[row.device]) < _ROWS_TO_JUDGE_BY:
            own.append(row)
        last, latest[row.device.serial] = latest.get(row.device.serial, row.time), row.time
        back, goes_on = back or ((row.line, last, row.time) if row.time < last else None), goes_on or row.time > last
        if before:
            is_sorted, changes = is_sorted and not row.time < before.time, changes + (row.device is not before.device)
        before = row
    if back and goes_on:
        with blaming(samples.table, back[0]):
            raise LivetrackError(
                f"The time goes back from {back[1]:g} to {back[2]:g}. Sort the rows by time, or split the file there."
            )
    _check_names_are_own(samples.table, rows)
    is_grouped = samples.time_column is None and 0 < changes < len(latest)
    return rows, "newest first" if back else "by time" if is_sorted and not is_grouped else "by device"


def _steps(rows: dict[Device, list[Row]]) -> Floats:
    return np.concatenate([[], *(abs(np.diff([row.time for row in own])) for own in rows.values())])


def _are_rounded(steps: Floats) -> bool:
    return len(steps) > 10 and bool(np.mean(steps == 0.0) > 0.3)


def _applying(table: Table, options: LogOptions) -> tuple[LogOptions, list[str]]:
    """--input-rate may be meant for another file of the command, so it does not replace times that are sound."""
    if not (options.rate and "time" in table.columns.named):
        return options, []
    timed = replace(options, rate=None)
    try:
        rows, order = _first_rows(Samples(table, timed))
    except LivetrackError:
        return options, []
    steps = _steps(rows) * TIME_UNITS_S[table.columns.time_unit or "s"]
    if steps.any() and not _are_rounded(steps) and plausibility.is_in_seconds(float(np.median(steps))):
        return timed, ["it has times of its own, so --input-rate does not apply to it"]
    if order == "newest first" and "frame" not in table.columns.named:
        raise LivetrackError(
            "Its newest rows come first, and --input-rate goes by their order. Sort them, oldest first."
        )
    is_a_count = not steps.any() or _are_rounded(steps) or np.median(steps) == 1.0
    return options, [] if is_a_count else [
        "--input-rate replaces its times. To keep them, give --input-time-unit instead"
    ]


def _step_s(samples: Samples, rows: dict[Device, list[Row]], options: LogOptions, say: plausibility.Say) -> float:
    table = samples.table
    if options.rate or "time" not in table.columns.named:
        if not (rate_hz := options.rate or table.stated_rate_hz):
            raise NoRate("It has no time column. Give its frames a second with --input-rate, such as --input-rate 90.")
        return 1.0 / rate_hz
    steps = _steps(rows)
    if _are_rounded(steps):
        say(
            "many rows repeat a time, and only the last counts. If the times were rounded, give --input-rate; "
            "if devices share a name, give each its own"
        )
    unit = options.time_unit or table.columns.time_unit
    return TIME_UNITS_S[
        unit or (plausibility.time_unit(float(np.median(steps[steps > 0])), say) if steps.any() else "s")
    ]


@lru_cache(maxsize=8)
def _survey(path: Path, options: LogOptions, _: object) -> Survey:
    try:
        table = open_table(path)
        options, notes = _applying(table, options)
        samples = Samples(table, options)
    except LivetrackError as error:
        raise error if error.__cause__ else LivetrackError(f"Cannot read {path}. {error}") from None
    rows, order = _first_rows(samples)
    notes += [f"{name} lacks a column of its pose, and was left out" for name in table.columns.incomplete]
    pose_order, signs = ENGINE_AXES[options.axes or "openvr"]
    poses = {}
    for device, own in rows.items():
        good = [pose for row in own if not samples.status(row) and math.isfinite(sum(pose := samples.pose(row)))]
        if good := [pose for pose in good if any(pose[:3])]:
            poses[device] = np.array(good)[:, pose_order] * signs
    try:
        step_s = _step_s(samples, rows, options, notes.append)
        unit = options.unit or table.columns.unit or ("cm" if options.axes == "unreal" else "")
        scales = np.repeat([UNITS_M[unit or plausibility.length_unit(poses, notes.append)], 1.0], (3, 4))
    except LivetrackError as error:
        raise type(error)(f"Cannot read {path}. {error}") from None
    begun_by = min((own[min(len(own) - 1, _ROWS_TOGETHER)].time for own in rows.values()), default=0.0)
    together = {device: own * scales for device, own in poses.items() if not rows[device][0].time > begun_by}
    notes += filter(None, [plausibility.doubt(together, has_axes=bool(options.axes))])
    notes += ["none of its first samples is a valid pose. Check its columns"] * bool(rows and not poses)
    notes += [f"its last line, {samples.cut_line}, is cut short and was left out"] * bool(samples.cut_line)
    return Survey(
        table,
        options,
        order,
        step_s,
        pose_order,
        tuple((signs * scales).tolist()),
        [f"{path}: {note}." for note in notes],
    )


def survey(path: Path, options: LogOptions) -> Survey:
    """Kept for as long as the file stays the same, since most commands read a recording more than once."""
    with explain_file_errors(path, "read"), path.open("rb") as file:
        status = path.stat()
        identity = path.absolute(), status.st_size, status.st_mtime_ns, hash(file.read(1 << 16))
    with np.errstate(all="ignore"):
        return _survey(path, options, identity)
