"""The ways in which a log is refused."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from livetrack.errors import LivetrackError


class Refusal(LivetrackError):
    """Why a log cannot be read and what to do, in words that `blaming` completes with the log's name."""

    def __init__(self, cause: str, line: int = 0) -> None:
        super().__init__(cause)
        self.cause = cause
        self.line = line


class NeedsMapping(Refusal):
    """A refusal that a mapping can answer. A draft has the `proposed` keys, for the user to confirm."""

    def __init__(self, cause: str, line: int = 0, **proposed: Any) -> None:
        super().__init__(cause, line)
        self.proposed = proposed


class Undecided(NeedsMapping):
    """A log leaves open something that cannot be guessed. With the `stand_in` options, the rest can be described."""

    def __init__(self, cause: str, **stand_in: Any) -> None:
        super().__init__(cause)
        self.stand_in = stand_in


def how_to_map(path: Path) -> str:
    return f'For a mapping to edit and pass as --input-columns, run: livetrack info "{path}" --draft mapping.toml'


@contextmanager
def blaming(path: Path, has_mapping: bool) -> Iterator[None]:
    """Make a refusal name the log and its line, and say how to get a mapping if it needs one and has none."""
    try:
        yield
    except Refusal as refusal:
        place = f"{path}, line {refusal.line}" if refusal.line else path
        offer = f" {how_to_map(path)}" if isinstance(refusal, NeedsMapping) and not has_mapping else ""
        refusal.args = (f"Cannot read {place}. {refusal.cause}{offer}",)
        raise
