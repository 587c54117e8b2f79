"""Calibrations as JSON."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from livetrack.arrays import Floats
from livetrack.body.humanoid import BONES, humanoid
from livetrack.body.shape import SHAPE_NAMES
from livetrack.body.skeleton import Skeleton
from livetrack.calibration.calibration import Calibration
from livetrack.errors import LivetrackError
from livetrack.formats.documents.json_files import check_format, read_json, write_json
from livetrack.formats.files import allow_replacing
from livetrack.limits import MOST_DEVICES
from livetrack.tracking.mount import Mount
from livetrack.tracking.roles import PROP, parse_role

FORMAT = "livetrack-calibration"
VERSION = 1
_LARGEST_BODY_M = 10.0
_LARGEST_NUMBER = 1e9  # anything beyond counts as infinite
_UNIT_LENGTH_TOLERANCE = 0.1  # of a quaternion, which may have been typed with few decimals
_COVARIANCE_KEY = "shape_covariance_root_m"
_ROOT_DECIMALS = 6
_LEAST_VARIANCE_M2 = 1e-12  # a length that is known exactly has no Cholesky factor


def _mount_to_json(mount: Mount) -> dict[str, Any]:
    return {
        "device": mount.device,
        "role": mount.role,
        "position": mount.position.tolist(),
        "rotation": mount.rotation.tolist(),
    }


def shape_covariance_to_json(covariance: Floats) -> dict[str, list[float]]:
    """Return the rows of a covariance's Cholesky factor L, in metres, by the names of the shape's numbers.

    Whatever is rounded or edited in it, L Lᵀ is a covariance.
    """
    root = np.linalg.cholesky(covariance + _LEAST_VARIANCE_M2 * np.eye(len(SHAPE_NAMES))).round(_ROOT_DECIMALS)
    return {name: root[row, : row + 1].tolist() for row, name in enumerate(SHAPE_NAMES)}


def body_to_json(body: Skeleton) -> dict[str, list[float]]:
    return dict(zip(BONES, body.rest_positions.tolist(), strict=True))


def calibration_to_json(calibration: Calibration) -> dict[str, Any]:
    document = {
        "format": FORMAT,
        "version": VERSION,
        "body": body_to_json(calibration.body),
        "mounts": list(map(_mount_to_json, calibration.mounts)),
        "floor_y": calibration.floor_y,
        "uncertainty_m": calibration.uncertainty_m,
    }
    if calibration.shape_covariance is not None:
        document[_COVARIANCE_KEY] = shape_covariance_to_json(calibration.shape_covariance)
    return document


def _is_finite_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < _LARGEST_NUMBER


def _number(value: Any, what: str) -> float:
    if not _is_finite_number(value):
        raise LivetrackError(f"{what} must be a finite number.")
    return float(value)


def _numbers(values: Any, count: int, what: str) -> Floats:
    if not (isinstance(values, list) and len(values) == count and all(map(_is_finite_number, values))):
        raise LivetrackError(f"{what} must be a list of {count} finite numbers.")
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
    if abs(np.linalg.norm(rotation) - 1.0) > _UNIT_LENGTH_TOLERANCE:
        raise LivetrackError(f"The rotation of {device} must be a unit quaternion, in the order x, y, z, w.")
    role = parse_role(entry["role"])
    position = _point_m(entry.get("position"), f"The position of {device}")
    return Mount(device, role, position, rotation)


def _worn_mounts(entries: Any) -> tuple[Mount, ...]:
    """Return the mounts that a calibration lists, less those of props."""
    if not isinstance(entries, list):
        entries = []
    if len(entries) > MOST_DEVICES:
        raise LivetrackError(f"It has more than {MOST_DEVICES} mounts. Remove those that are not worn.")
    mounts = tuple(mount for mount in map(_mount, entries) if mount.role != PROP)
    if not mounts:
        raise LivetrackError('"mounts" names no device on the body. List at least one.')
    serials = [mount.device for mount in mounts]
    for serial in serials:
        if serials.count(serial) > 1:
            raise LivetrackError(f"{serial} has two mounts. Remove one.")
    return mounts


def body_from_json(body: Any, key: str) -> Skeleton:
    """Return the body that `body_to_json` stored. A refusal names the `key` that held it."""
    missing = [bone for bone in BONES if not isinstance(body, dict) or bone not in body]
    if missing:
        raise LivetrackError(f'"{key}" lacks {", ".join(missing)}. Give all {len(BONES)} joints.')
    return humanoid(np.array([_point_m(body[bone], f"The position of {bone}") for bone in BONES]))


def shape_covariance_from_json(rows: Any, key: str) -> Floats:
    """Return the covariance that `shape_covariance_to_json` stored. A refusal names the `key` that held it."""
    if not isinstance(rows, dict):
        raise LivetrackError(f'"{key}" must be a table with a row for each of {", ".join(SHAPE_NAMES)}.')
    root = np.zeros((len(SHAPE_NAMES), len(SHAPE_NAMES)))
    for row, name in enumerate(SHAPE_NAMES):
        root[row, : row + 1] = _numbers(rows.get(name), row + 1, f'"{name}" in "{key}"')
    if abs(root).max() > _LARGEST_BODY_M:
        raise LivetrackError(f'"{key}" is far too large for a body. Give it in metres.')
    return root @ root.T


def _stated_covariance(document: dict[str, Any]) -> Floats | None:
    if _COVARIANCE_KEY not in document:
        return None
    try:
        return shape_covariance_from_json(document[_COVARIANCE_KEY], _COVARIANCE_KEY)
    except LivetrackError as error:
        raise LivetrackError(f"{error} The calibration also works without that key.") from None


def _parse(document: Any) -> Calibration:
    check_format(document, FORMAT, VERSION, "livetrack calibrate")
    return Calibration(
        body=body_from_json(document.get("body"), "body"),
        mounts=_worn_mounts(document.get("mounts")),
        floor_y=_number(document.get("floor_y", 0.0), '"floor_y"'),
        uncertainty_m=abs(_number(document.get("uncertainty_m", 0.0), '"uncertainty_m"')),
        shape_covariance=_stated_covariance(document),
    )


def calibration_from_json(document: Any, origin: Path) -> Calibration:
    try:
        return _parse(document)
    except LivetrackError as error:
        raise LivetrackError(f"Cannot use the calibration in {origin}. {error}") from None


def read_calibration_json(path: Path) -> Calibration:
    return calibration_from_json(read_json(path), path)


def write_calibration_json(calibration: Calibration, path: Path) -> None:
    write_json(path, calibration_to_json(calibration))


def save_calibration(calibration: Calibration, path: str | os.PathLike[str]) -> None:
    """Write a calibration as JSON, replacing any file of that name."""
    allow_replacing(Path(path))
    write_calibration_json(calibration, Path(path))
