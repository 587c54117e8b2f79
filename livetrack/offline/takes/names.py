"""What a take may be called."""

from collections.abc import Sequence

from livetrack.errors import LivetrackError
from livetrack.formats.file_names import is_plain_name

TAKE_SUFFIX = ".mcap"
_LONGEST_BYTES = 240  # which leaves room for a number and a suffix in a file's name


def check_take_name(name: str, performers: Sequence[str] = ()) -> None:
    """Refuse a name that could not begin the names of a take's files, which may also hold those of its performers."""
    added_bytes = max(len(f".{each}".encode()) for each in performers) if len(performers) > 1 else 0
    if not is_plain_name(name, _LONGEST_BYTES - added_bytes):
        raise LivetrackError(
            f"{name[:100]!r} cannot name a take. Use up to 80 letters, digits, spaces and -_.()+, with a letter or "
            "digit at each end, no folder, and none of Windows' reserved names, such as CON."
        )
