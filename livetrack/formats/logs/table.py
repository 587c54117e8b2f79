"""A log as rows of cells, whatever its separator, and below whatever title."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import BinaryIO, cast

from livetrack.errors import unknown_name
from livetrack.formats.file_progress import with_progress
from livetrack.formats.logs.mapping import Column, LogMapping
from livetrack.formats.logs.names import is_unit, pose_part
from livetrack.formats.logs.refusals import Refusal
from livetrack.formats.logs.tracker_csv import COLUMNS
from livetrack.formats.logs.vectors import flattened, widened
from livetrack.formats.text import open_text
from livetrack.limits import LOG_RATES_HZ, LONGEST_LINE
from livetrack.progress import Progress, ignore_progress

_SEPARATORS = (",", ";", "\t", "|", " ")
_LEAST_COLUMNS = 6  # a position and three angles
_MOST_COLUMNS = 5000
_LONGEST_LOOK = 200_000  # characters of a line that are searched for the header
_CHARACTERS_TO_LOOK_AT = 500_000
_MOST_LINES_IN_A_ROW = 20  # which line breaks between quotes make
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
_NUMBER = re.compile(r"\s*+[-+]?[\d.,]++(e[-+]?\d+)?\s*", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"\s*-?\d,\d+\s*")
_DECIMAL_POINT = re.compile(r"\s*-?\d*\.\d+\s*")
_TIDYING = str.maketrans({"\u2212": "-", "\u2013": "-"} | dict.fromkeys(" \xa0\u202f'\u2019=\""))
_NOTHING = ("", "-", "na", "n/a", "#n/a", "null", "none")
_COLON_BEFORE_MILLISECONDS = re.compile(r"(:\d\d:\d\d):(?=\d{3}$)")
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d+(?:[.,]\d*)?)")


def _lines(path: Path, progress: Progress) -> Iterator[str]:
    with open_text(path) as file:
        lines = iter(partial(file.readline, LONGEST_LINE), "")
        for line in with_progress(lines, cast(BinaryIO, file.buffer), progress):
            if line[-1] == "\0":  # a power cut can leave any number
                line = line.rstrip("\0") + "\0"
            if len(line) == LONGEST_LINE:
                raise Refusal(f"A line is longer than {LONGEST_LINE >> 20} MB, so this is no table of poses.")
            yield line


def _cells(line: str, separator: str) -> list[str]:
    if '"' in line:
        with suppress(csv.Error):
            return next(csv.reader([line.strip(" \n")], delimiter=separator, skipinitialspace=True), [])
    return line.split() if separator == " " else line.rstrip("\n").split(separator)


def _count_numbers(cells: list[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells[:_MOST_COLUMNS])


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
    header: list[str]  # as it is written; empty if there is none
    names: list[str]  # of the columns, with a vector's parts and any row of units
    opening: list[list[str]]  # the cells of its first rows
    has_vectors: bool
    decimal_mark: str
    stated_rate_hz: float | None

    @property
    def width(self) -> int:
        return len(self.names) or max(map(len, self.opening), default=0)

    @property
    def is_ours(self) -> bool:
        return tuple(self.names) in (COLUMNS, COLUMNS[:-1])

    def index(self, column: Column) -> int:
        """Return the place in a row of the column that a mapping names or numbers."""
        if isinstance(column, int) or (column.isdecimal() and column not in self.names):
            if not 1 <= int(column) <= self.width:
                raise Refusal(f"It has no column {column}. Count its {self.width} columns from 1.")
            return int(column) - 1
        if not self.names:
            raise Refusal(f"It has no header, and so no column {column!r}. Give the columns' numbers.")
        if column not in self.names:
            raise Refusal(str(unknown_name("column", column, self.names)))
        if self.names.count(column) > 1:
            raise Refusal(f"Several columns are called {column}. Give the number of the one that you mean.")
        return self.names.index(column)

    def column(self, index: int) -> Column:
        """Return what a mapping calls the column at this place: its name, unless it has none of its own."""
        name = self.names[index] if index < len(self.names) else ""
        return name if name and self.names.count(name) == 1 else index + 1

    def name(self, column: Column) -> str:
        return self.names[self.index(column)] if self.names else ""

    def first_cells(self, index: int) -> list[str]:
        return [cells[index] for cells in self.opening if index < len(cells)]

    def unread(self, mapping: LogMapping) -> list[str]:
        """Return, for a message, the columns that hold something and that a mapping does not read."""
        read = set(map(self.index, mapping.columns))
        return [repr(self.column(at)) for at in range(self.width) if at not in read and any(self.first_cells(at))]

    def quaternion_order(self, mapping: LogMapping) -> str:
        """Return the order in which a mapping takes a quaternion's columns, or nothing if it has none."""
        places = list(map(self.index, mapping.poses[0].quaternion))
        by_place = "".join(axis for _, axis in sorted(zip(places, "xyzw", strict=False)))
        return by_place and (mapping.quaternions or by_place)

    def rows(self, width: int, progress: Progress = ignore_progress) -> Iterator[tuple[int, list[str]]]:
        """Yield the number and the cells of each line of data, which should have at least `width`.

        Blank rows, comments and repeats of the header are passed over. A last line that is cut short has no cells.
        """
        separator = self.separator
        header = self.header
        blank = f' \t\n\xa0\0\x1a"{self.separator}'
        before = deque[list[str]](maxlen=_ROWS_TO_COMPARE)
        lines = islice(enumerate(_lines(self.path, progress), 1), self.first_line - 1, None)
        for number, line in lines:
            if self.has_vectors:
                line = flattened(line, separator)
            if (text := line.lstrip(blank)) and (cells := _cells(line.lstrip("\ufeff"), separator)) != header:
                # A device may be called #1, and a spreadsheet's errors start that way too.
                if text.startswith(_COMMENT) and (text.lstrip("#/")[:1].isspace() or len(cells) < width):
                    continue
                if len(cells) < width and line.count('"') % 2:
                    line = _with_rest_of_quote(line, lines)
                    cells = _cells(line, separator)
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
        mark = self.decimal_mark
        if _GROUPED[mark].fullmatch(text) and (mark == "." or mark in text):
            text = text.replace("," if mark == "." else ".", "")
        return float(text.replace(mark, "."))

    def time(self, cell: str, pattern: str | None = None) -> float:
        """Return the time in a cell: a number, a clock's 1:02.5, an ISO 8601 date, or as strptime's `pattern`."""
        if pattern:
            moment = datetime.strptime(cell.strip(), pattern)
        else:
            try:
                return self.numbers([cell])[0]
            except ValueError:
                text = _COLON_BEFORE_MILLISECONDS.sub(r"\1.", cell.strip())
            if clock := _CLOCK.fullmatch(text):
                return 3600.0 * int(clock[1] or 0) + 60.0 * int(clock[2]) + float(clock[3].replace(",", "."))
            moment = datetime.fromisoformat(text.replace("/", "-"))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _with_rest_of_quote(line: str, following: Iterator[tuple[int, str]]) -> str:
    """Return a line that ends between quotes, with the lines up to the closing one."""
    for _, rest in islice(following, _MOST_LINES_IN_A_ROW):
        line += rest
        if line.count('"') % 2 == 0:
            break
    return line


