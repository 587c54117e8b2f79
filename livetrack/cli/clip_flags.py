"""The flags of the commands that read clips as well as takes."""

from typing import Annotated

import typer

from livetrack.cli.options import within
from livetrack.service.settings import FRAME_RATES

AnimationName = Annotated[
    str | None, typer.Option(metavar="NAME", help="Which of a glTF's or an FBX's animations. Default: the first.")
]
ClipRate = Annotated[
    float | None,
    typer.Option(metavar="N", callback=within(*FRAME_RATES), help="The frame rate. Default: a clip's own, or 60."),
]
