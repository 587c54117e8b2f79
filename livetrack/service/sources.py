"""Opening a source by its name."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from livetrack.errors import LivetrackError
from livetrack.formats.wav.naming import sound_path
from livetrack.plugins import configured, declared_parameters, load_plugin
from livetrack.service.settings import RunSettings
from livetrack.tracking.frame import Device, Status
from livetrack.tracking.source import Source


def _plugin_name(text: str) -> str:
    if Path(text).is_file() and Path(text).suffix:
        raise LivetrackError(f"{text} is a file. Write the source as replay:{text}, or sim:{text} for a BVH.")
    return text.partition(":")[0]


def source_options(settings: RunSettings) -> dict[str, object]:
    """Return the source's options. One that has a parameter `performers` or `fingers` is told what the run asks for."""
    name = _plugin_name(settings.source)
    declared = declared_parameters(load_plugin("source", name))
    options = dict(settings.source_options)
    count = settings.performer_count or len(settings.performers)
    if count and "performers" in declared:
        options.setdefault("performers", count)
    if settings.fingers and "fingers" in declared:
        options["fingers"] = True
    elif settings.fingers and not _has_fingers_unasked(name, settings):
        raise LivetrackError(
            f"--fingers, or the settings' fingers = true, reads hands from SteamVR, and the source {name} has none to "
            "give. Pass --no-fingers, or take them from another program with --merge, such as --merge vmc:39540."
        )
    return options


def _has_fingers_unasked(source_name: str, settings: RunSettings) -> bool:
    """Return whether fingers may come without the source's being asked: from a replayed take, or a merged program."""
    return source_name == "replay" or bool(settings.merge) or any(each.merge for each in settings.performers)


def sound_left_behind(settings: RunSettings) -> list[str]:
    """Return a notice if a run records or acts over the replay of a take that has sound."""
    name, _, file = settings.source.partition(":")
    if name != "replay" or not (settings.record or settings.merge):
        return []
    sound = sound_path(Path(file).expanduser().with_suffix(""))
    if not sound.is_file():
        return []
    notice = f"A replay neither plays nor records the take's sound, {sound}, and a new take gets a new timecode."
    if settings.merge:
        notice += " To keep both, record the face in Live Link Face, and add its CSV with livetrack merge."
    return [notice]


def open_source(text: str, options: Mapping[str, object]) -> Source:
    """Open the source NAME or NAME:ARGUMENT. Its plug-in gets the argument, if any, and the options by keyword."""
    return open_with_argument(configured("source", _plugin_name(text), options), text)


def open_with_argument(opener: Callable[..., Any], text: str) -> Any:
    """Call the plug-in of NAME or NAME:ARGUMENT, with the argument if it takes one."""
    name, _, argument = text.partition(":")
    parameters = inspect.signature(opener).parameters
    wanted = [p.name for p in parameters.values() if p.kind is not p.KEYWORD_ONLY]
    if bool(argument) != bool(wanted):
        cause = f"lacks its {wanted[0]}" if wanted else "takes nothing after its name"
        raise LivetrackError(f"{name!r} {cause}. Write it as {':'.join([name, *map(str.upper, wanted)])}.")
    return opener(argument) if argument else opener()


def _described(device: Device) -> dict[str, Any]:
    return {key: value for key, value in asdict(device).items() if key not in ("correction", "wrist")}


def list_devices(source: Source) -> list[dict[str, Any]]:
    frame = source.poll(0.0)
    rows = [
        _described(device) | {"status": Status(status).label, "battery": None if math.isnan(level) else round(level, 2)}
        for device, (status, level) in zip(frame.devices, frame.samples[["status", "battery"]].tolist(), strict=True)
    ]
    return rows + [_described(device) | {"status": "ignored", "battery": None} for device in source.ignored]
