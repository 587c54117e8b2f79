"""Reading the CSV of a take of Live Link Face. Columns are found by name, since versions order them differently."""

import re
from array import array
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from livetrack.arrays import Floats, Ints
from livetrack.body.face import ARKIT_SHAPES
from livetrack.errors import LivetrackError
from livetrack.formats.live_link.eyes import EYE_ANGLES, eyes_of
from livetrack.formats.live_link.labels import Labels, parse_label
from livetrack.formats.live_link.recognition import column_key, is_face_header
from livetrack.formats.logs.mapping import LogMapping
from livetrack.formats.logs.refusals import Refusal
from livetrack.formats.logs.table import Table, open_table
from livetrack.formats.text import check_size
from livetrack.printable import listed

_LARGEST_VALUE = 5.0  # a calibrated take's weights go a little beyond 0 and 1, and angles are radians
_ZERO = re.compile(r"\s*0+\s*")


@dataclass(frozen=True, eq=False)
class FaceTake:
    """Every row's timecode, and the values of the rows in which the phone saw a face."""

    path: Path
    labels: Labels
    face_rows: Ints  # the places among the labels of the rows that have a face
    shapes: tuple[str, ...]  # those of ARKIT_SHAPES that it has
    weights: Floats  # (face rows, shapes)
    eyes: Floats | None  # the rotations (face rows, 2, 4) of EYE_BONES
    warnings: list[str]


def _column(table: Table, name: str) -> int | None:
    """Return the place of the column with this name, however it is spelt, if there is one."""
    places = [place for place, own in enumerate(table.names) if column_key(own) == column_key(name)]
    if len(places) > 1:
        raise Refusal(f"Several columns are called {name}. Remove all but one.")
    return places[0] if places else None


def _values(table: Table, line: int, cells: list[str], columns: dict[str, int]) -> list[float]:
    """Return the numbers in these columns of a row, or refuse the first cell that holds none of a face."""
    values = []
    for name, place in columns.items():
        cell = cells[place] if place < len(cells) else ""
        try:
            (value,) = table.numbers([cell])
        except ValueError:
            value = np.nan
        if not abs(value) <= _LARGEST_VALUE:
            raise Refusal(
                f"Line {line} has {cell[:40]!r} as {name}. Give a weight from 0 to 1 or an angle in radians, "
                "or remove the row."
            )
        values.append(value)
    return values


def _read(table: Table) -> FaceTake:
    time_column = _column(table, "Timecode")
    if time_column is None or not is_face_header(table.names):
        raise Refusal("It has no header with Timecode and ARKit's shapes. Give the CSV of a take of Live Link Face.")
    count_column = _column(table, "BlendShapeCount")
    columns = {name: place for name in ARKIT_SHAPES + EYE_ANGLES if (place := _column(table, name)) is not None}
    width = max(time_column, *columns.values()) + 1
    warnings = []
    labels = []
    face_rows = []
    values = array("d")
    for line, cells in table.rows(width):
        if not cells:
            warnings.append(f"The last line of {table.path} is cut short, and was left out.")
            continue
        timecode = "".join(cells[time_column : time_column + 1])
        has_no_count = count_column is not None and _ZERO.fullmatch("".join(cells[count_column : count_column + 1]))
        if has_no_count or not any(cells[place].strip() for place in columns.values() if place < len(cells)):
            with suppress(Refusal):  # the phone saw no face, or else this is no row of the take at all
                labels.append(parse_label(timecode, line))
            continue
        if any(map(str.strip, cells[len(table.names) :])):
            raise Refusal(f"Line {line} has more cells than the header. Save it with points as decimal marks.")
        face_rows.append(len(labels))
        labels.append(parse_label(timecode, line))
        values.extend(_values(table, line, cells, columns))
    if not face_rows:
        raise Refusal("No row of it holds a face. Give a take in which the phone saw one.")
    if missing := [name for name in ARKIT_SHAPES + EYE_ANGLES if name not in columns]:
        warnings.append(f"{table.path} has no column for {listed(missing)}.")
    shapes = tuple(name for name in ARKIT_SHAPES if name in columns)
    rows = np.frombuffer(values).reshape(len(face_rows), -1)
    angles = rows[:, len(shapes) :]
    eyes = eyes_of(angles) if angles.shape[1] == len(EYE_ANGLES) else None
    weights = rows[:, : len(shapes)].clip(0.0, 1.0)
    return FaceTake(table.path, Labels.of(labels), np.array(face_rows), shapes, weights, eyes, warnings)


def read_face_csv(path: Path) -> FaceTake:
    check_size(path, "face")
    try:
        return _read(open_table(path, LogMapping(), is_face_header))
    except Refusal as refusal:
        raise LivetrackError(f"Cannot read the face in {path}. {refusal}") from None
