"""Commands that work on files."""

import json
from pathlib import Path
from typing import Annotated

import typer

from livetrack.cli import options
from livetrack.cli.options import warn
from livetrack.cli.tables import print_table
from livetrack.formats.files import check_output
from livetrack.service.settings import DEFAULT_FPS


def solve(
    path: options.RecordingFile,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT.bvh", help="The BVH to write.")],
    fps: options.Fps = DEFAULT_FPS,
    calibration: options.CalibrationFile = None,
    recalibrate: options.Recalibrate = False,
    role: options.Roles = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Turn a take or tracker CSV into BVH.

    Example: livetrack solve recordings/take1.mcap -o walk.bvh --fps 30
    """
    from livetrack.compiling import announce_compilation
    from livetrack.formats.recordings import Recording
    from livetrack.offline.solve import choose_calibration, solve_to_bvh

    options.check_one_calibration(calibration, recalibrate)
    check_output(output, ".bvh", overwrite, path)
    recording = Recording(path, options.parse_roles(role))
    with announce_compilation(warn):
        chosen = choose_calibration(recording, calibration, recalibrate, warn)
        frame_count = solve_to_bvh(recording, chosen, output, fps, warn)
    print(f"Wrote {output}: {frame_count} frames at {fps:g} a second.")


def calibrate(
    path: options.RecordingFile,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT.json", help="The calibration to write.")],
    recalibrate: options.Recalibrate = False,
    role: options.Roles = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Save a recording's calibration: the take's own, or else one from its first T-pose.

    Example: livetrack calibrate recordings/take1.mcap -o me.json
    """
    from livetrack.compiling import announce_compilation
    from livetrack.formats.calibration_json import save_calibration
    from livetrack.formats.recordings import Recording
    from livetrack.offline.solve import choose_calibration

    check_output(output, ".json", overwrite, path)
    with announce_compilation(warn):
        save_calibration(
            choose_calibration(Recording(path, options.parse_roles(role)), None, recalibrate, warn), output
        )
    print(f"Wrote {output}.")


def export(
    path: options.RecordingFile,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT.csv", help="The tracker CSV to write.")],
    overwrite: options.Overwrite = False,
) -> None:
    """Write a take's raw samples as tracker CSV.

    Example: livetrack export recordings/take1.mcap -o take1.csv
    """
    from livetrack.offline.export import export_csv

    check_output(output, ".csv", overwrite, path)
    print(f"Wrote {output}: {export_csv(path, output, warn)} samples.")


def info(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="A take, tracker CSV, BVH or calibration.")],
    as_json: options.AsJson = False,
) -> None:
    """Describe a file.

    Example: livetrack info recordings/demo.mcap
    """
    from livetrack.offline.describe import describe_file

    description = describe_file(path)
    if as_json:
        print(json.dumps(description, indent=2))
        return
    for warning in description.pop("warnings"):
        warn(warning)
    _print_fields(description, "")


def _print_fields(fields: dict[str, object], indent: str) -> None:
    for name, value in fields.items():
        if value and isinstance(value, dict):
            print(f"{indent}{name}:")
            _print_fields(value, indent + "  ")
        elif value and isinstance(value, list):
            print(f"{indent}{name}:")
            print_table(value, indent + "  ")
        else:
            print(f"{indent}{name}: {'none' if value is None or value == [] else value}")
