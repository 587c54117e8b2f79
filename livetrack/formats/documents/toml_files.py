"""Parsing and writing livetrack's TOML files: settings, models, layouts, rig mappings and studies."""

import re
import tomllib
from pathlib import Path
from typing import Any

from livetrack.errors import LivetrackError
from livetrack.formats.files import whole_file
from livetrack.formats.text import check_nesting, read_names_and_numbers, read_text
from livetrack.limits import DEEPEST_NESTING

VERSION = 1  # of every kind; a file that does not say is of version 1
Table = dict[str, Any]
_DOTTED_KEY = re.compile(rf"(?m)^(?:[^.=,\n]*+\.){{{DEEPEST_NESTING}}}")  # over which tomllib is very slow

# Signs of the usual reasons why a file does not parse, each with its remedy.
_HINTS = {
    "[\u201c\u201d\u201e\u2018\u2019]": ' Use straight quotes: ".',
    "\xa0": " Replace its no-break spaces with plain ones.",
    r"[^\0-\x7f]\\": " Save it as UTF-8, and write the folders of a path with /.",  # half of a character may be a \
    r"\\": " Write the folders of a path with /.",
    r"(?m)= *-?\d+,\d+ *$": " Write numbers with a decimal point.",
    r"= *(True|False|TRUE|FALSE)": " Write true and false in lower case.",
}


def _hint(text: str, error: Exception) -> str:
    """Return the remedy for a sign in the line that the parser names, or else for one anywhere in the text."""
    named = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(named[1]) - 1].rstrip("\r") if named else ""
    return next((hint for part in (line, text) for sign, hint in _HINTS.items() if re.search(sign, part)), "")


def parse_toml(path: Path, *, guess_code_page: bool = False) -> Table:
    text = read_names_and_numbers(path, "settings")[0] if guess_code_page else read_text(path, "settings")
    try:
        check_nesting(text)
        if _DOTTED_KEY.search(text):
            raise ValueError(f"a key is nested more than {DEEPEST_NESTING} deep")
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise LivetrackError(f"{path} is not valid TOML: {error}. Mend it.{_hint(text, error)}") from None


def write_toml(path: Path, kind: str, table: Table) -> None:
    import tomlkit  # here, because most commands only read

    heading = {"format": f"livetrack-{kind}", "version": VERSION}
    with whole_file(path) as draft:
        draft.write_text(tomlkit.dumps(heading | table), "utf-8")
