"""The flags that say who is in a recording."""

from typing import Annotated

import typer

from livetrack.cli import options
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
