"""Opening a source by its name."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from livetrack.errors import LivetrackError
from livetrack.plugins import configured
from livetrack.tracking.frame import Device, Status
from livetrack.tracking.source import Source


def open_source(text: str, options: Mapping[str, object]) -> Source:
    """Open the source NAME or NAME:ARGUMENT. Its plug-in gets the argument, if any, and the options by keyword."""
    if Path(text).is_file() and Path(text).suffix:
        raise LivetrackError(f"{text} is a file. Write the source as replay:{text}, or sim:{text} for a BVH.")
    return open_with_argument(configured("source", text.partition(":")[0], options), text)


def open_with_argument(opener: Callable[..., Any], text: str) -> Any:
    """Call the plug-in of NAME or NAME:ARGUMENT, with the argument if it takes one."""
    name, _, argument = text.partition(":")
    parameters = inspect.signature(opener).parameters
    wanted = [p.name for p in parameters.values() if p.kind is not p.KEYWORD_ONLY]
    if bool(argument) != bool(wanted):
        raise LivetrackError(f"{text!r} is not a source. Write it as {':'.join([name, *map(str.upper, wanted)])}.")
    return opener(argument) if argument else opener()


def _described(device: Device) -> dict[str, Any]:
    return {key: value for key, value in asdict(device).items() if key != "correction"}


def list_devices(source: Source) -> list[dict[str, Any]]:
    frame = source.poll(0.0)
    rows = [
        _described(device) | {"status": Status(status).label, "battery": None if math.isnan(level) else round(level, 2)}
        for device, (status, level) in zip(frame.devices, frame.samples[["status", "battery"]].tolist(), strict=True)
    ]
    return rows + [_described(device) | {"status": "ignored", "battery": None} for device in source.ignored]
