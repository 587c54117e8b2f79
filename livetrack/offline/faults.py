"""Every fault in a recording, found again as it was live."""

from collections.abc import Iterable
from typing import Any

from livetrack.calibration.calibration import Calibration
from livetrack.fitting.slips import Slip, SlipWatch
from livetrack.pipeline.pipeline import ObservedPipeline
from livetrack.pipeline.solution import Solution
from livetrack.tracking.faults import Fault, FaultWatch
from livetrack.tracking.frame import Frame


class FaultLog(ObservedPipeline):
    """A pipeline that keeps a list of what went wrong."""

    def __init__(self, calibration: Calibration | None, lock_feet: bool = True) -> None:
        super().__init__(calibration, lock_feet)
        self.faults: list[Fault] = []
        self.slips: list[Slip] = []
        self._fault_watch = FaultWatch()
        self._slip_watch = SlipWatch(calibration) if calibration else None

    def step(self, frame: Frame) -> Solution | None:
        solution, health = super().step(frame), self.health()
        self.faults += self._fault_watch.observe(frame, health)
        if self._slip_watch and solution:
            self.slips += self._slip_watch.observe(frame, solution, health)
        return solution

    def warnings(self) -> list[str]:
        counted = f"{len(self.faults)} tracking fault{'s were' if len(self.faults) > 1 else ' was'} bridged."
        slipped = [f"At {slip.noticed_s:.1f} s: {slip.describe()}" for slip in self.slips]
        return [f"{counted} livetrack faults lists them."] * bool(self.faults) + slipped


def list_faults(frames: Iterable[Frame], calibration: Calibration | None) -> list[dict[str, Any]]:
    """In order of time. A slip has no end, and starts when it was noticed."""
    log = FaultLog(calibration)
    for frame in frames:
        log.step(frame)
    roles = {mount.device: mount.role for mount in calibration.mounts} if calibration else {}
    found: list[tuple[float, float | None, str, str, str]] = [
        (f.start_s, round(f.end_s, 3), f.device.serial, roles.get(f.device.serial, f.device.role), f.status.label)
        for f in log.faults
    ]
    found += [(slip.noticed_s, None, slip.serial, slip.role, "slipped") for slip in log.slips]
    return [
        {"start_s": round(start_s, 3), "end_s": end_s, "device": serial, "role": role, "fault": fault}
        for start_s, end_s, serial, role, fault in sorted(found, key=lambda row: row[0])
    ]
