"""livetrack's TOML files, which people write: models, layouts, rig mappings and studies."""

import math
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit

from livetrack.errors import LivetrackError, unknown_name
from livetrack.formats.documents.json_files import check_version
from livetrack.formats.files import whole_file
from livetrack.formats.text import check_nesting, read_text

VERSION = 1  # of every kind; a file that does not say is of version 1
_HINTS = {
    "[\u201c\u201d\u201e\u2018\u2019]": ' Use straight quotes: ".',
    "\xa0": " Replace its no-break spaces with plain ones.",
    r"\\": " Write the folders of a path with /.",
    r"(?m)= *-?\d+,\d+ *$": " Write numbers with a decimal point.",
    r"= *(True|False|TRUE|FALSE)": " Write true and false in lower case.",
}
Table = dict[str, Any]
_IN_WORDS = {str: "text in quotes", int: "a whole number", float: "a number", dict: "a table", bool: "true or false"}


def parse_toml(path: Path) -> Table:
    text = read_text(path, "settings")
    try:
        check_nesting(text)
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = next((hint for sign, hint in _HINTS.items() if re.search(sign, text)), "")
        raise LivetrackError(f"{path} is not valid TOML: {error}. Mend it.{hint}") from None


@contextmanager
def reading_toml(path: Path, kind: str, keys: tuple[str, ...]) -> Iterator[Table]:
    """The file's table, less its format and version. Errors inside the block get the file's name."""
    table = parse_toml(path)
    try:
        if (found := table.pop("format", f"livetrack-{kind}")) != f"livetrack-{kind}":
            raise LivetrackError(f"Its format is {found!r}. Give a {kind} file.")
        check_version(table.pop("version", VERSION), VERSION)
        check_keys(table, keys, is_whole_file=True)
        yield table
    except LivetrackError as error:
        raise LivetrackError(f"Cannot use the {kind} {path}. {error}") from None


def check_keys(table: Mapping[str, object], keys: tuple[str, ...], is_whole_file: bool = False) -> None:
    for key in table:
        if key not in keys:
            hint = "" if is_whole_file else " A key of the whole file goes above the first [table]."
            raise LivetrackError(f"{unknown_name('key', key, keys)}{hint}")


def _checked(value: Any, key: str, types: tuple[type, ...]) -> Any:
    if type(value) is int and abs(value) > 2**63:
        raise LivetrackError(f"{key} is far too large. Give a smaller number.")
    value = float(value) if type(value) is int and float in types and int not in types else value
    if type(value) not in types or (isinstance(value, float) and not math.isfinite(value)):
        raise LivetrackError(f"{key} has {value!r}. Give {' or '.join(_IN_WORDS[each] for each in types)}.")
    return value


def one(table: Mapping[str, Any], key: str, *types: type, default: Any = None) -> Any:
    return _checked(table[key], key, types) if key in table else default


def several(table: Mapping[str, Any], key: str, *types: type) -> list[Any]:
    """A list; one value counts as a list of one, and none as an empty one."""
    values = table.get(key, [])
    return [_checked(value, key, types) for value in (values if isinstance(values, list) else [values])]


def write_toml(path: Path, kind: str, table: Table) -> None:
    with whole_file(path) as draft:
        draft.write_text(tomlkit.dumps({"format": f"livetrack-{kind}", "version": VERSION} | table), "utf-8")
