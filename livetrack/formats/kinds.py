"""Telling livetrack's kinds of file apart, so that the wrong one gets the right advice."""

from pathlib import Path
from typing import Literal

from livetrack.errors import LivetrackError, explain_file_errors
from livetrack.formats.take_schema import MAGIC

Kind = Literal["take", "tracker-csv", "matrix-log", "bvh", "avatar", "calibration"]

_ADVICE: dict[Kind, str] = {
    "take": "a take. Play it with replay:{path}, or solve it to get a BVH",
    "tracker-csv": "tracker CSV. Play it with replay:{path}, solve it, or make a calibration with livetrack calibrate",
    "matrix-log": "a log of one device. Give it to livetrack compare or fit-model",
    "bvh": "BVH, which holds solved motion and no devices. Play it with sim:{path}, simulate it, or evaluate it",
    "avatar": "an avatar. Give it to livetrack retarget as --avatar",
    "calibration": "a calibration. Pass it with --calibration",
}
_BY_SUFFIX: dict[str, Kind] = {
    ".mcap": "take",
    ".bvh": "bvh",
    ".json": "calibration",
    ".vrm": "avatar",
    ".glb": "avatar",
}


def kind_of(path: Path) -> Kind:
    """By how it starts, or else by its name."""
    with explain_file_errors(path, "read"), path.open("rb") as file:
        start = file.read(256)
    text = start.removeprefix(b"\xef\xbb\xbf").lstrip().upper()
    if start.startswith(MAGIC):
        return "take"
    if start.startswith(b"glTF"):
        return "avatar"
    if text.startswith((b"HIERARCHY", b"{")):
        return "calibration" if text.startswith(b"{") else "bvh"
    if text.startswith(b"#") and b"FREQ" in text:
        return "matrix-log"
    if path.suffix.lower() not in (*_BY_SUFFIX, ".csv") and b"\0" in start:
        raise LivetrackError(f"{path} is no file that livetrack reads. Give a take, tracker CSV, BVH or calibration.")
    return _BY_SUFFIX.get(path.suffix.lower(), "tracker-csv")


def require_kind(path: Path, *wanted: Kind) -> Kind:
    if (kind := kind_of(path)) not in wanted:
        raise LivetrackError(f"{path} is the wrong kind of file here: it is {_ADVICE[kind].format(path=path)}.")
    return kind
