"""Options that several commands share, and the checks on their values."""

import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated

import typer

from livetrack.errors import LivetrackError


def within(lowest: float, highest: float) -> Callable[[typer.CallbackParam, float | None], float | None]:
    def check(parameter: typer.CallbackParam, value: float | None) -> float | None:
        if value is not None and not lowest <= value <= highest:
            raise LivetrackError(f"{parameter.opts[0]} is {value:g}. Give a number from {lowest:g} to {highest:g}.")
        return value

    return check


Fps = Annotated[float, typer.Option(metavar="N", callback=within(1, 1000), help="The BVH's frame rate.")]
Duration = Annotated[
    float | None, typer.Option(metavar="S", callback=within(0.001, 1e7), help="Stop after this many seconds.")
]
CalibrationFile = Annotated[
    Path | None, typer.Option("--calibration", metavar="FILE", help="Use this calibration, or the one in this take.")
]
Recalibrate = Annotated[
    bool, typer.Option("--recalibrate", help="Ignore the take's own calibration and use its first T-pose.")
]
Roles = Annotated[
    list[str] | None,
    typer.Option("--role", metavar="SERIAL=ROLE", help="Say where a device is worn, e.g. LHR-1234=waist. Repeatable."),
]
SourceName = Annotated[str, typer.Option("--source", metavar="SRC", help="steamvr, replay:FILE, sim:CLIP.bvh or demo.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the output if it exists.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON and nothing else.")]
RecordingFile = Annotated[Path, typer.Argument(metavar="IN", help="A take (.mcap) or tracker CSV.")]
LayoutName = Annotated[
    str | None,
    typer.Option("--layout", metavar="NAME", help="Virtual trackers: 3, 5, 6 (default), 10, 11, gait or a file."),
]
ModelName = Annotated[str, typer.Option("--model", metavar="NAME", help="A hardware model: ideal, vive or a file.")]
Seed = Annotated[int, typer.Option(metavar="N", callback=within(0, 2**63), help="The model's random seed.")]
MappingFile = Annotated[
    Path | None, typer.Option("--mapping", metavar="FILE", help="A mapping file for the clip's rig.")
]
PresetName = Annotated[
    str,
    typer.Option(
        "--preset", metavar="NAME", help="animation, or measurement: no foot locks or smoothing, a weak prior."
    ),
]


def parse_values(assignments: Iterable[str] | None) -> dict[str, object]:
    """KEY=VALUE for a plug-in. A value that is no number, true or false is text."""
    values: dict[str, object] = {}
    for assignment in assignments or ():
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals):
            raise LivetrackError(f"{assignment!r} sets no parameter. Write KEY=VALUE; livetrack plugins lists them.")
        try:
            values[key] = json.loads(text)
        except ValueError:
            values[key] = text
    return values


def parse_roles(assignments: list[str] | None) -> dict[str, str]:
    from livetrack.tracking.roles import PROP, parse_role

    roles: dict[str, str] = {}
    for assignment in assignments or ():
        serial, _, text = (part.strip() for part in assignment.rpartition("="))
        if not serial:
            raise LivetrackError(
                f"--role {assignment} names no device. Write SERIAL=ROLE; livetrack devices lists them."
            )
        role = parse_role(text)
        if serial in roles or (role != PROP and role in roles.values()):
            raise LivetrackError(f"--role {assignment} repeats a device or a role. Give each once.")
        roles[serial] = role
    return roles


def refuse(reason: str, **given: object) -> None:
    """Options that would do nothing here."""
    if flags := [f"--{name.replace('_', '-')}" for name, value in given.items() if value]:
        raise LivetrackError(f"Leave out {' and '.join(flags)}: {reason}.")


def check_one_calibration(calibration: Path | None, recalibrate: bool) -> None:
    if calibration and recalibrate:
        raise LivetrackError("--calibration and --recalibrate contradict each other. Give one of them.")


def warn(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
