"""Cells that hold a whole vector, as Unity prints `(0.1, 1.6, 0.2)` and Unreal `X=10.0 Y=0.0 Z=160.0`."""

import re

_NUMBER = r"(?:[-+]?\d++(?:\.\d*+)?(?:[eE][-+]?\d++)?|[-+]?[nN]a[nN])"
_VECTOR = re.compile(
    rf'"?(?:[(\[] *+{_NUMBER}(?:(?:, *+| ++){_NUMBER}){{2,15}} *+[)\]]'
    rf'|\(?\b[XP]={_NUMBER}(?:[, ]{{1,2}}[YZWR]={_NUMBER}){{2,3}}\)?)"?'
)
_PLACE_HOLDER = "\ufffc"


def flattened(line: str, separator: str) -> str:
    """Return a line with a cell for each number of its vectors."""
    return _VECTOR.sub(lambda vector: separator.join(re.findall(_NUMBER, vector[0])), line)


def widened(header: list[str], line: str, separator: str) -> list[str]:
    """Return a header with a name for each number of the vectors in a line below it, such as `position.x`."""
    cells = _VECTOR.sub(_PLACE_HOLDER, line).strip().split(None if separator == " " else separator)
    vectors = iter(_VECTOR.findall(line))
    if len(cells) != len(header):
        return header
    names = []
    for name, cell in zip(header, cells, strict=True):
        if _PLACE_HOLDER in cell:
            names += [f"{name.strip()}.{part}" for part in _parts(next(vectors, ""))]
        else:
            names.append(name)
    return names


def _parts(vector: str) -> list[str]:
    if "P=" in vector:
        return ["pitch", "yaw", "roll"]
    count = len(re.findall(_NUMBER, vector))
    # Unity and Unreal put w last. Python's libraries, which print square brackets, do not agree on that.
    return list("xyzw"[:count]) if count == 3 or (count == 4 and "[" not in vector) else list(map(str, range(count)))
