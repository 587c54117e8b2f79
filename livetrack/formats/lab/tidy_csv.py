"""Tables of results, safe to open in a spreadsheet."""

import csv
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from livetrack.formats.cells import text_cell
from livetrack.formats.files import whole_file


def _cell(value: object) -> object:
    if isinstance(value, float):
        return round(value, 6) + 0.0 if math.isfinite(value) else ""
    return text_cell(value) if isinstance(value, str) else value


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with whole_file(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell, header))
        writer.writerows(map(_cell, row) for row in rows)
