"""Commands that work in real time."""

import json
from contextlib import closing
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from livetrack.cli import options
from livetrack.cli.options import within
from livetrack.errors import LivetrackError
from livetrack.osc.addresses import MONITOR_PORT
from livetrack.service.settings import DEFAULT_FPS, DEFAULT_RATE_HZ, RunSettings

Send = Annotated[
    list[str] | None, typer.Option(metavar="URL", help="Stream to vmc://HOST:PORT or osc://HOST:PORT. Repeatable.")
]


def demo(
    monitor: Annotated[bool, typer.Option(help="Open the monitor, where there is a display.")] = True,
    duration: options.Duration = None,
    send: Send = None,
) -> None:
    """Capture a virtual performer, with no hardware, into recordings/.

    Example: livetrack demo --send vmc://127.0.0.1:39539
    """
    from livetrack.cli.terminal import run_service
    from livetrack.service.recorder import take_paths

    name = f"recordings/demo-{datetime.now():%Y%m%d-%H%M%S}"
    stems = (Path(f"{name}-{number}" if number > 1 else name) for number in count(1))
    stem = next(stem for stem in stems if not any(path.exists() for path in take_paths(stem)))
    looping = {"loop": duration is not None}
    run_service(RunSettings("demo", looping, stem, tuple(send or ()), monitor, duration_s=duration))


def run(
    source: options.SourceName = "steamvr",
    record: Annotated[Path | None, typer.Option(metavar="STEM", help="Write STEM.mcap and STEM.bvh.")] = None,
    send: Send = None,
    monitor: Annotated[bool, typer.Option("--monitor", help="Open the monitor.")] = False,
    rate: Annotated[
        float | None,
        typer.Option(
            metavar="HZ",
            callback=within(1, 2000),
            help=f"How often to poll and solve. Default: {DEFAULT_RATE_HZ:g}, or each frame of a replay.",
        ),
    ] = None,
    fps: options.Fps = DEFAULT_FPS,
    duration: options.Duration = None,
    calibration: options.CalibrationFile = None,
    recalibrate: options.Recalibrate = False,
    no_tpose: Annotated[
        bool, typer.Option("--no-tpose", help="Calibrate a headset and controllers from the head's height alone.")
    ] = False,
    fit_body: Annotated[
        bool, typer.Option("--fit-body", help="After calibrating, fit the body to 12 seconds of moving about.")
    ] = False,
    save_calibration: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the calibration as JSON.")] = None,
    role: options.Roles = None,
    speed: Annotated[
        float | None, typer.Option(metavar="X", callback=within(0.01, 1000), help="Play a replay this much faster.")
    ] = None,
    loop: Annotated[bool, typer.Option("--loop", help="Play a replay over and over.")] = False,
    layout: options.LayoutName = None,
    mapping: options.MappingFile = None,
    option: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="Set a parameter of the source. Repeatable.")
    ] = None,
    model: options.ModelName = "ideal",
    seed: options.Seed = 0,
    preset: options.PresetName = "animation",
) -> None:
    """Capture, stream and record, until Ctrl-C.

    Example: livetrack run --record recordings/take1 --monitor
    """
    from livetrack.cli.terminal import run_service

    options.check_one_calibration(calibration, recalibrate)
    given = {"speed": speed, "loop": loop or None, "layout": layout, "mapping": mapping and str(mapping)}
    run_service(
        RunSettings(
            source=source,
            source_options={name: value for name, value in given.items() if value is not None}
            | options.parse_values(option),
            record=record,
            send=tuple(send or ()),
            monitor=monitor,
            rate_hz=rate,
            fps=fps,
            duration_s=duration,
            calibration=calibration,
            recalibrate=recalibrate,
            no_tpose=no_tpose,
            fit_body=fit_body,
            save_calibration=save_calibration,
            roles=options.parse_roles(role),
            preset=preset,
            model=model,
            seed=seed,
        )
    )


def devices(source: options.SourceName = "steamvr", as_json: options.AsJson = False) -> None:
    """List the devices that SteamVR, or another source, sees.

    Example: livetrack devices
    """
    from livetrack.cli.tables import print_table
    from livetrack.compiling import announce_compilation
    from livetrack.service.sources import list_devices, open_source

    with announce_compilation(options.warn), closing(open_source(source, {})) as opened:
        rows = list_devices(opened)
    if as_json:
        print(json.dumps({"devices": rows}, indent=2))
    elif rows:
        print_table([row | {"battery": row["battery"] is not None and f"{row['battery']:.0%}"} for row in rows])
    else:
        print("No devices. Switch them on, and check that SteamVR shows them.")


def monitor(
    port: Annotated[int, typer.Option(metavar="N", help="The UDP port to listen on.")] = MONITOR_PORT,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="The address to listen on; 0.0.0.0 hears other machines.")
    ] = "127.0.0.1",
) -> None:
    """Show a running service in 3D.

    Example: livetrack monitor, and livetrack run --send osc://127.0.0.1:39570
    """
    from livetrack.service.monitor_process import NO_DISPLAY, has_display

    if not has_display():
        raise LivetrackError(NO_DISPLAY)
    try:
        from livetrack.gui.monitor import show_monitor
    except ImportError as error:
        raise LivetrackError(
            f"The monitor cannot load Qt or OpenGL: {error}. See docs/capture.md for what it needs."
        ) from None
    show_monitor(host, port)
