"""What sets one of several performers apart from someone who is alone."""

from typing import NamedTuple


def label_of(name: str) -> str:
    """Return what the user's messages call the performer, of several, who has this name."""
    return f"Performer {name}" if name.isdecimal() else name


class Place(NamedTuple):
    name: str
    is_listed: bool  # the settings list their devices, so no pose changes those
    is_sorted: bool  # their devices are known as the run begins

    @property
    def label(self) -> str:
        return label_of(self.name)
