"""Footplants as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from livetrack.animation.footplants import Plant, merged
from livetrack.errors import LivetrackError
from livetrack.formats.documents.json_files import check_format, read_json, write_json
from livetrack.formats.kinds import require_kind

FORMAT = "livetrack-footplants"
VERSION = 1


def save_plants(path: Path, plants: Sequence[Plant], frame_count: int) -> None:
    write_json(path, {"format": FORMAT, "version": VERSION, "frames": frame_count, "plants": list(map(asdict, plants))})


def _plant(entry: Any, frame_count: int) -> Plant:
    fields = {"joint": str, "first_frame": int, "last_frame": int}
    if not isinstance(entry, dict) or any(type(entry.get(name)) is not kind for name, kind in fields.items()):
        raise LivetrackError(f'Give each plant a "joint", a whole "first_frame" and a "last_frame", unlike {entry}.')
    plant = Plant(entry["joint"], entry["first_frame"], entry["last_frame"], edited=entry.get("edited") is True)
    if not 0 <= plant.first_frame <= plant.last_frame < frame_count:
        raise LivetrackError(f"Frames run from 0 to {frame_count - 1}, the first before the last. Mend {entry}.")
    return plant


def load_plants(path: Path) -> tuple[list[Plant], int]:
    """Return a file's plants, with those of one joint that overlap made one, and the frame count of their BVH."""
    require_kind(path, "footplants", "calibration")  # any JSON: its "format" is checked below
    document = read_json(path)
    try:
        check_format(document, FORMAT, VERSION, "livetrack footplants")
        if type(document.get("frames")) is not int or not isinstance(document.get("plants"), list):
            raise LivetrackError('Give "frames", the length of the BVH, and a list of "plants".')
        listed = [_plant(entry, document["frames"]) for entry in document["plants"]]
    except LivetrackError as error:
        raise LivetrackError(f"Cannot use the footplants in {path}. {error}") from None
    return merged(listed), document["frames"]