def _decimal_mark(rows: list[list[str]]) -> str:
    commas = sum(bool(_DECIMAL_COMMA.fullmatch(cell)) for cells in rows for cell in cells)
    points = sum(bool(_DECIMAL_POINT.fullmatch(cell)) for cells in rows for cell in cells)
    return "," if commas > points else "."


def _header_cells(line: str, separator: str) -> list[str]:
    return _cells(line.lstrip("\ufeff#/ "), separator)[:_MOST_COLUMNS]


def _is_row_of_units(cells: list[str], header: list[str]) -> bool:
    return len(cells) == len(header) and any(map(str.strip, cells)) and not re.search(r"\d", "".join(cells))


def _table_at(path: Path, lines: list[str], separator: str, header_at: int | None, data_at: int) -> Table:
    """Return the table whose header, if it has one, and whose data start at these of a log's first lines."""
    header = [] if header_at is None else _header_cells(lines[header_at], separator)
    names = [name.strip() for name in header]
    below = _cells(lines[header_at + 1], separator) if header_at is not None and header_at + 1 < len(lines) else []
    if header_at is not None and _is_row_of_units(below, header):
        names = [f"{name} {unit.strip()}" if is_unit(unit) else name for name, unit in zip(names, below, strict=True)]
        data_at = max(data_at, header_at + 2)
    data = [line for line in lines[data_at:] if line.strip(f" \n{separator}") and not line.startswith(("# ", "//"))]
    has_vectors = bool(data) and flattened(data[0], separator) != data[0]
    if has_vectors and len(names) == len(_cells(data[0], separator)) and any(map(pose_part, names)):
        has_vectors = False  # the poses have columns of their own, and the vector is something else, in quotes
    if has_vectors:
        names = widened(names, data[0], separator)
        data = [flattened(line, separator) for line in data]
    opening = [cells for line in data if (cells := _cells(line, separator)[:_MOST_COLUMNS]) != header]
    if max(map(len, [header, *opening])) == _MOST_COLUMNS:
        raise Refusal(f"It has {_MOST_COLUMNS} columns or more. Remove those that are not of poses.")
    title = "".join(line[:_LONGEST_TITLE_LINE] for line in lines[: data_at if header_at is None else header_at])
    return Table(
        path=path,
        separator=separator,
        first_line=data_at + 1,
        header=header,
        names=names,
        opening=opening,
        has_vectors=has_vectors,
        decimal_mark=_decimal_mark(opening),
        stated_rate_hz=_stated_rate_hz(title),
    )


