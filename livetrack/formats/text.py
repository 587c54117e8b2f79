"""Text in whichever encoding and line ends it was saved with."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path

from livetrack.errors import LivetrackError, explain_file_errors
from livetrack.limits import DEEPEST_NESTING, LARGEST_BYTES

_MARKS = (
    *((mark, "utf-32") for mark in (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)),
    *((mark, "utf-16") for mark in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)),
)
_AS_WINDOWS = "livetrack-windows-1252"
HEAD_BYTES = 4096
_DOTTED_KEY = re.compile(rf"(?m)^(?:[^.=,\n]*+\.){{{DEEPEST_NESTING}}}")


def _as_windows(error: UnicodeError) -> tuple[str, int]:
    """What is not UTF-8 was most likely saved as "ANSI"."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_AS_WINDOWS, _as_windows)


def encoding_of(head: bytes) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    for zeros, others, encoding in ((head[1::2], head[::2], "utf-16-le"), (head[::2], head[1::2], "utf-16-be")):
        if zeros.count(0) > 0.8 * len(zeros) and 0 not in others:
            return encoding
    return "utf-8-sig"


def decoded(data: bytes) -> str:
    return data.decode(encoding_of(data[:HEAD_BYTES]), _AS_WINDOWS)


@contextmanager
def open_text(path: Path) -> Iterator[io.TextIOWrapper]:
    with explain_file_errors(path, "read"), path.open("rb") as file:
        yield io.TextIOWrapper(file, encoding_of(file.peek(HEAD_BYTES)[:HEAD_BYTES]), _AS_WINDOWS)


def check_size(path: Path, kind: str) -> None:
    """`kind` is one of LARGEST_BYTES."""
    with explain_file_errors(path, "read"):
        size, most = path.stat().st_size, LARGEST_BYTES[kind]
    if size > most:
        raise LivetrackError(
            f"{path} has {size >> 20} MB, and the limit is {most >> 20}. Check that it is the right file."
        )


def read_text(path: Path, kind: str) -> str:
    check_size(path, kind)
    with open_text(path) as file:
        return file.read().lstrip("\ufeff").rstrip("\x1a\0")


def check_nesting(text: str) -> None:
    """Parsers of JSON and TOML recurse, and TOML's is very slow over a long dotted key. Raises ValueError."""
    depths = accumulate(1 if bracket in "[{" else -1 for bracket in re.findall(r"[\[\]{}]", text))
    if max(depths, default=0) > DEEPEST_NESTING or _DOTTED_KEY.search(text):
        raise ValueError(f"it is nested more than {DEEPEST_NESTING} deep")
