"""One pass over all of a log's rows: their order, and some of them to judge the log by."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter
from typing import Literal

import numpy as np

from livetrack.arrays import Floats
from livetrack.formats.logs.samples import Row, Samples
from livetrack.progress import ignore_progress
from livetrack.tracking.frame import Device, Status

Order = Literal["by time", "by device", "newest first"]

FIRST_ROWS = 300  # of each device
_MOST_LOOKS = 400  # of each device; then every other one is dropped, and the stride doubles
_MOST_RELABELLINGS = 200
_REPEATING_SHARE = 0.3  # of the steps, which are zero where times were rounded
_STEPS_TO_TELL_ROUNDING = 10
_SAME_STEP = 0.05  # the share by which the usual steps of devices may differ
_ROWS_FOR_EACH_LABEL = 3  # a column with more values than that allows holds measurements


@dataclass
class Scan:
    samples: Samples
    labels: list[int]  # the columns that are not read, and whose few values may tell rows apart
    first_rows: dict[Device, list[Row]] = field(default_factory=lambda: defaultdict(list))
    looks: dict[Device, list[Row]] = field(default_factory=lambda: defaultdict(list))  # spread over the whole log
    relabellings: list[tuple[Row, Row]] = field(default_factory=list)  # a device's rows on each side of a new label
    step_back: tuple[Row, Row] | None = None  # the first of a device's own clock, where it also goes forward
    order: Order = "by time"

    @cached_property
    def steps(self) -> Floats:
        """The steps between each device's first times, in the log's unit."""
        return np.concatenate([[], *(abs(np.diff([row.time for row in own])) for own in self.first_rows.values())])

    @cached_property
    def good_looks(self) -> dict[Device, Floats]:
        return self.good_looks_by(self.samples)

    def good_looks_by(self, samples: Samples) -> dict[Device, Floats]:
        """Return each device's time and pose (n, 8), as the log has them, in the looks that are valid and not blank."""
        found = {}
        for device, looks in self.looks.items():
            poses = [[row.time, *samples.pose(row)] for row in looks if samples.status(row) == Status.OK]
            if good := sorted(pose for pose in poses if math.isfinite(sum(pose)) and any(pose[1:4])):
                found[device] = np.array(good)
        return found

    @property
    def times_repeat(self) -> bool:
        """Whether many of a device's rows have the time of the row before."""
        return len(self.steps) > _STEPS_TO_TELL_ROUNDING and bool(np.mean(self.steps == 0.0) > _REPEATING_SHARE)

    @property
    def steps_disagree(self) -> bool:
        """Whether the log has steps in place of times, and those of the devices differ, so they are not the frames'."""
        usual = [np.median([row.step for row in rows]) for rows in self.first_rows.values()]
        return bool(usual) and bool(np.ptp(usual) > _SAME_STEP * max(usual))


def _label_columns(samples: Samples) -> list[int]:
    table = samples.table
    taken = set(map(table.index, samples.mapping.columns))
    most = max(len(table.opening) // _ROWS_FOR_EACH_LABEL, 1)
    narrowest = min(map(len, table.opening), default=0)
    return [at for at in range(narrowest) if at not in taken and len(set(table.first_cells(at))) <= most]


def scan_of(samples: Samples) -> Scan:
    scan = Scan(samples, _label_columns(samples))
    labels_of = itemgetter(*scan.labels) if scan.labels else None
    last_label = max(scan.labels, default=0)
    counts = Counter[Device]()
    strides: dict[Device, int] = defaultdict(lambda: 1)
    latest: dict[str, Row] = {}
    steps_forward = False
    is_sorted = True
    device_changes = 0
    before: Row | None = None
    for row in samples.rows(ignore_progress):
        device = row.device
        count = counts[device]
        counts[device] = count + 1
        if count < FIRST_ROWS:
            scan.first_rows[device].append(row)
        if count % strides[device] == 0:
            scan.looks[device].append(row)
            if len(scan.looks[device]) > _MOST_LOOKS:
                del scan.looks[device][1::2]
                strides[device] *= 2
        last = latest.get(device.serial, row)
        latest[device.serial] = row
        if row.time > last.time:
            steps_forward = True
        elif row.time < last.time and not scan.step_back:
            scan.step_back = last, row
        is_wanted = len(scan.relabellings) < _MOST_RELABELLINGS and min(len(row.cells), len(last.cells)) > last_label
        if labels_of and is_wanted and labels_of(row.cells) != labels_of(last.cells):
            scan.relabellings.append((last, row))
        if before:
            is_sorted = is_sorted and row.time >= before.time
            device_changes += device is not before.device
        before = row
    if samples.mapping.is_counted:
        is_sorted = not 0 < device_changes < len(latest)
    if scan.step_back and not steps_forward:
        scan.order = "newest first"
        scan.step_back = None
    elif not is_sorted:
        scan.order = "by device"
    return scan
