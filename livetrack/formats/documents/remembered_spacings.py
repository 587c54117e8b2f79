"""Each avatar's stance width and arm spacing, kept in the user's state folder."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from livetrack.animation.retargeting.avatar import Avatar
from livetrack.animation.retargeting.spacing import Spacing
from livetrack.errors import LivetrackError, explain_file_errors
from livetrack.formats.documents.json_files import check_format, read_json, write_json
from livetrack.formats.documents.remembered_calibrations import remembered_folder
from livetrack.formats.files import allow_replacing
from livetrack.printable import printable

FORMAT = "livetrack-spacing"
VERSION = 1


def spacing_path(name: str, avatar: Avatar) -> Path:
    """Return an avatar's file. It is known by its name and its bones' lengths, so it may be moved or repainted."""
    positions = avatar.bone_positions
    pairs = [("LeftUpperLeg", "LeftLowerLeg"), ("LeftLowerLeg", "LeftFoot"), ("LeftUpperArm", "LeftLowerArm")]
    lengths_mm = [round(1000.0 * float(np.linalg.norm(positions[start] - positions[end]))) for start, end in pairs]
    digest = hashlib.sha256(ascii((name.casefold(), lengths_mm)).encode()).hexdigest()[:16]
    return remembered_folder().with_name("avatars") / f"{digest}.json"


def read_spacing(path: Path) -> Spacing:
    document = read_json(path)
    try:
        check_format(document, FORMAT, VERSION, "--stance-width or --arm-spacing")
        values = [document.get(field, 0.0) for field in Spacing._fields]
        if not all(type(value) in (int, float) and abs(value) < 1e6 for value in values):
            raise LivetrackError('Give "stance_deg" and "arms_deg" as numbers of degrees.')
        return Spacing(*map(float, values)).checked()
    except LivetrackError as error:
        raise LivetrackError(f"Cannot use the spacing in {path}. {error}") from None


def write_spacing(name: str, avatar: Avatar) -> None:
    """Remember the spacing that an avatar has. With none, it is forgotten."""
    path = spacing_path(name, avatar)
    if any(avatar.spacing):
        allow_replacing(path)
        write_json(path, {"format": FORMAT, "version": VERSION, "avatar": name, **avatar.spacing._asdict()})
    else:
        with explain_file_errors(path, "write"):
            path.unlink(missing_ok=True)


def with_remembered_spacing(name: str, avatar: Avatar) -> tuple[Avatar, list[str]]:
    """Return an avatar with any spacing that is remembered for it, and a warning if that cannot be read."""
    path = spacing_path(name, avatar)
    try:
        if not path.is_file():
            return avatar, []
        spacing = read_spacing(path)
    except (LivetrackError, OSError) as error:
        return avatar, [printable(f"{name} gets no stance width or arm spacing. {error}")]
    return replace(avatar, spacing=spacing), []
