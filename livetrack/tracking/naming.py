"""What performers who have no names are called, and when two names are the same."""

import unicodedata
from functools import lru_cache

from livetrack.limits import MOST_PERFORMERS


def numbered_names(count: int = MOST_PERFORMERS) -> list[str]:
    """Return the names of so many performers who have none of their own: 1, 2 and so on."""
    return [str(number) for number in range(1, count + 1)]


@lru_cache(maxsize=64)  # every tick asks, for every channel
def name_key(name: str) -> str:
    """Return what two performers' names share if they are the same: Windows or macOS would take their files for one."""
    return unicodedata.normalize("NFC", name).casefold()
