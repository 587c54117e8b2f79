"""Users' text as a cell of CSV: no spreadsheet runs it, it stays on one line, and it can be had back exactly."""

import re
from functools import lru_cache
from urllib.parse import quote, unquote

from livetrack.printable import printable

_MARK = "'"  # by which spreadsheets know text
_FORMULA = re.compile(r"\s*[=+\-@]")
# Where the separator of lists is a semicolon, a spreadsheet starts a new cell after each.
_TO_ENCODE = re.compile(r"%|;(?=[\s\"]*[=+\-@])|\s\Z")


def _needs_mark(text: str) -> bool:
    text = text.lstrip(_MARK)  # or a name that looks like a marked one would come back without its apostrophe
    is_fragile = text != text.strip() or text != printable(text) or _TO_ENCODE.search(text.replace("%", "_"))
    return bool(is_fragile or _FORMULA.match(text))


def _encoded(text: str) -> str:
    text = _TO_ENCODE.sub(lambda found: quote(found[0]), text)
    return "".join(letter if letter == printable(letter) else quote(letter, errors="surrogatepass") for letter in text)


@lru_cache(maxsize=1024)  # the same names come in every row
def text_cell(text: str) -> str:
    """Return ordinary text as it is. Any other follows an apostrophe, with what is unsafe encoded as in a URL."""
    looks_marked = text.startswith(_MARK) and "%" in text
    return _MARK + _encoded(text) if looks_marked or _needs_mark(text) else text


def marked_text(cell: str) -> str | None:
    """Return the text that `text_cell` marked to make this cell, or None if it is no such cell."""
    if not cell.startswith(_MARK):
        return None
    try:
        text = unquote(cell[1:], errors="surrogatepass")
    except UnicodeDecodeError:
        return None
    return text if text_cell(text) == cell else None
