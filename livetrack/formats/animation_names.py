"""The names of a file's animations, and choosing one of them."""

from collections.abc import Iterable
from pathlib import Path

from livetrack.errors import LivetrackError
from livetrack.formats.joint_names import LONGEST_NAME, distinct
from livetrack.printable import listed


class NoAnimation(LivetrackError):
    """A file that was given as a clip has none."""


def distinct_names(given: Iterable[str]) -> tuple[str, ...]:
    """Return a name for each animation: its own, or else its number, from 1."""
    return distinct([name[:LONGEST_NAME] or str(number) for number, name in enumerate(given, start=1)], "_")


def chosen_index(wanted: str | None, names: tuple[str, ...], path: Path) -> int:
    """Return the place of the animation with this name or number, or of the first. "Walk" finds "Armature|Walk"."""
    if not names:
        raise NoAnimation(f"{path} has no animation. If it is an avatar, give it to retarget as --avatar.")
    if wanted is None:
        return 0
    folded = [name.casefold() for name in names]
    numbers = [str(at + 1) for at in range(len(names))]
    for spellings in (names, folded, numbers, [name.rpartition("|")[2] for name in folded]):
        for spelling in (wanted, wanted.strip().casefold()):
            if spelling in spellings:
                return spellings.index(spelling)
    raise LivetrackError(f"{path} has no animation {wanted!r}. Give --animation one of {listed(names, most=40)}.")


def choice_notices(wanted: str | None, names: tuple[str, ...], path: Path) -> list[str]:
    """Return a notice if the first of several animations is taken without having been asked for."""
    if wanted is not None or len(names) < 2:
        return []
    return [f"{path} has the animations {listed(names)}. Taking the first; --animation chooses another."]
