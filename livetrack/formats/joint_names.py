"""Giving each joint a name of its own."""

from collections import Counter
from collections.abc import Iterable, Sequence

from livetrack.printable import listed


def distinct(names: Sequence[str], separator: str, taken: Iterable[str] = ()) -> tuple[str, ...]:
    """Return the names with a number after each that is `taken` or has come before, so that no two are alike."""
    used = set(taken)
    reserved = used | set(names)
    numbers = Counter[str]()
    result = []
    for name in names:
        own = name
        while own in used or (own != name and own in reserved):
            numbers[name] += 1
            own = f"{name}{separator}{numbers[name] + 1}"
        used.add(own)
        result.append(own)
    return tuple(result)


def renaming_warnings(subject: object, names: Sequence[str], new_names: Sequence[str]) -> list[str]:
    """Return what to tell of a file in which joints share a name, if any do."""
    counts = Counter(names)
    shared = [name for name, count in counts.items() if name and count > 1]
    if not shared:
        return []
    renamed = [new for name, new in zip(names, new_names, strict=True) if name in shared and new != name]
    return [
        f"{subject} has several joints called {listed(shared)}. livetrack tells them apart as {listed(renamed)}. "
        "Other programs may mix them up, unless you give each a name of its own."
    ]
