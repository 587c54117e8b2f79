"""What a file's name may hold."""

import re
import unicodedata

# The names that no file can have on Windows.
WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[0-9\u00b9\u00b2\u00b3]) *(\..*)?", re.IGNORECASE)
_JOINERS = "\u200b\u200c\u200d"  # invisible, but part of the spelling in Thai, Persian and the scripts of India


def is_part_of_a_word(character: str) -> bool:
    """Return whether a character is a letter, digit, accent, vowel sign or joiner, of any script."""
    return unicodedata.category(character)[0] in "LMN" or character in _JOINERS
