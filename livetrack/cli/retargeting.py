"""The command that puts motion on avatars."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from livetrack.cli import options
from livetrack.cli.log_flags import NO_FLAGS, with_log_flags
from livetrack.cli.profiles import person_from_flags
from livetrack.errors import LivetrackError, unknown_name
from livetrack.formats.files import batch_outputs, check_output
from livetrack.formats.logs.options import LogOptions
from livetrack.printable import printable
from livetrack.service.settings import DEFAULT_FPS, FRAME_RATES


@with_log_flags
def retarget(
    paths: Annotated[list[Path], typer.Argument(metavar="IN", help="Takes, tracker CSV or humanoid BVH.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="OUT", help="The .bvh, .glb or .fbx to write, or a folder.")
    ],
    avatar: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A VRM, binary glTF or BVH. Default: the performer's own body.")
    ] = None,
    avatar_mapping: Annotated[Path | None, typer.Option(metavar="FILE", help="A mapping file for the avatar.")] = None,
    file_format: Annotated[
        str | None, typer.Option("--format", metavar="NAME", help="For a folder: bvh, glb (default) or fbx.")
    ] = None,
    hands: Annotated[bool, typer.Option("--hands", help="Keep what the hands touch.")] = False,
    recentre: options.Recentre = False,
    in_place: options.InPlace = False,
    filters: options.FilterTexts = None,
    smoothing: options.Smoothing = None,
    refine: options.Refine = False,
    line_up: options.LineUp = False,
    fps: Annotated[
        float | None,
        typer.Option(
            metavar="N", callback=options.within(*FRAME_RATES), help="The frame rate. Default: a BVH's own, or 60."
        ),
    ] = None,
    rotation_order: options.RotationOrder = None,
    calibration: options.CalibrationFile = None,
    profile: options.ProfileName = None,
    height: options.Height = None,
    role: options.Roles = None,
    mapping: options.MappingFile = None,
    blender: Annotated[str | None, typer.Option(metavar="PROGRAM", help="The Blender that makes FBX.")] = None,
    overwrite: options.Overwrite = False,
    log: LogOptions = NO_FLAGS,
) -> None:
    """Put takes or clips on an avatar, as BVH, glTF or FBX.

    Example: livetrack retarget recordings/demo.mcap --avatar me.vrm -o walk.glb

    Or: livetrack retarget take1.mcap take2.mcap -o unity --format fbx
    """
    from livetrack.animation.performance import Performance
    from livetrack.animation.staging import Staging
    from livetrack.cli.progress import reporting
    from livetrack.compiling import announce_compilation
    from livetrack.formats.avatars import load_avatar
    from livetrack.formats.documents.mapping_toml import load_mapping
    from livetrack.formats.fbx.blender import find_blender
    from livetrack.formats.kinds import kind_of
    from livetrack.formats.performances import SUFFIXES, save_performances
    from livetrack.formats.recordings import Recording
    from livetrack.offline.damage import check_replacement
    from livetrack.offline.line_up import leads_s
    from livetrack.offline.retarget import retarget as on_avatar
    from livetrack.offline.route import Route, clip_performance
    from livetrack.offline.solve import SolveOptions

    if (suffix := f".{file_format or 'glb'}".lower()) not in SUFFIXES:
        raise unknown_name("format", file_format, (each[1:] for each in SUFFIXES))
    outputs = batch_outputs(paths, output, suffix, is_folder=not output.suffix)
    for path in outputs:
        check_output(path, suffix if file_format else SUFFIXES, overwrite, *paths, *filter(None, [avatar]))
    if outputs[0].suffix.lower() != ".bvh":
        options.refuse("no BVH is written", rotation_order=rotation_order)
    if not avatar:
        options.refuse("there is no --avatar", hands=hands, avatar_mapping=avatar_mapping)
    if all(kind_of(path) == "bvh" for path in paths):
        options.refuse(
            "a BVH is solved already", refine=refine, calibration=calibration, role=role, profile=profile, height=height
        )
    if line_up:
        options.refuse("it would put the partners in one place", recentre=recentre, in_place=in_place)
        options.refuse("partners are several people", profile=profile, height=height)
    person = person_from_flags(profile, height, calibration, refine)
    leads = leads_s(paths) if line_up else [0.0] * len(paths)
    program = find_blender(blender) if outputs[0].suffix.lower() == ".fbx" else None
    how = SolveOptions(fps or DEFAULT_FPS, refine, filters=options.parse_filters(filters, smoothing))
    staging = Staging(recentre=recentre, in_place=in_place)
    failures: list[str] = []
    with reporting() as reporter, announce_compilation(reporter.say):
        target = load_avatar(avatar, load_mapping(avatar_mapping)) if avatar else None
        for notice in target.notices if target else ():
            reporter.say(notice)

        def performance_of(path: Path, its_output: Path) -> Performance:
            if kind_of(path) == "bvh":
                return clip_performance(path, load_mapping(mapping), how.filters, fps, reporter.say)
            recording = Recording(path, options.parse_roles(role), reporter.reading(path), log)
            check_replacement(recording, its_output)
            return Route(how, reporter.say, calibration, person=person).performance(recording)

        def results() -> Iterator[tuple[Path, Performance]]:
            for path, its_output, lead_s in zip(paths, outputs, leads, strict=True):
                try:
                    performance = performance_of(path, its_output)
                    performance = performance.delayed(round(lead_s / performance.frame_time_s))
                    yield its_output, on_avatar(performance, target, staging, how.filters, hands)
                except LivetrackError as error:  # one bad input does not stop a batch
                    failures.append(str(error))

        save_performances(
            results(), target, program, overwrite, lambda path: print(printable(f"Wrote {path}.")), rotation_order
        )
    if failures:
        raise LivetrackError("\n".join(failures))
