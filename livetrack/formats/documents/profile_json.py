"""A performer's profile as JSON."""

from pathlib import Path
from typing import Any

from livetrack.calibration.person import KnownBody
from livetrack.calibration.profile import Profile
from livetrack.errors import LivetrackError
from livetrack.formats.documents.calibration_json import (
    body_from_json,
    body_to_json,
    shape_covariance_from_json,
    shape_covariance_to_json,
)
from livetrack.formats.documents.json_files import check_format, read_json, write_json

FORMAT = "livetrack-profile"
VERSION = 1
_ROOT = "_covariance_root_m"  # follows a body's key


def _known_body(document: dict[str, Any], key: str) -> KnownBody:
    body = body_from_json(document.get(key), key)
    return KnownBody(body, shape_covariance_from_json(document.get(key + _ROOT), key + _ROOT))


def _parse(document: Any) -> Profile:
    check_format(document, FORMAT, VERSION, "livetrack calibrate --profile")
    name = document.get("name")
    if not isinstance(name, str):
        raise LivetrackError('"name" must be text.')
    takes = document.get("takes", [])
    if not (isinstance(takes, list) and all(isinstance(take, str) for take in takes)):
        raise LivetrackError('"takes" must be a list of texts.')
    return Profile(
        name=name,
        in_use=_known_body(document, "in_use"),
        best=_known_body(document, "best"),
        previous=_known_body(document, "previous") if "previous" in document else None,
        takes=tuple(takes),
    )


def read_profile_json(path: Path) -> Profile:
    document = read_json(path)
    try:
        return _parse(document)
    except LivetrackError as error:
        raise LivetrackError(f"Cannot use the profile in {path}. {error}") from None


def write_profile_json(profile: Profile, path: Path) -> None:
    """Write a profile, which replaces any file of that name only once it is whole."""
    document: dict[str, Any] = {"format": FORMAT, "version": VERSION, "name": profile.name}
    for key, known in {"in_use": profile.in_use, "best": profile.best, "previous": profile.previous}.items():
        if known:
            document[key] = body_to_json(known.body)
            document[key + _ROOT] = shape_covariance_to_json(known.shape_covariance)
    write_json(path, document | {"takes": list(profile.takes)})
