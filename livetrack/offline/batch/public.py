"""The export of a folder, for Python and for the viewer."""

import os
from pathlib import Path

from livetrack.animation.staging import Staging
from livetrack.errors import LivetrackError, unknown_name
from livetrack.formats.avatars import load_avatar
from livetrack.formats.documents.mapping_toml import load_mapping
from livetrack.formats.performances import SUFFIXES
from livetrack.formats.recordings import Recording
from livetrack.formats.saving import Saving
from livetrack.limits import FRAME_RATES_HZ
from livetrack.offline.batch.export import ExportReport, FolderExport
from livetrack.offline.batch.jobs import no_clip, unheard
from livetrack.offline.retargeted_files import Retargeting
from livetrack.offline.route import Route
from livetrack.offline.solve import SolveOptions
from livetrack.progress import Progress, ignore_progress

FilePath = str | os.PathLike[str]


def export_takes(
    folder: FilePath,
    output: FilePath,
    *,
    format: str = "glb",
    avatar: FilePath | None = None,
    avatar_mapping: FilePath | None = None,
    root_motion: bool | None = None,
    stance_width: float | None = None,
    arm_spacing: float | None = None,
    calibration: FilePath | None = None,
    refine: bool = False,
    fps: float = 60.0,
    recentre: bool = False,
    treadmill: bool = False,
    hands: bool = False,
    overwrite: bool = False,
    jobs: int | None = None,
    progress: Progress = ignore_progress,
) -> ExportReport:
    """Export every kept segment of a folder of takes that is out of date, as `livetrack retarget FOLDER` does.

    A bad take does not stop the others, and is among the report's failures. `progress` may stop the work by raising.
    """
    if (suffix := f".{format}".lower()) not in SUFFIXES:
        raise unknown_name("format", format, (each[1:] for each in SUFFIXES))
    if not FRAME_RATES_HZ[0] <= fps <= FRAME_RATES_HZ[1]:
        raise LivetrackError(f"fps is {fps}. Give a number from {FRAME_RATES_HZ[0]:g} to {FRAME_RATES_HZ[1]:g}.")
    if jobs is not None and jobs < 1:
        raise LivetrackError(f"jobs is {jobs}. Give 1 or more, or leave it out for one a core.")
    avatar_paths = [Path(avatar)] if avatar else []
    hints = load_mapping(Path(avatar_mapping) if avatar_mapping else None)
    avatars = [
        load_avatar(path, hints, root_motion=root_motion).adjusted(stance_width, arm_spacing) for path in avatar_paths
    ]
    retargeting = Retargeting(
        route=Route(SolveOptions(fps, refine), unheard, Path(calibration) if calibration else None),
        open_clip=no_clip,
        open_recording=Recording,
        own_avatars={},
        avatars=avatars,
        staging=Staging(recentre=recentre, treadmill=treadmill),
        hands=hands,
        saving=Saving(overwrite=overwrite),
        inputs=avatar_paths,
    )
    export = FolderExport(retargeting, {}, Path(output), suffix, unheard)
    export.report.notices.extend(notice for each in avatars for notice in each.notices)
    export.run(Path(folder), jobs, progress)
    if (stance_width, arm_spacing) != (None, None) and (export.report.written or export.report.up_to_date):
        for each in avatars:
            each.remember_spacing_or_warn(export.report.notices.append)
    return export.report
