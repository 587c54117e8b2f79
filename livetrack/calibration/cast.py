"""The performers who share a run or a take."""

from dataclasses import dataclass

from livetrack.calibration.calibration import Calibration


@dataclass(frozen=True, eq=False)
class Member:
    """One of several performers. Those who have no name of their own are called 1, 2 and so on."""

    name: str
    devices: tuple[str, ...] = ()  # the serial numbers that are theirs, whether or not the calibration has them
    calibration: Calibration | None = None
