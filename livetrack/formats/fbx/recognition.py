"""Telling an FBX file by how it starts."""

from livetrack.formats.text import decoded

BINARY_START = b"Kaydara FBX Binary"
START_BYTES = 4096  # room for the comments that come first in ASCII FBX


def starts_as_fbx(start: bytes) -> bool:
    """Return whether the first START_BYTES of a file are those of binary or ASCII FBX."""
    if start.startswith(BINARY_START):
        return True
    lines = decoded(start).lstrip("\ufeff").splitlines()
    return any(line.lstrip().startswith("FBXHeaderExtension:") for line in lines)
