"""Calibrations as JSON."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONES, humanoid
from livetrack.calibration.calibration import Calibration
from livetrack.errors import LivetrackError
from livetrack.formats.documents.json_files import check_format, read_json, write_json
from livetrack.limits import MOST_DEVICES
from livetrack.tracking.mount import Mount
from livetrack.tracking.roles import PROP, parse_role

FORMAT, VERSION = "livetrack-calibration", 1
_LARGEST_BODY_M = 10.0


def calibration_to_json(calibration: Calibration) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "version": VERSION,
        "body": dict(zip(BONES, calibration.body.rest_positions.tolist(), strict=True)),
        "mounts": [
            {"device": m.device, "role": m.role, "position": m.position.tolist(), "rotation": m.rotation.tolist()}
            for m in calibration.mounts
        ],
        "floor_y": calibration.floor_y,
        "uncertainty_m": calibration.uncertainty_m,
    }


def _numbers(values: Any, count: int, what: str) -> Floats:
    usable = isinstance(values, list) and len(values) == count and all(type(v) in (int, float) for v in values)
    if not usable or not all(abs(value) < 1e9 for value in values):
        wanted = "a finite number" if count == 1 else f"a list of {count} finite numbers"
        raise LivetrackError(f"{what} must be {wanted}.")
    return np.array(values, float)


def _point_m(values: Any, what: str) -> Floats:
    point = _numbers(values, 3, what)
    if abs(point).max() > _LARGEST_BODY_M:
        raise LivetrackError(f"{what} is {values}, far too large for a body. Give it in metres.")
    return point


def _mount(entry: Any) -> Mount:
    if not isinstance(entry, dict) or not all(isinstance(entry.get(key), str) for key in ("device", "role")):
        raise LivetrackError('Each mount needs a "device", a "role", a "position" and a "rotation".')
    device = entry["device"]
    rotation = _numbers(entry.get("rotation"), 4, f"The rotation of {device}")
    if abs(np.linalg.norm(rotation) - 1.0) > 0.1:
        raise LivetrackError(f"The rotation of {device} must be a unit quaternion, in the order x, y, z, w.")
    return Mount(
        device, parse_role(entry["role"]), _point_m(entry.get("position"), f"The position of {device}"), rotation
    )


def _parse(document: Any) -> Calibration:
    check_format(document, FORMAT, VERSION, "livetrack calibrate")
    body, entries = document.get("body"), document.get("mounts")
    if missing := [bone for bone in BONES if not isinstance(body, dict) or bone not in body]:
        raise LivetrackError(f'"body" lacks {", ".join(missing)}. Give all 22 joints.')
    if isinstance(entries, list) and len(entries) > MOST_DEVICES:
        raise LivetrackError(f"It has more than {MOST_DEVICES} mounts. Remove those that are not worn.")
    mounts = [_mount(entry) for entry in (entries if isinstance(entries, list) else [])]
    mounts = [mount for mount in mounts if mount.role != PROP]
    if not mounts:
        raise LivetrackError('"mounts" names no device on the body. List at least one.')
    for serial in (serials := [mount.device for mount in mounts]):
        if serials.count(serial) > 1:
            raise LivetrackError(f"{serial} has two mounts. Remove one.")
    floor_y, uncertainty_m = (_numbers([document.get(k, 0.0)], 1, f'"{k}"')[0] for k in ("floor_y", "uncertainty_m"))
    rest = np.array([_point_m(document["body"][bone], f"The position of {bone}") for bone in BONES])
    return Calibration(humanoid(rest), tuple(mounts), float(floor_y), abs(float(uncertainty_m)))


def calibration_from_json(document: Any, origin: Path) -> Calibration:
    try:
        return _parse(document)
    except LivetrackError as error:
        raise LivetrackError(f"Cannot use the calibration in {origin}. {error}") from None


def read_calibration_json(path: Path) -> Calibration:
    return calibration_from_json(read_json(path), path)


def save_calibration(calibration: Calibration, path: str | os.PathLike[str]) -> None:
    """Write a calibration as JSON, replacing any file of that name."""
    write_json(Path(path), calibration_to_json(calibration))
