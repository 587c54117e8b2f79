"""What `retarget` does when it is given a folder of takes."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from livetrack.cli import options
from livetrack.errors import LivetrackError
from livetrack.formats.time_range import TimeRange
from livetrack.printable import printable

if TYPE_CHECKING:
    from livetrack.cli.progress import Reporter
    from livetrack.offline.retargeted_files import Retargeting

Jobs = Annotated[
    int | None,
    typer.Option(
        metavar="N", callback=options.within(1, 256), help="A folder's takes at once. Default: one a core, up to 8."
    ),
]


def folder_among(paths: list[Path], time_range: TimeRange) -> Path | None:
    """Return the folder that is given as the input, if one is."""
    folder = next((path for path in paths if path.is_dir()), None)
    if folder and len(paths) > 1:
        raise LivetrackError(f"{folder} is a folder, and there are other inputs. Give one folder, or only files.")
    if folder and time_range:
        raise LivetrackError(
            f"{folder} is a folder, whose takes have their own segments. Leave out the range, or give one take."
        )
    return folder


def check_output_folder(output: Path, suffixes: tuple[str, ...]) -> None:
    if output.suffix.lower() in suffixes and not output.is_dir():
        raise LivetrackError(
            f"Each segment gets a file of its own, so give -o a folder, with --format {output.suffix[1:].lower()}. "
            "For one .glb or .fbx that has them all, add --clips."
        )


def export_folder(
    folder: Path,
    output: Path,
    suffix: str,
    retargeting: "Retargeting",
    roles: Mapping[str, str],
    jobs: int | None,
    reporter: "Reporter",
) -> None:
    """Export a folder's kept segments. Whatever failed is named at the end."""
    from livetrack.offline.batch.export import FolderExport

    export = FolderExport(retargeting, roles, output, suffix, reporter.say)
    reporter.begin("Exporting")
    try:
        export.run(folder, jobs, reporter.reading(folder.resolve()), lambda path: print(printable(f"Wrote {path}.")))
    except KeyboardInterrupt:
        reporter.say("Stopped. The same command goes on from here.")
        raise typer.Exit(1) from None
    print(export.report)
    if export.report.failures:
        raise LivetrackError("\n".join(export.report.failures))
