"""The avatars that a command is given: one for everyone, and any that are one performer's own."""

from pathlib import Path
from typing import TYPE_CHECKING

from livetrack.errors import LivetrackError
from livetrack.tracking.naming import name_key

if TYPE_CHECKING:
    from livetrack.formats.avatars import AvatarFile


def files_by_performer(texts: list[str] | None, flag: str) -> dict[str, Path]:
    """Return the files of a flag that is given as NAME=FILE."""
    files = {}
    for text in texts or ():
        name, _, file = (part.strip() for part in text.partition("="))
        if not (name and file):
            raise LivetrackError(f"{flag} {text} does not say whose it is. Write NAME=FILE, or a number for NAME.")
        if name_key(name) in files:
            raise LivetrackError(f"{flag} is given twice for {name}. Give each performer one.")
        files[name_key(name)] = Path(file).expanduser()  # no shell expands a ~ that follows =
    return files


def load_own_avatars(paths: dict[str, Path], mappings: dict[str, Path]) -> dict[str, "AvatarFile"]:
    """Open each performer's avatar, with any mapping that is given under the same name."""
    from livetrack.formats.avatars import load_avatar
    from livetrack.formats.documents.mapping_toml import load_mapping

    if spare := sorted(mappings.keys() - paths.keys()):
        raise LivetrackError(f"{spare[0]} has a mapping and no avatar. Give --avatar-of {spare[0]}=FILE too.")
    return {
        name: load_avatar(path, load_mapping(mappings.get(name)), f"--avatar-mapping-of {name}=FILE")
        for name, path in paths.items()
    }
