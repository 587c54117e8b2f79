"""A performer's height, as people type it."""

import re
import unicodedata

from livetrack.errors import LivetrackError

HEIGHTS_M = (1.0, 2.3)
_INCH_M = 0.0254
_INCHES_A_FOOT = 12
_METRES_IN = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": _INCH_M}
_MOST_METRES = 3.0  # a larger number without a unit is in centimetres

# Each word or sign for a unit, with its short name. Keyboards and word processors have several kinds of quote.
_SPELLINGS = {
    r"centimet(re|er)s?": "cm",
    r"met(re|er)s?": "m",
    r"inch(es)?|[\"\u201d]|['\u2019\u2032]{2}": "in",
    r"feet|foot|['\u2019\u2032]": "ft",
}
_NUMBER = r"\d{1,4}(?:\.\d+)?"
_IN_ONE_UNIT = re.compile(rf"({_NUMBER}) ?(m|cm|mm|in)?")
_METRES_AND_CENTIMETRES = re.compile(r"(\d) ?m ?(\d\d) ?(?:cm)?")
_FEET_AND_INCHES = re.compile(rf"(\d) ?ft ?(?:({_NUMBER}) ?(?:in)?)?")


def _metres(text: str) -> float | None:
    """Return the length that a text states, if it states one."""
    plain = " ".join(unicodedata.normalize("NFKC", text).lower().replace(",", ".").split())
    for spelling, unit in _SPELLINGS.items():
        plain = re.sub(spelling, unit, plain)
    if match := _IN_ONE_UNIT.fullmatch(plain):
        number = float(match[1])
        unit = match[2] or ("m" if number <= _MOST_METRES else "cm")
        return number * _METRES_IN[unit]
    if match := _METRES_AND_CENTIMETRES.fullmatch(plain):
        return int(match[1]) + int(match[2]) * _METRES_IN["cm"]
    if match := _FEET_AND_INCHES.fullmatch(plain):
        inches = float(match[2] or 0)
        if inches < _INCHES_A_FOOT:
            return (_INCHES_A_FOOT * int(match[1]) + inches) * _INCH_M
    return None


def parse_height(text: str) -> float:
    """Return the metres in a height such as 1.72, 172 cm or 5ft8."""
    metres = _metres(text)
    shortest_m, tallest_m = HEIGHTS_M
    if metres is None or not shortest_m <= round(metres, 6) <= tallest_m:
        raise LivetrackError(
            f"{text[:40]!r} is not a height from {shortest_m:g} to {tallest_m:g} m. Write it as 1.72, 172cm, 5ft8 or "
            "68in."
        )
    return metres
