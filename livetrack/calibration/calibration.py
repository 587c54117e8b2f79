"""A performer's body, and where each device sits on it."""

import math
from dataclasses import dataclass

import numpy as np

from livetrack.arrays import Floats, Ints
from livetrack.body.skeleton import Skeleton
from livetrack.tracking.frame import Device
from livetrack.tracking.mount import Mount
from livetrack.tracking.shifts import NO_MEND, Mend


@dataclass(frozen=True, eq=False)
class Calibration:
    body: Skeleton  # the 22-bone humanoid, standing on y = 0
    mounts: tuple[Mount, ...]
    floor_y: float = 0.0  # the floor's height in the devices' space; the pipeline moves it to 0
    # How far the body and mounts may be from the truth. The solver trusts the devices accordingly.
    uncertainty_m: float = 0.0
    shape_covariance: Floats | None = None  # how well the body is known, as in a KnownBody, where that is stated
    # The rest is of one recording, and is never stored.
    first_mend: Mend = NO_MEND  # takes its first frame to the space in which this was found
    posed_s: float = -math.inf  # when the pose that set that space was found in it

    @property
    def roles(self) -> dict[str, str]:
        """Each device's role, by serial number."""
        return {mount.device: mount.role for mount in self.mounts}

    def slots_in(self, devices: tuple[Device, ...]) -> Ints:
        """Where each mount's device is among these, or -1."""
        slots = {device.serial: slot for slot, device in enumerate(devices)}
        return np.array([slots.get(mount.device, -1) for mount in self.mounts])
