"""A log as rows of cells, whatever its separator, and below whatever title."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import BinaryIO, cast

from livetrack.errors import LivetrackError
from livetrack.formats.files import with_progress
from livetrack.formats.logs.columns import Columns, PoseColumns, columns_of, is_unit, what_is_lacking
from livetrack.formats.text import open_text
from livetrack.limits import LOG_RATES_HZ, LONGEST_LINE
from livetrack.progress import Progress, ignore_progress

_SEPARATORS = (",", ";", "\t", "|", " ")
_LEAST_COLUMNS = 7  # a position and a quaternion
_MOST_TITLE_LINES = 200
_LONGEST_TITLE_LINE = 1000  # characters; the rest is not searched for a rate
_LINES_TO_LOOK_AT = 400  # for the header and the decimal mark
_COMMENT = ("#", "//")
_ROWS_TO_COMPARE = 200  # with the last one, to tell whether that is cut short
_LEAST_ROWS_ALIKE = 50  # that show a log to have a fixed number of decimals
_STATED_RATE = re.compile(
    r"(?im)(?:\b(?:freq(?:uency)?|fps|(?:sampl|frame|update|capture|poll)\w*[ -]?rate)|^\W{0,9}rate)"
    r"[^\w\n]{1,9}(?:hz[^\w\n]{1,9})?(\d+(?:[.,]\d+)?) ?(khz)?"
)
_GROUPED = {".": re.compile(r"[-+]?\d{1,3}(,\d{3})+(\.\d*)?"), ",": re.compile(r"[-+]?\d{1,3}(\.\d{3})+(,\d*)?")}
_DECIMAL_COMMA = re.compile(r"\s*-?\d,\d+\s*")
_DECIMAL_POINT = re.compile(r"\s*-?\d*\.\d+\s*")
_TIDYING = str.maketrans({"\u2212": "-", "\u2013": "-"} | dict.fromkeys(" \xa0\u202f'\u2019=\""))
_NOTHING = ("", "-", "na", "n/a", "#n/a", "null", "none")
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d+(?:[.,]\d*)?)")


def _lines(path: Path, progress: Progress) -> Iterator[str]:
    with open_text(path) as file:
        for line in with_progress(
            iter(partial(file.readline, LONGEST_LINE), ""), cast(BinaryIO, file.buffer), progress
        ):
            if line[-1] == "\0":  # a power cut can leave any number
                line = line.rstrip("\0") + "\0"
            if len(line) == LONGEST_LINE:
                raise LivetrackError(f"A line is longer than {LONGEST_LINE >> 20} MB, so this is no table of poses.")
            yield line


def _cells(line: str, separator: str) -> list[str]:
    if '"' in line:
        with suppress(csv.Error):
            return next(csv.reader([line.strip(" \n")], delimiter=separator, skipinitialspace=True), [])
    return line.split() if separator == " " else line.rstrip("\n").split(separator)


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"\s*[-+]?[\d.,]+(e[-+]?\d+)?\s*", cell, re.IGNORECASE))


def _decimals(cell: str) -> int:
    return len(cell.strip().replace(",", ".").partition(".")[2])


def _looks_cut(cells: list[str], before: Sequence[list[str]]) -> bool:
    """Return whether a last line without a line end was cut short. Editors leave line ends out too."""
    last = cells[-1]
    if last.endswith("\0") or (re.fullmatch(r"\s*(-|-?\d+[.,])", last) and last not in (row[-1] for row in before)):
        return True
    if len(cells) < min(map(len, before), default=0):
        return True
    decimals = {_decimals(row[-1]) for row in before}
    return len(before) >= _LEAST_ROWS_ALIKE and len(decimals) == 1 and _decimals(last) < decimals.pop()


def _stated_rate_hz(title: str) -> float | None:
    """Return the rate that the lines above a log's header state, if they leave no doubt."""
    rates = {float(rate.replace(",", ".")) * (1000 if kilo else 1) for rate, kilo in _STATED_RATE.findall(title)}
    return rates.pop() if len(rates) == 1 and LOG_RATES_HZ[0] <= max(rates) <= LOG_RATES_HZ[1] else None


