"""Where one device sits on a body."""

from dataclasses import dataclass

from livetrack.arrays import Floats, frozen
from livetrack.tracking.roles import BONE_OF_ROLE


@dataclass(frozen=True, eq=False)
class Mount:
    """A device's pose in the frame of the bone that its role rides on."""

    device: str  # the serial number
    role: str
    position: Floats
    rotation: Floats

    def __post_init__(self) -> None:
        object.__setattr__(self, "position", frozen(self.position))
        object.__setattr__(self, "rotation", frozen(self.rotation))

    @property
    def bone(self) -> int:
        """The index of the bone that it rides on."""
        return BONE_OF_ROLE[self.role]
