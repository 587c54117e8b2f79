"""Names for takes. Whoever gives one, it stays inside its folder and replaces nothing."""

import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from livetrack.errors import LivetrackError

_NAME = re.compile(r"\w([\w .()+-]{0,78}[\w)])?")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[0-9\u00b9\u00b2\u00b3]) *(\..*)?", re.IGNORECASE)
_NUMBERED = re.compile(r"-(\d{3,6})\.(mcap|bvh)", re.IGNORECASE)
_LONGEST_BYTES = 200


def check_take_name(name: str) -> None:
    if not _NAME.fullmatch(name) or _WINDOWS_DEVICE.fullmatch(name) or len(name.encode()) > _LONGEST_BYTES:
        raise LivetrackError(
            f"{name[:100]!r} cannot name a take. Use up to 80 letters, digits, spaces and -_.()+, with a letter or "
            "digit at each end, no folder, and none of Windows' reserved names, such as CON."
        )


def stems_to_try(folder: Path, name: str, is_numbered: bool) -> Iterator[Path]:
    """The name itself, unless it `is_numbered` from the start, then numbers that go on from the highest there."""
    if not is_numbered:
        yield folder / name
    others = [path.name for path in folder.iterdir()] if folder.is_dir() else []
    found = (_NUMBERED.fullmatch(other, len(name)) for other in others if other.lower().startswith(name.lower()))
    for number in count(max((int(match[1]) for match in found if match), default=int(not is_numbered)) + 1):
        yield folder / f"{name}-{number:03}"
