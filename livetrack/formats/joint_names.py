"""Giving each joint a name of its own."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from livetrack.printable import listed

LONGEST_NAME = 1000  # characters, of a joint in a file that is read


def distinct(
    names: Sequence[str], separator: str, taken: Iterable[str] = (), key: Callable[[str], str] = str
) -> tuple[str, ...]:
    """Return the names with a number after each that is `taken` or has come before, so that no two share a `key`."""
    used = set(map(key, taken))
    reserved = used | set(map(key, names))
    numbers = Counter[str]()
    result = []
    for name in names:
        own = name
        while key(own) in used or (own != name and key(own) in reserved):
            numbers[key(name)] += 1
            own = f"{name}{separator}{numbers[key(name)] + 1}"
        used.add(key(own))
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
