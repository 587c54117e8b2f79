"""What sets one of several performers apart from someone who is alone."""

from typing import NamedTuple


class Place(NamedTuple):
    name: str
    is_listed: bool  # the settings list their devices, so no pose changes those
    is_sorted: bool  # their devices are known as the run begins

    @property
    def label(self) -> str:
        """What the user's messages call them."""
        return f"Performer {self.name}" if self.name.isdecimal() else self.name
