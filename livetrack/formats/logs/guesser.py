"""Completing a log's mapping with guesses."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from livetrack.formats.logs import clock, columns, units
from livetrack.formats.logs.mapping import PoseColumns, stated_mapping
from livetrack.formats.logs.options import ANGLE_UNITS_RAD, TIME_UNITS_S, LogOptions, size_of
from livetrack.formats.logs.plausibility import at_same_moments
from livetrack.formats.logs.refusals import Refusal, Untimed
from livetrack.formats.logs.samples import Samples
from livetrack.formats.logs.scan import FIRST_ROWS, Scan, scan_of
from livetrack.formats.logs.table import open_table


class Guesser:
    """Fills in a mapping step by step, and `notes` its doubts. After a refusal, `mapping` is as far as it got."""

    def __init__(self, path: Path, options: LogOptions) -> None:
        self.stated = stated_mapping(options)
        self.mapping = self.stated
        self.notes: list[str] = []
        self.left_out: list[PoseColumns] = []  # positions that are not read
        self.options = options
        self.table = open_table(path, self.stated, self._is_header)

    def find_columns(self) -> None:
        if not self.mapping.poses:
            poses, self.left_out = columns.guess_poses(self.table, bool(self.mapping.quaternions), self.notes.append)
            self.mapping = self.mapping.but(poses=poses)
        for column in self.mapping.columns:
            self.table.index(column)
        if not (self.mapping.is_timed or self.mapping.rate):
            self.mapping = clock.guess_time(self.table, self.mapping)
        if self.mapping.rate or not self.mapping.time_columns:
            rate_hz = self.mapping.rate or self.options.rate or self.table.stated_rate_hz
            self.mapping = clock.by_rate(self.table, self.mapping, rate_hz)

    def scan(self) -> Scan:
        """Scan the log by its own times, unless --input-rate is given and they are of no use.

        The flag may be meant for another file of the command, so it does not replace sound times of a usual name.
        """
        if self.options.rate and not self.mapping.rate:
            own = None
            with suppress(Refusal):
                own = scan_of(Samples(self.table, self.mapping))
            if own and self._keeps_times(own):
                return own
            self.mapping = clock.by_rate(self.table, self.mapping, self.options.rate)
            if own and own.order == "newest first" and not self.mapping.is_timed:
                raise Refusal("Its newest rows come first, but --input-rate goes by order. Sort them, oldest first.")
        return scan_of(Samples(self.table, self.mapping))

    def find_units(self, scan: Scan) -> None:
        say = self.notes.append
        if any(pose.euler for pose in self.mapping.poses):
            unit = self.mapping.angle_unit or units.angle_unit(self.mapping, scan, say)
            self.mapping = self.mapping.but(angle_unit=unit)
            scan.samples.angle_unit_rad = ANGLE_UNITS_RAD[unit]
        if not self.mapping.unit:
            _, tracks = at_same_moments(scan.good_looks)
            self.mapping = self.mapping.but(unit=units.length_unit(self.table, self.mapping, tracks, say))
        if not self.mapping.rate:
            self.mapping = self.mapping.but(time_unit=self._time_unit(scan))

    def _is_header(self, cells: list[str]) -> bool:
        named = {column for column in self.stated.columns if isinstance(column, str) and not column.isdecimal()}
        return bool(self.stated.poses and named and named <= set(map(str.strip, cells))) or columns.names_a_pose(cells)

    def _keeps_times(self, own: Scan) -> bool:
        """Return whether a log's times outrank --input-rate, and note that where it may surprise."""
        if not (self.stated.is_timed or clock.has_usual_name(self.table, self.mapping)):
            self.notes.append(f"--input-rate replaces column {self.mapping.time_columns[0]!r}, which may be its times")
            return False
        if own.step_back or own.steps_disagree or own.times_repeat or not own.steps.any():
            return False
        step = float(np.median(own.steps)) * size_of(units.stated_time_unit(self.table, self.mapping), TIME_UNITS_S)
        if units.is_in_seconds(step):
            self.notes.append("it has times of its own, so --input-rate does not apply to it")
        elif step != 1.0:  # so they are no count of frames
            self.notes.append("--input-rate replaces its times. To keep them, give --input-time-unit instead")
        return units.is_in_seconds(step)

    def _time_unit(self, scan: Scan) -> str | float:
        if not self.mapping.time_columns:
            raise Untimed(
                "No column is named like a time. Give its frames a second with --input-rate, such as --input-rate 90, "
                "or name its time column in a mapping."
            )
        step = float(np.median(scan.steps[scan.steps > 0])) if scan.steps.any() else 0.0
        unit = units.stated_time_unit(self.table, self.mapping)
        is_by_seconds = not step or step * size_of(unit, TIME_UNITS_S) == 1.0
        if scan.times_repeat and is_by_seconds and not self.options.time_unit:
            raise _rounded_to_seconds(scan)
        if unit or not step:
            return unit or "s"
        return units.time_unit(next(iter(scan.first_rows.values()))[0].time, step, self.notes.append)


def _rounded_to_seconds(scan: Scan) -> Untimed:
    rows = max(scan.first_rows.values(), key=len)
    counts = np.unique([row.time for row in rows], return_counts=True)[1]
    if len(counts) < (3 if len(rows) == FIRST_ROWS else 2):  # no whole second was seen, so any rate would be made up
        return Untimed(
            f"Its times hardly change in a device's first {len(rows)} rows, as when a spreadsheet has rounded them. "
            "Use the log as it was written, or give its frames a second with --input-rate."
        )
    count = int(np.median(counts[1:-1]) if len(counts) > 2 else counts.max())  # the first and last may be parts
    return Untimed(
        f"Its times are rounded to whole seconds, with {count} rows of a device in each. Give its frames a second "
        f"instead, such as --input-rate {count}."
    )
