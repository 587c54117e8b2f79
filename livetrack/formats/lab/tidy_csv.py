"""Tables of results, safe to open in a spreadsheet."""

import csv
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from livetrack.formats.files import whole_file

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _cell(value: object) -> object:
    if isinstance(value, float):
        return round(value, 6) + 0.0 if math.isfinite(value) else ""
    if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS):
        return f"'{value}"  # or a spreadsheet would run it
    return value


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with whole_file(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell, header))
        writer.writerows(map(_cell, row) for row in rows)