def _table_by_shape(path: Path, lines: list[str], separators: Sequence[str], first_line: int | None) -> Table:
    """Return the table of the rows that are rich in numbers. Its header is the nearest row of as many words above."""
    counts = {each: [_count_numbers(_cells(flattened(line, each), each)) for line in lines] for each in separators}
    separator = max(separators, key=lambda each: (sum(counts[each]), len(_cells("".join(lines[:1]), each))))
    numbers = counts[separator]
    rich = (at for at, count in enumerate(numbers) if count > max(numbers) / 2 and not lines[at].startswith(_COMMENT))
    data_at = first_line - 1 if first_line else next(rich, len(lines))
    row = "".join(lines[data_at : data_at + 1])
    width = len(_cells(flattened(row, separator).rstrip(f"\n{separator}"), separator))
    for at in reversed(range(min(data_at, len(lines)))):
        header = _header_cells(lines[at], separator)
        words = [cell for cell in header if cell.strip()]
        fits = not row or 0 <= len(widened(header, row, separator)) - width <= 1
        if fits and len(words) > 1 and not numbers[at] and not (at and sum(map(is_unit, words)) > 2):
            return _table_at(path, lines, separator, at, data_at if first_line else at + 1)
    return _table_at(path, lines, separator, None, data_at)


def _first_lines(path: Path, count: int) -> list[str]:
    lines = []
    size = 0
    for line in islice(_lines(path, ignore_progress), count):
        lines.append(line[:_LONGEST_LOOK])
        size += len(lines[-1])
        if size > _CHARACTERS_TO_LOOK_AT:
            break
    return lines


def open_table(path: Path, stated: LogMapping, is_header: Callable[[list[str]], bool]) -> Table:
    """Find a log's header and separator, by trying each separator on each of its first lines, or else by its shape."""
    lines = _first_lines(path, _LINES_TO_LOOK_AT + (stated.first_line or 0))
    separators = [stated.separator] if stated.separator else _SEPARATORS
    for at, line in enumerate(lines[: stated.first_line - 1 if stated.first_line else _MOST_TITLE_LINES]):
        for separator in separators:
            header = _header_cells(line, separator)
            if len(header) >= _LEAST_COLUMNS and _count_numbers(header) < _LEAST_COLUMNS and is_header(header):
                return _table_at(path, lines, separator, at, (stated.first_line or at + 2) - 1)
    return _table_by_shape(path, lines, separators, stated.first_line)
