"""All that one step of a pipeline found."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from livetrack.animation.filters.ground import Space
from livetrack.arrays import Bools, Floats, Ints
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.checks.misfit import Misfit
from livetrack.calibration.checks.watch import Finding
from livetrack.pipeline.offsets import Offset, OffsetEnded
from livetrack.pipeline.solution import Solution
from livetrack.tracking.faults import TrackingEvent
from livetrack.tracking.frame import Frame, Status
from livetrack.tracking.handover import HandedOver
from livetrack.tracking.shifts import NO_MEND, Mend, Shift, ShiftEnded


@dataclass(frozen=True, eq=False)
class Calibrated:
    """This step is the first with another calibration than the pipeline began with, or last had."""

    calibration: Calibration
    remarks: tuple[str, ...] = ()  # what the user should know of how it was found
    is_casual: bool = False  # from a pose in which the performer may only have been waiting


Event = Calibrated | HandedOver | TrackingEvent | Shift | ShiftEnded | Offset | OffsetEnded | Finding
_MISSING = np.array([Status.DISCONNECTED])


class StepResult(NamedTuple):
    """All that one step found, which later steps leave as it is. It is a tuple because every frame makes one."""

    frame: Frame  # as it was given, but with any shift of the space undone
    health: Ints  # a Status for each of the frame's devices
    fit_errors_m: Floats  # how far each is from where the body carries it; NaN if it is not in use
    events: Sequence[Event] = ()
    calibration: Calibration | None = None
    # The rest keep their defaults while there is no body.
    solution: Solution | None = None
    mount_slots: Ints = np.zeros(0, int)  # where each of the calibration's devices is in the frame, or -1
    planted: Sequence[int] = (0, 0)  # 1 or 0, for the left and the right foot
    space: Space = Space()  # from where the devices are to where the body is
    misfit: Misfit | None = None  # for as long as one lasts
    shift: Shift | None = None  # likewise
    mend: Mend = NO_MEND  # from where the devices were reported to where the frame has them

    @property
    def headset_from_mended(self) -> Floats | None:
        """The pose (7) that takes the frame's poses to the space in which the headset is reported, if that differs."""
        return None if self.mend.headset == NO_MEND.headset else self.mend.headset.inverse().pose

    def trusted_mounts(self) -> Bools:
        """Return whether each of the calibration's devices is there and well."""
        health = np.concatenate((self.health, _MISSING))  # which the slot -1 of a missing device picks
        return health[self.mount_slots] == int(Status.OK)  # NumPy is slow to read an enum

    def roles(self) -> list[str]:
        """Return the role of each of the frame's devices, which is the calibration's where that has one."""
        calibrated = self.calibration.roles if self.calibration else {}
        return [calibrated.get(device.serial, device.role) for device in self.frame.devices]
