"""Rows of values as aligned text."""

from collections.abc import Mapping, Sequence

from livetrack.printable import printable


def format_table(rows: Sequence[Mapping[str, object]]) -> list[str]:
    if not rows:
        return []
    cells = [[printable(key.replace("_", " ")) for key in rows[0]]]
    cells += [
        ["-" if value is None or value is False or value == "" else printable(str(value)) for value in row.values()]
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in cells]


def print_table(rows: Sequence[Mapping[str, object]], indent: str = "") -> None:
    for line in format_table(rows):
        print(indent + line)