@dataclass(frozen=True)
class Table:
    path: Path
    separator: str
    first_line: int  # of its data, counted from 1
    header: list[str]
    columns: Columns
    decimal_mark: str
    stated_rate_hz: float | None

    def rows(self, progress: Progress = ignore_progress) -> Iterator[tuple[int, list[str]]]:
        """Yield the number and the cells of each line of data.

        Blank rows, comments and repeats of the header are passed over. A last line that is cut short has no cells.
        """
        separator = self.separator
        header = self.header
        blank = f' \t\n\xa0\0\x1a"{self.separator}'
        width = self.columns.least_width
        before = deque[list[str]](maxlen=_ROWS_TO_COMPARE)
        for number, line in islice(enumerate(_lines(self.path, progress), 1), self.first_line - 1, None):
            if (text := line.lstrip(blank)) and (cells := _cells(line.lstrip("\ufeff"), separator)) != header:
                # A device may be called #1, and a spreadsheet's errors start that way too.
                is_comment = text.startswith(_COMMENT) and (text.lstrip("#/")[:1].isspace() or len(cells) < width)
                if not is_comment:
                    yield number, cells if line[-1] == "\n" or not _looks_cut(cells, before) else []
                    before.append(cells)

    def numbers(self, cells: Sequence[str]) -> list[float]:
        """Return the cells' numbers, with NaN for an empty cell. Anything else is a ValueError."""
        if self.decimal_mark == ".":
            try:
                return list(map(float, cells))
            except ValueError:
                pass
        return list(map(self._untidy_number, cells))

    def _untidy_number(self, cell: str) -> float:
        text = cell.translate(_TIDYING).strip()
        if text.lower() in _NOTHING:
            return float("nan")
        if self.decimal_mark == ",":
            return float(
                (text.replace(".", "") if "," in text and _GROUPED[","].fullmatch(text) else text).replace(",", ".")
            )
        return float(text.replace(",", "") if _GROUPED["."].fullmatch(text) else text)

    def time(self, cell: str) -> float:
        """Return the time in a cell: a number, a clock's reading such as 1:02.5, or a date and time in ISO 8601."""
        try:
            return self.numbers([cell])[0]
        except ValueError:
            if clock := _CLOCK.fullmatch(cell.strip()):
                return 3600.0 * int(clock[1] or 0) + 60.0 * int(clock[2]) + float(clock[3].replace(",", "."))
            moment = datetime.fromisoformat(cell.strip())
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _bare_matrix(cells: list[str]) -> Columns | None:
    """Recognise a row of a log that has no header, which must be a 3x4 or 4x4 matrix, perhaps after a time."""
    if len(cells) not in (12, 13, 16, 17) or not all(map(_is_number, cells)):
        return None
    start = len(cells) % 4
    with suppress(ValueError):
        rows = [[float(cell.replace(",", ".")) for cell in cells[at : at + 3]] for at in range(start, start + 12, 4)]
        if all(abs(sum(value * value for value in row) - 1.0) < 0.1 for row in rows):
            return Columns([PoseColumns("", matrix=tuple(range(start, start + 12)))], {"time": 0} if start else {})
    return None


def _is_row_of_units(cells: list[str], header: list[str]) -> bool:
    return len(cells) == len(header) and any(map(str.strip, cells)) and not re.search(r"\d", "".join(cells))


def _decimal_mark(lines: list[str], separator: str) -> str:
    cells = [cell for line in lines for cell in _cells(line, separator)]
    commas = sum(bool(_DECIMAL_COMMA.fullmatch(cell)) for cell in cells)
    points = sum(bool(_DECIMAL_POINT.fullmatch(cell)) for cell in cells)
    return "," if commas > points else "."


def _table_from(path: Path, lines: list[str], at: int, separator: str) -> Table | None:
    """Return the table that starts at this one of a log's first lines, if that is a header or a bare matrix."""
    header = _cells(lines[at].lstrip("\ufeff#/ "), separator)
    columns = columns_of(header) if len(header) >= _LEAST_COLUMNS else None
    if columns:
        data_at = at + 1
        below = _cells(lines[data_at], separator) if data_at < len(lines) else []
        if _is_row_of_units(below, header):
            units = [cell if is_unit(cell) else "" for cell in below]
            columns = columns_of([f"{name} {unit}" for name, unit in zip(header, units, strict=True)]) or columns
            data_at += 1
    elif not lines[at].startswith(_COMMENT) and (columns := _bare_matrix(header)):
        header = []
        data_at = at
    else:
        return None
    title = "".join(line[:_LONGEST_TITLE_LINE] for line in lines[:at])
    return Table(
        path=path,
        separator=separator,
        first_line=data_at + 1,
        header=header,
        columns=columns,
        decimal_mark=_decimal_mark(lines[data_at:], separator),
        stated_rate_hz=_stated_rate_hz(title),
    )


def open_table(path: Path) -> Table:
    """Find a log's header and its separator, by trying each separator on each of its first lines."""
    lines = list(islice(_lines(path, ignore_progress), _LINES_TO_LOOK_AT))
    for at in range(min(len(lines), _MOST_TITLE_LINES)):
        for separator in _SEPARATORS:
            if table := _table_from(path, lines, at, separator):
                return table
    rows = [_cells(line, separator) for line in lines[:_MOST_TITLE_LINES] for separator in _SEPARATORS]
    lacking = min(map(what_is_lacking, rows or [[]]), key=len)
    raise LivetrackError(
        f"No header names a position and a quaternion: it lacks {lacking}. Start with "
        "time,device,role,x,y,z,qx,qy,qz,qw. docs/formats.md lists the other names that are understood."
    )
