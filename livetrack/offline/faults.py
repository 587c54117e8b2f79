"""Every fault in a recording, read from the events of its steps."""

from collections.abc import Iterable
from typing import Any

from livetrack.calibration.calibration import Calibration
from livetrack.calibration.checks.slips import Slip
from livetrack.pipeline.pipeline import PerformerPipeline
from livetrack.pipeline.result import StepResult
from livetrack.tracking.faults import FaultBegan, FaultEnded, Gap
from livetrack.tracking.frame import Frame


class FaultList:
    """What went wrong in the steps that it has been shown."""

    def __init__(self) -> None:
        self._gaps: list[Gap] = []
        self.anything_tracked = False
        self._ends_s: dict[FaultBegan, float | None] = {}  # None while a fault lasts
        self._slips: list[Slip] = []
        self._last_time = 0.0

    def add(self, result: StepResult) -> None:
        self._last_time = result.frame.time
        self.anything_tracked = self.anything_tracked or not result.health.all()
        for event in result.events:
            match event:
                case FaultBegan():
                    self._ends_s[event] = None
                case FaultEnded():
                    self._ends_s[event.fault] = event.end_s
                case Gap():
                    self._gaps.append(event)
                case Slip():
                    self._slips.append(event)

    def warnings(self) -> list[str]:
        """Return the list in brief, for the end of a solve."""
        count = len(self._ends_s) + len(self._gaps)
        bridged = [f"Tracking faults bridged: {count}. livetrack faults lists them."] if count else []
        return bridged + [f"Before {slip.noticed_s:.1f} s: {slip.describe()}" for slip in self._slips]

    def rows(self, calibration: Calibration | None) -> list[dict[str, Any]]:
        """Return the whole list in order of time. A slip has no end, and is listed where it was noticed."""
        roles = calibration.roles if calibration else {}

        def row(
            start_s: float, end_s: float | None, serial: str, role: str, fault: str, note: str = ""
        ) -> dict[str, Any]:
            times = {"start_s": round(start_s, 3), "end_s": end_s and round(end_s, 3)}
            return times | {"device": serial, "role": roles.get(serial, role), "fault": fault, "note": note}

        rows = []
        for fault, ended_s in self._ends_s.items():
            end_s = self._last_time if ended_s is None else ended_s
            rows.append(row(fault.start_s, end_s, fault.device.serial, fault.device.role, fault.status.label))
        for gap in self._gaps:
            rows.append(row(gap.start_s, gap.end_s, "", "", "no samples"))
        for slip in self._slips:
            rows.append(
                row(slip.noticed_s, None, slip.serial, slip.role, "slipped", f"by {slip.amount}, before this time")
            )
        return sorted(rows, key=lambda found: found["start_s"])


def list_faults(frames: Iterable[Frame], calibration: Calibration | None) -> list[dict[str, Any]]:
    """Return a row for each fault that a live run of these frames would have found."""
    pipeline = PerformerPipeline(calibration)
    faults = FaultList()
    for frame in frames:
        faults.add(pipeline.step(frame))
    return faults.rows(calibration)
