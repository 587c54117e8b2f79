"""Writing tracker CSV, which is read like any other log."""

import csv
import math
from collections.abc import Iterable
from pathlib import Path

from livetrack.formats.cells import text_cell
from livetrack.formats.files import whole_file
from livetrack.tracking.frame import Frame, Status

COLUMNS = ("time", "device", "role", "x", "y", "z", "qx", "qy", "qz", "qw", "valid")


def write_csv(path: Path, frames: Iterable[Frame]) -> int:
    """Write each sample once, however many frames held it. Return the number of rows."""
    written_until: dict[str, float] = {}
    count = 0
    last_time = -math.inf
    with whole_file(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(COLUMNS)
        for frame in frames:
            times = frame.samples["time"].tolist()
            statuses = frame.samples["status"].tolist()
            poses = frame.poses.tolist()
            for slot in sorted(range(len(times)), key=times.__getitem__):
                device = frame.devices[slot]
                if times[slot] != written_until.get(device.serial):
                    written_until[device.serial] = times[slot]
                    last_time = max(last_time, times[slot])  # a sample that arrived late must not unsort the file
                    numbers = (f"{value:.7f}" for value in poses[slot])
                    valid = int(statuses[slot] == Status.OK)
                    writer.writerow((f"{last_time:.6f}", text_cell(device.serial), device.role, *numbers, valid))
                    count += 1
    return count
