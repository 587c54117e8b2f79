"""Commands that turn animation into virtual recordings."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from livetrack.cli import options
from livetrack.cli.log_flags import NO_FLAGS, with_log_flags
from livetrack.cli.options import warn, within
from livetrack.cli.tables import print_table
from livetrack.formats.files import check_output
from livetrack.formats.logs.options import LogOptions


@with_log_flags
def simulate(
    path: Annotated[Path, typer.Argument(metavar="IN", help="A humanoid BVH, a take or tracker CSV.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="The .csv or .mcap to write.")],
    layout: options.LayoutName = None,
    model: options.ModelName = "ideal",
    latency_ms: Annotated[float | None, typer.Option(metavar="X", callback=within(0, 2000), help="Latency.")] = None,
    drift_mm_s: Annotated[
        float | None, typer.Option(metavar="X", callback=within(-1000, 1000), help="Drift, in a random direction.")
    ] = None,
    noise_mm: Annotated[
        float | None, typer.Option(metavar="X", callback=within(0, 1000), help="White noise on each axis.")
    ] = None,
    rate: Annotated[
        float | None, typer.Option(metavar="HZ", callback=within(1, 2000), help="Samples a second.")
    ] = None,
    seed: options.Seed = 0,
    mapping: options.MappingFile = None,
    truth: Annotated[
        Path | None, typer.Option(metavar="OUT.bvh", help="Also write the true motion, with its opening T-pose.")
    ] = None,
    overwrite: options.Overwrite = False,
    log: LogOptions = NO_FLAGS,
) -> None:
    """Make a virtual recording from a clip or a recording. The flags override the model.

    Example: livetrack simulate recordings/demo.bvh -o sim.csv --layout 10 --model vive
    """
    from livetrack.cli.progress import reporting
    from livetrack.compiling import announce_compilation
    from livetrack.formats.bvh.humanoid_clip import read_humanoid_clip
    from livetrack.formats.documents.layout_toml import load_layout
    from livetrack.formats.documents.mapping_toml import load_mapping
    from livetrack.formats.documents.model_toml import load_model
    from livetrack.formats.kinds import kind_of
    from livetrack.formats.recordings import Recording
    from livetrack.offline.simulate import calibration_beside, simulate_clip, simulate_recording, write_simulation
    from livetrack.simulation.models import stages_of_flags

    check_output(output, (".csv", ".mcap"), overwrite, path)
    if output.suffix.lower() == ".csv":
        check_output(calibration_beside(output), ".json", overwrite)
    if truth:
        check_output(truth, ".bvh", overwrite, path)
    hardware = load_model(model)
    with reporting() as reporter, announce_compilation(reporter.say):
        if kind_of(path) == "bvh":
            worn = load_layout(layout or "6")
            clip = read_humanoid_clip(path, load_mapping(mapping))
            for warning in clip.warnings:
                reporter.say(warning)
            simulation = simulate_clip(clip.standing(), worn, hardware, seed)
        else:
            options.refuse("a recording has its devices already", layout=layout, mapping=mapping, truth=truth)
            simulation = simulate_recording(
                Recording(path, {}, reporter.reading(path), log), hardware, seed, reporter.say
            )
        overridden = simulation.model.overridden(stages_of_flags(latency_ms, rate, drift_mm_s, noise_mm))
        written = write_simulation(
            replace(simulation, model=overridden), output, truth, f"simulate:{path}", reporter.say
        )
    print(*written, sep="\n")


def rig(
    path: Annotated[Path, typer.Argument(metavar="IN.bvh", help="A humanoid BVH.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT", help="Save the mapping (.toml), or the clip on our rig (.bvh)."),
    ] = None,
    mapping: options.MappingFile = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Show how a BVH's rig maps to livetrack's bones.

    Example: livetrack rig dance.bvh -o mapping.toml
    """
    from livetrack.animation.performance import Performance
    from livetrack.calibration.summary import stature_m
    from livetrack.formats.bvh.humanoid_clip import read_humanoid_clip
    from livetrack.formats.bvh.writer import write_bvh
    from livetrack.formats.documents.mapping_toml import load_mapping, save_mapping

    if output:
        check_output(output, (".toml", ".bvh"), overwrite, path)
    clip = read_humanoid_clip(path, load_mapping(mapping))
    for warning in clip.warnings:
        warn(warning)
    found = clip.rig
    print(
        f"One unit is {found.metres_per_unit:.4g} m, which makes it {stature_m(found.body):.2f} m tall. "
        f"{found.up_axis} is up. The T-pose comes from its {'rest pose' if found.rests_as_a_body else 'motion'}."
    )
    print_table([{"bone": bone, "joint": joint} for bone, joint in clip.hints().joints.items()])
    if output and output.suffix.lower() == ".toml":
        save_mapping(output, clip.hints())
        print(f"Wrote {output}. Edit it, then pass it as --mapping.")
    elif output:
        write_bvh(output, Performance.of(clip.standing()))
        print(f"Wrote {output}: the clip on livetrack's rig, standing on the floor.")


@with_log_flags
def fit_model(
    path: Annotated[Path, typer.Argument(metavar="IN", help="A real recording, best of devices that stand still.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT.toml", help="The model to write.")],
    role: options.Roles = None,
    overwrite: options.Overwrite = False,
    log: LogOptions = NO_FLAGS,
) -> None:
    """Fit a hardware model to a real recording.

    Example: livetrack fit-model recordings/still.mcap -o my-rig.toml
    """
    from livetrack.compiling import announce_compilation
    from livetrack.evaluation.streams import model_fit
    from livetrack.evaluation.streams.stream import read_streams
    from livetrack.formats.documents.model_toml import save_model
    from livetrack.formats.recordings import Recording

    check_output(output, ".toml", overwrite, path)
    with announce_compilation(warn):
        stages, checks = model_fit.fit_model(read_streams(Recording(path, options.parse_roles(role), log=log), warn))
    save_model(output, stages)
    print("Jitter and autocorrelation along x, y and z, about each device's slow trend:")
    print_table(checks)
    if creeps := [stage.values["limit_mm"] for stage in stages if stage.kind == "drift"]:
        print(f"The trend crept by up to {max(creeps):.1f} mm, which the model repeats as its drift stage.")
    if any(check["was"] == "moving" for check in checks):
        print("A moving device shows only its fastest noise, and no drift. For the rest, record it standing still.")
    print(f"Wrote {output}. One recording cannot show latency or tilt: add those stages if you know them.")


def plugins(as_json: options.AsJson = False) -> None:
    """List the plug-ins and the filters, with their parameters.

    Example: livetrack plugins
    """
    from livetrack.animation.filters.settings import FILTERS
    from livetrack.plugins import describe, describe_plugins

    described = [*describe_plugins(), *(describe("filter", *each) for each in FILTERS.items())]
    if as_json:
        print(json.dumps({"plugins": described}, indent=2))
        return
    for plugin in described:
        print(f"{plugin['kind']} {plugin['name']}: {plugin['summary']}")
        for each in plugin["parameters"]:
            default = f"{json.dumps(each['default'])} {each['unit']}".strip()
            print(f"    {each['name']} = {default}: {'; '.join(filter(None, (each['meaning'], each['allowed'])))}")
