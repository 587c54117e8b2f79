"""The flags that set an avatar's stance width and arm spacing."""

from typing import Annotated

import typer

from livetrack.animation.retargeting.spacing import ARMS_DEG, STANCE_DEG
from livetrack.cli.options import within

StanceWidth = Annotated[
    float | None,
    typer.Option(
        metavar="DEGREES", callback=within(*STANCE_DEG), help="Turn the avatar's legs outwards. It is remembered."
    ),
]
ArmSpacing = Annotated[
    float | None,
    typer.Option(
        metavar="DEGREES", callback=within(*ARMS_DEG), help="Turn the avatar's arms outwards. It is remembered."
    ),
]
