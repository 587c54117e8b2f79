"""The command that adds a recorded face to a take."""

from pathlib import Path
from typing import Annotated

import typer

from livetrack.cli import options
from livetrack.cli.options import warn, within
from livetrack.cli.range_flags import with_range_flags
from livetrack.formats.time_range import WHOLE, TimeRange
from livetrack.limits import LONGEST_S
from livetrack.tracking.timecode import TimecodeRate


@with_range_flags
def merge(
    take: Annotated[Path, typer.Argument(metavar="TAKE", help="A take, which is left as it is.")],
    face: Annotated[Path, typer.Argument(metavar="FACE.csv", help="The CSV of a take of Live Link Face.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT.mcap", help="The new take.")],
    offset: Annotated[
        float | None,
        typer.Option(
            metavar="S",
            callback=within(-LONGEST_S, LONGEST_S),
            help="The take's time at the CSV's first row. Default: by timecode.",
        ),
    ] = None,
    timecode_rate: Annotated[
        str | None, typer.Option(metavar="FPS", help="Of the face's timecode. Default: worked out from it.")
    ] = None,
    mirror: Annotated[bool, typer.Option("--mirror", help="Swap the face's left and right.")] = False,
    performer: Annotated[str, typer.Option(metavar="NAME", help="Whose face it is. Default: the first's.")] = "",
    overwrite: options.Overwrite = False,
    time_range: TimeRange = WHOLE,
) -> None:
    """Write a take with a face from Live Link Face added. A range limits the face; the take stays whole.

    Example: livetrack merge recordings/take1.mcap MySlate_1_iPhone.csv -o take1-face.mcap
    """
    from livetrack.offline.merge_face import FaceOptions, merge_face

    placing = FaceOptions(
        offset_s=offset,
        rate=None if timecode_rate is None else TimecodeRate.parse(timecode_rate),
        is_mirrored=mirror,
        performer=performer,
        time_range=time_range,
    )
    for line in merge_face(take, face, output, placing, warn, overwrite):
        print(line)
