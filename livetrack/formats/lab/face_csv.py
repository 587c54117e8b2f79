"""A face as CSV: a row for each instant, with the gaze and a column for each expression."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from livetrack.arrays import Floats
from livetrack.formats.joint_names import distinct
from livetrack.formats.lab.tidy_csv import write_table

FIRST_COLUMNS = ("time", "gaze_left_deg", "gaze_up_deg")  # which are the format's version


def write_face(path: Path, times: Floats, gaze: Floats | None, expressions: Mapping[str, Floats]) -> None:
    """Write a face. `gaze` is each row's yaw and pitch, and without one those cells are empty."""
    gaze_deg = np.full((len(times), 2), np.nan) if gaze is None else np.degrees(gaze) * (1.0, -1.0)
    table = np.column_stack([times, gaze_deg, *expressions.values()])
    names = distinct(list(expressions), "_", taken=FIRST_COLUMNS)
    write_table(path, [*FIRST_COLUMNS, *names], (row.tolist() for row in table))
