"""Everything that one turn of the live loop hands to its outputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from livetrack.animation.filters.ground import Space
from livetrack.animation.filters.settings import Filters
from livetrack.arrays import Floats, Ints
from livetrack.calibration.calibration import Calibration
from livetrack.pipeline.solution import Solution
from livetrack.tracking.frame import Frame

RecordingState = Literal["off", "recording", "failed"]


@dataclass(frozen=True, slots=True, eq=False)
class Tick:
    elapsed_s: float  # by the wall clock, since the run began
    frame: Frame
    health: Ints  # a Status for each device
    fit_errors_m: Floats
    calibration: Calibration | None
    solution: Solution | None
    prompt: str  # what the performer should do, if anything
    recording: RecordingState
    rate_hz: float
    step_s: float
    raw_frame: Frame | None = None  # what the source gave, where a model has changed it into `frame`
    space: Space = field(default_factory=Space)  # where the devices are, seen from the body
    filters: Filters = field(default_factory=Filters)
    recentrings: int = 0  # how many have been asked for
    is_provisional: bool = False  # another calibration is on its way
    take: str = ""  # the name of the one being recorded
    wall_time: float = 0.0  # of the poll, in seconds since 1970
    take_s: float = 0.0  # how long it has run
    planted: Sequence[int] = (0, 0)  # whether the left and the right foot are
    chosen_roles: Mapping[str, str] = field(default_factory=dict)  # by serial number
    control_port: int = 0
    is_counting_down: bool = False  # to a take
    notice: str = ""  # the last thing that the user was told

    def roles(self) -> list[str]:
        """Each device's role: the calibration's where it has one."""
        calibrated = self.calibration.roles if self.calibration else {}
        return [calibrated.get(device.serial, device.role) for device in self.frame.devices]
