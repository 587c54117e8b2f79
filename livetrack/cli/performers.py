"""The flags that say who is in a recording, and the files that several performers get."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from livetrack.cli import options
from livetrack.formats.files import check_output
from livetrack.limits import MOST_PERFORMERS

PerformerCount = Annotated[
    int | None,
    typer.Option(
        "--performers",
        metavar="N",
        callback=options.within(1, MOST_PERFORMERS),
        help="Sort the devices into N people. A take that was recorded with several needs no flag.",
    ),
]
PerformerName = Annotated[
    str | None, typer.Option("--performer", metavar="NAME", help="Take only this one of several, by name or number.")
]


def parse_roles_of_all(assignments: list[str] | None) -> dict[str, str]:
    """Return the roles of --role. Each performer may have each, which is checked once they are known."""
    return options.parse_roles(assignments, MOST_PERFORMERS)


def check_early(output: Path, suffix: str, overwrite: bool, paths: Sequence[Path], count: int | None) -> None:
    """Refuse an output before the work of sorting, unless it is in the way only of a recording of one performer."""
    from livetrack.formats.kinds import kind_of
    from livetrack.formats.recordings import Recording

    if os.path.lexists(output) and output.suffix.lower() == suffix and not overwrite:
        takes = (Recording(path) for path in paths if kind_of(path) == "take")
        if (count or 1) > 1 or any(take.provenance.performers for take in takes):
            return
    check_output(output, suffix, overwrite, *paths)
