"""A performer's body, and where each device sits on it."""

from dataclasses import dataclass

from livetrack.arrays import Floats, frozen
from livetrack.body.skeleton import Skeleton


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


@dataclass(frozen=True, eq=False)
class Calibration:
    body: Skeleton  # the 22-bone humanoid, standing on y = 0
    mounts: tuple[Mount, ...]
    floor_y: float = 0.0  # the floor's height in the devices' space; the pipeline moves it to 0
    # How far the body and mounts may be from the truth. The solver trusts the devices accordingly.
    uncertainty_m: float = 0.0
