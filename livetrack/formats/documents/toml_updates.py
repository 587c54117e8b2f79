"""Saving a TOML file that people edit too, so that their comments and layout stay."""

from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

from livetrack.errors import explain_file_errors
from livetrack.formats.documents.toml_files import VERSION, Table
from livetrack.formats.files import whole_file
from livetrack.formats.text import read_text


def update_toml(path: Path, kind: str, table: Table) -> None:
    """Give these keys to a valid file of this `kind`, or to a new one. A key whose value is None is removed."""
    import tomlkit  # here, because most commands only read

    text = ""
    line_end = None  # the system's own
    if path.exists():
        text = read_text(path, "settings").rstrip("\n") + "\n"
        with explain_file_errors(path, "read"):
            line_end = "\r\n" if b"\r" in path.read_bytes() else "\n"
    document = tomlkit.parse(text)
    _update(document, {"format": f"livetrack-{kind}", "version": VERSION} | table)
    with whole_file(path) as draft:
        draft.write_text(tomlkit.dumps(document), "utf-8", errors="replace", newline=line_end)


def _update(old: MutableMapping[str, Any], new: Table) -> None:
    for key, value in new.items():
        if value is None:
            old.pop(key, None)
        elif isinstance(value, list):
            _update_tables(old, key, value)
        elif old.get(key) != value:
            old[key] = value


def _stated(table: Table) -> Table:
    return {key: value for key, value in table.items() if value is not None}


def _update_tables(parent: MutableMapping[str, Any], key: str, tables: list[Table]) -> None:
    """Make an array of tables equal to these. A table is known by its first key, and keeps its comments."""
    import tomlkit

    old = parent.get(key, [])
    unused = [old] if isinstance(old, Mapping) else list(old)
    array = tomlkit.aot()
    for table in tables:
        first_key, first_value = next(iter(table.items()))
        index = next((index for index, each in enumerate(unused) if each.get(first_key) == first_value), None)
        known = None if index is None else unused.pop(index)
        if isinstance(known, tomlkit.items.Table):
            _update(known, table)
            array.append(known)
        else:
            array.append(_stated(table))
    parent[key] = array
