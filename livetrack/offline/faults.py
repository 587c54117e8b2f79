"""Every fault in a recording, found again as it was live."""

import math
from collections.abc import Iterable
from typing import Any

from livetrack.animation.filters.settings import Filters
from livetrack.calibration.calibration import Calibration
from livetrack.fitting.slips import Slip, SlipWatch
from livetrack.limits import SHORTEST_GAP_S
from livetrack.pipeline.pipeline import ObservedPipeline
from livetrack.pipeline.presets import ANIMATION, Preset
from livetrack.pipeline.solution import Solution
from livetrack.tracking.faults import Fault, FaultWatch
from livetrack.tracking.frame import Frame


class FaultLog(ObservedPipeline):
    """A pipeline that keeps a list of what went wrong."""

    def __init__(
        self, calibration: Calibration | None, preset: Preset = ANIMATION, filters: Filters | None = None
    ) -> None:
        super().__init__(calibration, preset, filters=filters)
        self.faults: list[Fault] = []
        self.slips: list[Slip] = []
        self.holes: list[tuple[float, float]] = []  # spells with no frames at all
        self.anything_tracked, self._last_time = False, math.inf
        self._fault_watch = FaultWatch()
        self._slip_watch = SlipWatch(calibration) if calibration else None

    def step(self, frame: Frame) -> Solution | None:
        solution, health = super().step(frame), self.health()
        self.faults += self._fault_watch.observe(frame, health)
        if frame.time - self._last_time > SHORTEST_GAP_S:
            self.holes.append((self._last_time, frame.time))
        self._last_time = frame.time
        self.anything_tracked = self.anything_tracked or not health.all()
        if self._slip_watch and solution:
            self.slips += self._slip_watch.observe(*self.unsmoothed(frame, solution), health)
        return solution

    def warnings(self) -> list[str]:
        count = len(self.faults) + len(self.holes)
        slipped = [f"Before {slip.noticed_s:.1f} s: {slip.describe()}" for slip in self.slips]
        return [f"Tracking faults bridged: {count}. livetrack faults lists them."] * bool(count) + slipped


def list_faults(frames: Iterable[Frame], calibration: Calibration | None) -> list[dict[str, Any]]:
    """In order of time. A slip has no end, and is listed where it was noticed."""
    log = FaultLog(calibration)
    for frame in frames:
        log.step(frame)
    roles = calibration.roles if calibration else {}

    def row(start_s: float, end_s: float | None, serial: str, role: str, fault: str, note: str = "") -> dict[str, Any]:
        times = {"start_s": round(start_s, 3), "end_s": end_s and round(end_s, 3)}
        return times | {"device": serial, "role": roles.get(serial, role), "fault": fault, "note": note}

    rows = [row(f.start_s, f.end_s, f.device.serial, f.device.role, f.status.label) for f in log.faults]
    rows += [row(*hole, "", "", "no samples") for hole in log.holes]
    rows += [row(s.noticed_s, None, s.serial, s.role, "slipped", f"by {s.amount}, before this time") for s in log.slips]
    return sorted(rows, key=lambda found: found["start_s"])
