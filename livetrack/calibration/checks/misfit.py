"""A misfit: devices that their calibration cannot explain, with the likely cause."""

from dataclasses import dataclass
from enum import Enum

from livetrack.calibration.calibration import Calibration
from livetrack.tracking.faults import FaultBegan
from livetrack.tracking.frame import Status
from livetrack.tracking.mount import Mount

_MOST_IN_A_HEADLINE = 2  # more devices than this are only counted


class Cause(Enum):
    SWAPPED = "swapped"
    TURNED = "turned"
    SLIPPED = "slipped"
    TALLER = "someone else, taller"  # the performer is, than the calibration's body
    SHORTER = "someone else, shorter"
    BACKWARDS = "facing backwards"


_OF_THE_WHOLE_BODY = {
    Cause.TALLER: "The calibration seems to be of someone else, who is shorter than the performer.",
    Cause.SHORTER: "The calibration seems to be of someone else, who is taller than the performer.",
    Cause.BACKWARDS: "The calibration seems to have the body facing backwards.",
}
_OF_DEVICES = {Cause.SWAPPED: "to be swapped", Cause.TURNED: "to have turned", Cause.SLIPPED: "to have slipped"}


@dataclass(frozen=True, eq=False)
class Misfit:
    """The event of a misfit's being noticed, and the state while it lasts."""

    cause: Cause
    mounts: tuple[Mount, ...]  # of the devices to blame; none if it is the whole body that does not fit
    start_s: float
    mended: Calibration | None = None  # with the swapped devices exchanged, if that is all that it takes

    @property
    def headline(self) -> str:
        """A few words that can be read from across the room."""
        if not self.mounts:
            return self.cause.value.partition(",")[0]
        if len(self.mounts) > _MOST_IN_A_HEADLINE:
            return f"{len(self.mounts)} devices {self.cause.value}"
        roles = " and ".join(mount.role.replace("_", " ") for mount in self.mounts)
        return f"{roles} {self.cause.value}"

    @property
    def true_roles(self) -> dict[str, str]:
        """The role in which each swapped device is really worn, by serial number. It is empty if there is no mend."""
        return {mount.device: self.mended.roles[mount.device] for mount in self.mounts} if self.mended else {}

    def describe(self) -> str:
        """Return a sentence on the likely cause."""
        if not self.mounts:
            return _OF_THE_WHOLE_BODY[self.cause]
        *others, last = (f"{mount.device} ({mount.role})" for mount in self.mounts)
        subject = f"{', '.join(others)} and {last} seem" if others else f"{last} seems"
        return f"{subject} {_OF_DEVICES[self.cause]}."

    def describe_mend(self) -> str:
        """Return a sentence on what adopting the mended calibration does."""
        roles = ", ".join(f"{serial} is {role}" for serial, role in self.true_roles.items())
        return f"Exchanged the swapped devices: {roles}."

    def is_about(self, serial: str) -> bool:
        """Return whether this misfit would account for a device's being out of place."""
        return not self.mounts or any(mount.device == serial for mount in self.mounts)

    def explains(self, fault: FaultBegan) -> bool:
        """Return whether a fault is only this misfit again: a device that seems to have jumped, or is out of reach."""
        return fault.status == Status.JUMPED and self.is_about(fault.device.serial)


@dataclass(frozen=True)
class MisfitEnded:
    misfit: Misfit
    end_s: float
    is_mended: bool  # and not merely replaced by a better explanation
