"""Saving a TOML file that people edit too, so that their comments stay where they belong.

tomlkit counts the comments above a [[table]] as the end of the table before. So the file is taken apart into blocks,
each a table with the comments above it, and each block is changed by itself.
"""

import re
import tomllib
from pathlib import Path
from typing import NamedTuple

from livetrack.errors import explain_file_errors
from livetrack.formats.documents.toml_files import VERSION, Table
from livetrack.formats.files import whole_file
from livetrack.formats.text import read_text

# A header's line and the comments just above it; or else a string of several lines, in which nothing is a header.
_HEADER = re.compile(
    r"""^(?P<above>(?:[ \t]*\#.*\n)*+)(?P<header>[ \t]*\[\[?[ \t"']*(?P<key>\w+)[ \t"']*\]\]?(?P<after>.*\n))"""
    r"""|\#.*|"{3}(?:[^\\]|\\[\s\S])*?"{3,5}|'{3}[\s\S]*?'{3,5}|"(?:[^"\\\n]|\\.)*+"|'.*?'""",
    re.MULTILINE,
)


class _Block(NamedTuple):
    """One table of an array, as text."""

    key: str  # the array's
    above: str = ""  # comments
    after: str = "\n"  # the rest of the header's line
    body: str = ""


def update_toml(path: Path, kind: str, table: Table) -> None:
    """Give these keys to a valid file of this `kind`, or to a new one.

    A value is plain, a list of tables of plain values, or None for a key that the file is to do without.
    """
    text = ""
    line_end = None  # the system's own
    if path.exists():
        text = read_text(path, "settings").rstrip("\n") + "\n"
        with explain_file_errors(path, "read"):
            line_end = "\r\n" if b"\r" in path.read_bytes() else "\n"
    top, blocks = _taken_apart(text)
    arrays = {key: value for key, value in table.items() if isinstance(value, list)}
    heading = {"format": f"livetrack-{kind}", "version": VERSION}
    parts = [_with_values(top, heading | table | dict.fromkeys(arrays))]
    for key, tables in arrays.items():
        for block, values in zip(_matched(key, blocks, tables), tables, strict=True):
            parts.append(f"{block.above}[[{key}]]{block.after}{_with_values(block.body, values)}")
    with whole_file(path) as draft:
        draft.write_text("\n".join(parts), "utf-8", errors="replace", newline=line_end)


def _taken_apart(text: str) -> tuple[str, list[_Block]]:
    """Return the text before the first table, and each table."""
    headers = [found for found in _HEADER.finditer(text) if found["header"]]
    ends = [*(found.start() for found in headers), len(text)]
    blocks = [
        _Block(found["key"], found["above"], found["after"], text[found.end() : end])
        for found, end in zip(headers, ends[1:], strict=True)
    ]
    return text[: ends[0]], blocks


def _with_values(text: str, values: Table) -> str:
    import tomlkit  # here, because most commands only read

    document = tomlkit.parse(text.strip("\n") + "\n" if text.strip() else "")
    for key, value in values.items():
        if value is None:
            document.pop(key, None)
        elif document.get(key) != value:
            document[key] = value
    return tomlkit.dumps(document)


def _matched(key: str, blocks: list[_Block], tables: list[Table]) -> list[_Block]:
    """Return the block that each table had, or a new one. It is known by its first value, or else by all the others."""
    unused = [(block, tomllib.loads(block.body)) for block in blocks if block.key == key]
    found: dict[int, _Block] = {}
    for compared in (slice(1), slice(1, None)):
        for index, table in enumerate(tables):
            wanted = list(table.items())[compared]
            same = (each for each in unused if all(each[1].get(name) == value for name, value in wanted))
            if index not in found and (match := next(same, None)):
                unused.remove(match)
                found[index] = match[0]
    return [found.get(index, _Block(key)) for index in range(len(tables))]
