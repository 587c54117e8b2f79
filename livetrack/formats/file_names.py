"""What a file's name may hold, and where takes usually are."""

import re
import unicodedata

USUAL_FOLDER = "recordings"
# The names that no file can have on Windows.
WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[0-9\u00b9\u00b2\u00b3]) *(\..*)?", re.IGNORECASE)
_PLAIN_NAME = re.compile(r"[a_]([a_ .()+-]{0,78}[a_)])?")  # where "a" stands for any part of a word
_JOINERS = "\u200b\u200c\u200d"  # invisible, but part of the spelling in Thai, Persian and the scripts of India


def is_part_of_a_word(character: str) -> bool:
    """Return whether a character is a letter, digit, accent, vowel sign or joiner, of any script."""
    return unicodedata.category(character)[0] in "LMN" or character in _JOINERS


def is_plain_name(name: str, longest_bytes: int) -> bool:
    """Return whether a name is up to 80 letters, digits, spaces and -_.()+, which any system takes as a file's."""
    outline = "".join("a" if is_part_of_a_word(character) else character for character in name)
    is_allowed = _PLAIN_NAME.fullmatch(outline) and not WINDOWS_DEVICE.fullmatch(name)
    return bool(is_allowed) and len(name.encode()) <= longest_bytes
