"""One device's OpenVR pose matrices: a `#` line that gives the rate, then twelve numbers a row, with no times."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from livetrack.errors import LivetrackError, explain_file_errors
from livetrack.geometry.quaternions import from_matrix
from livetrack.tracking.frame import Device, Frame, Status, blank_samples

_RATE = re.compile(r"freq\w*\W+(\d+(?:\.\d+)?)", re.IGNORECASE)
_DEVICES = (Device("tracker", kind="tracker"),)


def read_matrix_frames(path: Path) -> Iterator[Frame]:
    with explain_file_errors(path, "read"), path.open(encoding="utf-8-sig") as file:
        lines = ((number, line) for number, line in enumerate(file, start=1) if line.strip())
        stated = _RATE.search(next(lines)[1])
        if not stated or not (rate_hz := float(stated[1])):
            raise LivetrackError(f"{path} does not give its rate. Put one such as Freq: 250 in its first line.")
        for count, (number, line) in enumerate(row for row in lines if not row[1].startswith("#")):
            try:
                matrix = np.array(line.split(), float).reshape(3, 4)
            except ValueError:
                raise LivetrackError(
                    f"Cannot read {path}, line {number}: it must be twelve numbers. Mend it."
                ) from None
            samples = blank_samples(1)
            samples[0] = (count / rate_hz, matrix[:, 3], from_matrix(matrix), np.nan, Status.OK)
            yield Frame(count / rate_hz, _DEVICES, samples)
