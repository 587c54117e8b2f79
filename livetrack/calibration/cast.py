"""The performers who share a run or a take."""

from collections.abc import Iterable
from dataclasses import dataclass

from livetrack.calibration.calibration import Calibration


@dataclass(frozen=True)
class CastMember:
    """One of several performers. Those who have no name of their own are called 1, 2 and so on."""

    name: str
    devices: tuple[str, ...] = ()  # the serial numbers that they were given, whether or not they are calibrated
    calibration: Calibration | None = None

    @property
    def serials(self) -> frozenset[str]:
        """The serial numbers of the devices that they were given, and of those in their calibration."""
        return frozenset(self.devices).union(self.calibration.roles if self.calibration else ())


def roles_in(cast: Iterable[CastMember]) -> dict[str, str]:
    """Return the role of each device in anyone's calibration, by serial number."""
    return {serial: role for each in cast if each.calibration for serial, role in each.calibration.roles.items()}
