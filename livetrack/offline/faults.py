"""Every fault in a recording, read from the events of its steps."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from livetrack.calibration.calibration import Calibration
from livetrack.calibration.checks.misfit import Cause, Misfit, MisfitEnded
from livetrack.calibration.checks.slips import Slip
from livetrack.pipeline.offsets import Offset, OffsetEnded
from livetrack.pipeline.pipeline import PerformerPipeline
from livetrack.pipeline.result import StepResult
from livetrack.tracking.faults import Cut, FaultBegan, FaultEnded, Gap
from livetrack.tracking.frame import Frame, Status
from livetrack.tracking.handover import HandedOver
from livetrack.tracking.leaps import TOGETHER_S
from livetrack.tracking.shifts import Shift, ShiftEnded

_DATING_S = 0.5  # how closely a misfit's start and end are known
_WORTH_KEEPING_S = 3.0  # of a recording, outside a misfit
_SAME_CAUSE_S = 3.0  # an offset and a misfit that begin within this of each other are one mishap
_Lasting = TypeVar("_Lasting")


def _remedy(misfit: Misfit, is_throughout: bool) -> str:
    """Return what can be done about a misfit once it has been recorded."""
    if misfit.mended:
        flags = " ".join(f"--role {serial}={role}" for serial, role in misfit.true_roles.items())
        if not is_throughout:
            return f"Take that part from a second solve, which exchanges them all through the recording: pass {flags}"
        return f"To exchange them all through the recording, pass {flags}"
    return (
        "If that was so in the recording's own calibration pose, pass --recalibrate, and no --calibration. "
        "Otherwise calibrate and record again."
    )


class FaultList:
    """What went wrong in the steps that it has been shown. Its times count from the first of them."""

    def __init__(self) -> None:
        self._gaps: list[Gap] = []
        self.anything_tracked = False
        self._ends_s: dict[FaultBegan, float | None] = {}  # None while a fault lasts
        self._slips: list[Slip] = []
        self._handovers: dict[HandedOver, float] = {}  # when each first happened
        self._misfit_ends_s: dict[Misfit, float | None] = {}
        self._shift_ends_s: dict[Shift, float | None] = {}
        self._offset_ends_s: dict[Offset, float | None] = {}
        self._cuts: list[Cut] = []
        self._mending_s: list[tuple[float, float]] = []  # the spells in which a shift's mend was catching up with it
        self._first_time = math.inf
        self._last_time = 0.0

    def add(self, result: StepResult) -> None:
        self._first_time = min(self._first_time, result.frame.time)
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
                case HandedOver():
                    self._handovers.setdefault(event, result.frame.time)
                case Cut():
                    self._cuts.append(event)
                case Shift():
                    self._shift_ends_s[event] = None
                    self._mending_s.append((event.start_s, event.noticed_s))
                case ShiftEnded():
                    self._end_shift(event)
                case Offset():
                    self._offset_ends_s[event] = None
                case OffsetEnded() if event.end_s <= event.offset.start_s:  # it was a shift
                    del self._offset_ends_s[event.offset]
                case OffsetEnded():
                    self._offset_ends_s[event.offset] = event.end_s
                case Slip():
                    self._slips.append(event)
                case Misfit():
                    self._misfit_ends_s[event] = None
                case MisfitEnded() if event.end_s <= event.misfit.start_s:  # a better account takes its whole place
                    del self._misfit_ends_s[event.misfit]
                case MisfitEnded():
                    self._misfit_ends_s[event.misfit] = event.end_s

    def warnings(self) -> list[str]:
        """Return the list in brief, for the end of a solve."""
        count = len(self._tracking_faults()) + len(self._gaps)
        bridged = [f"Tracking faults bridged: {count}. livetrack faults lists them."] if count else []
        own = self._own_time_s
        slips = [f"Before {own(slip.noticed_s):.1f} s: {slip.describe()}" for slip in self._slips if slip.is_news]
        misfits = [
            f"MISFIT from {own(misfit.start_s):.1f} to {own(end_s):.1f} s: {self._account(misfit, end_s)}"
            for misfit, end_s in self._misfits().items()
        ]
        handovers = [f"At {own(time):.1f} s: {handover.describe()}" for handover, time in self._handovers.items()]
        shifts = self._to_the_end(self._shift_ends_s)
        lasting: list[tuple[Shift | Offset, float]] = [*shifts.items(), *self._offsets().items()]
        displaced = [
            f"From {own(each.start_s):.1f} to {own(end_s):.1f} s: {each.describe()}" for each, end_s in lasting
        ]
        cuts = [f"At {own(cut.time):.1f} s: {cut.describe()}" for cut in self._true_cuts()]
        return bridged + displaced + cuts + handovers + slips + misfits

    def rows(self, calibration: Calibration | None) -> list[dict[str, Any]]:
        """Return the whole list in order of time. A slip has no end, and is listed where it was noticed."""
        roles = calibration.roles if calibration else {}

        def row(
            start_s: float, end_s: float | None, serial: str, role: str, fault: str, note: str = "", cause: str = ""
        ) -> dict[str, Any]:
            times = {"start_s": self._own_time_s(start_s), "end_s": None if end_s is None else self._own_time_s(end_s)}
            device = {"device": serial, "role": roles.get(serial, role)}
            return times | device | {"fault": fault, "cause": cause, "note": note}

        rows = []
        for misfit, end_s in self._misfits().items():
            serials = " ".join(mount.device for mount in misfit.mounts)
            worn_as = " ".join(mount.role for mount in misfit.mounts)
            note = self._account(misfit, end_s)
            rows.append(row(misfit.start_s, end_s, serials, worn_as, "misfit", note, misfit.cause.value))
        for fault, end_s in self._tracking_faults().items():
            rows.append(row(fault.start_s, end_s, fault.device.serial, fault.device.role, fault.status.label))
        for shift, end_s in self._to_the_end(self._shift_ends_s).items():
            serials = " ".join(device.serial for device in shift.devices)
            worn_as = " ".join(filter(None, (roles.get(device.serial, device.role) for device in shift.devices)))
            rows.append(row(shift.start_s, end_s, serials, worn_as, "shifted", shift.describe(), shift.what.value))
        for offset, end_s in self._offsets().items():
            rows.append(row(offset.start_s, end_s, offset.mount.device, "", "offset", offset.describe()))
        for cut in self._true_cuts():
            rows.append(row(cut.time, cut.time, "", "", "cut", cut.describe()))
        for gap in self._gaps:
            rows.append(row(gap.start_s, gap.end_s, "", "", "no samples"))
        for slip in self._slips:
            note = f"by {slip.amount}, {'before this time' if slip.is_news else 'which measures the misfit above'}"
            rows.append(row(slip.noticed_s, None, slip.serial, slip.role, "slipped", note))
        return sorted(rows, key=lambda found: found["start_s"])

    def _own_time_s(self, time: float) -> float:
        """Return a time on the frames' clock as the seconds since the first frame, which is how a BVH counts."""
        return round(time - self._first_time, 3)

    def _account(self, misfit: Misfit, end_s: float) -> str:
        """Return a misfit's cause and remedy."""
        sound_s = (misfit.start_s - self._first_time) + (self._last_time - end_s)
        return f"{misfit.describe()} {_remedy(misfit, is_throughout=sound_s < _WORTH_KEEPING_S)}"

    def _end_shift(self, ended: ShiftEnded) -> None:
        self._shift_ends_s[ended.shift] = ended.end_s
        self._mending_s.append((ended.end_s, self._last_time))
        follows_another = ended.shift.start_s in self._shift_ends_s.values() and len(self._shift_ends_s) > 1
        is_brief = ended.end_s - ended.shift.start_s < TOGETHER_S
        if is_brief and (follows_another or not ended.is_over):  # it was only a step of one leap
            del self._shift_ends_s[ended.shift]

    def _to_the_end(self, ends_s: Mapping[_Lasting, float | None]) -> dict[_Lasting, float]:
        """Return each end, which is the last frame for whatever still lasts."""
        return {each: self._last_time if end_s is None else end_s for each, end_s in ends_s.items()}

    def _misfits(self) -> dict[Misfit, float]:
        return self._to_the_end(self._misfit_ends_s)

    def _is_part_of_a_shift(self, time: float) -> bool:
        return any(start_s - TOGETHER_S <= time <= noticed_s + _DATING_S for start_s, noticed_s in self._mending_s)

    def _is_part_of_a_misfit(self, serial: str, time: float) -> bool:
        return any(
            misfit.is_about(serial) and misfit.start_s - _DATING_S <= time <= end_s + _DATING_S
            for misfit, end_s in self._misfits().items()
        )

    def _true_cuts(self) -> list[Cut]:
        return [cut for cut in self._cuts if not self._is_part_of_a_shift(cut.time)]

    def _offsets(self) -> dict[Offset, float]:
        """Return the end of each offset, but for those of devices that came back swapped or turned."""
        worn_otherwise = [misfit for misfit in self._misfit_ends_s if misfit.cause is not Cause.SLIPPED]
        return {
            offset: end_s
            for offset, end_s in self._to_the_end(self._offset_ends_s).items()
            if not any(
                misfit.is_about(offset.mount.device) and abs(misfit.start_s - offset.start_s) < _SAME_CAUSE_S
                for misfit in worn_otherwise
            )
        }

    def _tracking_faults(self) -> dict[FaultBegan, float]:
        """Return the end of each fault, but for the jumps that are part of a misfit or a shift."""

        offset_serials = {offset.mount.device for offset in self._offsets()}

        def is_explained(fault: FaultBegan) -> bool:
            if fault.device.serial in offset_serials:  # the jump is where its offset came from
                return False
            return fault.status == Status.JUMPED and (
                self._is_part_of_a_misfit(fault.device.serial, fault.start_s) or self._is_part_of_a_shift(fault.start_s)
            )

        return {fault: end_s for fault, end_s in self._to_the_end(self._ends_s).items() if not is_explained(fault)}


def list_faults(frames: Iterable[Frame], calibration: Calibration | None) -> list[dict[str, Any]]:
    """Return a row for each fault that a live run of these frames would have found."""
    pipeline = PerformerPipeline(calibration)
    faults = FaultList()
    for frame in frames:
        faults.add(pipeline.step(frame))
    return faults.rows(calibration)


def faults_between(rows: list[dict[str, Any]], start_s: float, end_s: float) -> list[dict[str, Any]]:
    """Return the faults that touch a spell, with their own times. A slip lasts from where it is listed."""
    return [row for row in rows if row["start_s"] <= end_s and (row["end_s"] is None or row["end_s"] >= start_s)]


def of_performer(rows: list[dict[str, Any]], name: str, late_s: float) -> list[dict[str, Any]]:
    """Return one performer's faults with their name, if any, in the time of a file that began so much sooner."""
    if not name:
        return rows
    return [
        {"performer": name} | row | {key: round(row[key] + late_s, 3) for key in ("start_s", "end_s")} for row in rows
    ]
