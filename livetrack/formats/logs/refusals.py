"""The ways in which a log is refused."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from livetrack.errors import LivetrackError


class Refusal(LivetrackError):
    """Why a log cannot be read and what to do. A draft has the `proposed` keys, for the user to confirm."""

    def __init__(self, cause: str, line: int = 0, **proposed: Any) -> None:
        super().__init__(cause)
        self.cause = cause
        self.line = line
        self.proposed = proposed

    def in_full(self, path: Path, has_mapping: bool) -> str:
        """Return it with the log and its line, and with how to get a mapping if it needs one and has none."""
        place = f"{path}, line {self.line}" if self.line else path
        offer = f" {how_to_map(path)}" if isinstance(self, NeedsMapping) and not has_mapping else ""
        return f"Cannot read {place}. {self.cause}{offer}"


class NeedsMapping(Refusal):
    """A refusal that a mapping can answer."""


class Untimed(NeedsMapping):
    """A log has no times that can be used. At any rate, the rest of it can be described."""


def how_to_map(path: Path) -> str:
    return f'For a mapping to edit and pass as --input-columns, run: livetrack info "{path}" --draft mapping.toml'


@contextmanager
def blaming(path: Path, has_mapping: bool) -> Iterator[None]:
    """Make a refusal say it in full."""
    try:
        yield
    except Refusal as refusal:
        refusal.args = (refusal.in_full(path, has_mapping),)
        raise
