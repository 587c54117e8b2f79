"""Turning the gate's verdicts, frame by frame, into events: faults that begin and end, and gaps."""

import math
from dataclasses import dataclass

from livetrack.arrays import Ints
from livetrack.limits import SHORTEST_GAP_S
from livetrack.tracking.frame import Device, Frame, Status

SHORTEST_FREEZE_S = 0.03  # a sample or two that repeat are bridged, but are not worth a word


@dataclass(frozen=True)
class FaultBegan:
    device: Device
    status: Status
    start_s: float

    def describe(self) -> str:
        return f"{self.device.label}: {self.status.label}"


@dataclass(frozen=True)
class FaultEnded:
    fault: FaultBegan
    end_s: float  # the last frame that had it


@dataclass(frozen=True)
class Gap:
    """A spell with no frames at all."""

    start_s: float
    end_s: float


@dataclass(frozen=True)
class Cut:
    """Most devices leapt at once, and not as in a shift that can be undone. The body follows them."""

    time: float

    def describe(self) -> str:
        return "All devices have leapt, as at a cut or a shift during a loss, and the body leaps with them."


TrackingEvent = FaultBegan | FaultEnded | Gap | Cut


class FaultWatch:
    """Follows each device's health, and says once when a fault begins and once when it ends."""

    def __init__(self) -> None:
        self._lasting: dict[str, FaultBegan] = {}  # by serial number
        self._announced: set[FaultBegan] = set()  # the lasting faults that have been returned
        self._devices: tuple[Device, ...] = ()
        self._gone: dict[str, Device] = {}  # those that the source no longer lists at all
        self._last_time = math.inf

    def observe(self, frame: Frame, health: Ints) -> list[TrackingEvent]:
        """Return what has changed with this frame. `health` has a Status for each of its devices."""
        events: list[TrackingEvent] = []
        if frame.time - self._last_time > SHORTEST_GAP_S:
            events.append(Gap(self._last_time, frame.time))
        if frame.devices is not self._devices:
            self._follow(frame.devices)
        if self._lasting or self._gone or any(health.tolist()):
            events += self._changes(self._faults_in(frame, health), frame.time)
        self._last_time = frame.time
        return events

    def leave_out(self, serials: set[str]) -> None:
        """Take it for no fault that the frames no longer list these devices."""
        self._devices = tuple(device for device in self._devices if device.serial not in serials)

    def _follow(self, devices: tuple[Device, ...]) -> None:
        self._gone |= {device.serial: device for device in self._devices}
        for device in devices:
            self._gone.pop(device.serial, None)
        self._devices = devices

    def _faults_in(self, frame: Frame, health: Ints) -> dict[str, FaultBegan]:
        """Return each unwell device's fault: the one that it had, if that goes on, or else a new one."""
        unwell = [(frame.devices[slot], Status(health[slot])) for slot in health.nonzero()[0].tolist()]
        unwell += [(device, Status.DISCONNECTED) for device in self._gone.values()]
        faults = {}
        for device, status in unwell:
            fault = self._lasting.get(device.serial)
            if fault is None or fault.status != status:
                fault = FaultBegan(device, status, frame.time)
            faults[device.serial] = fault
        return faults

    def _changes(self, faults: dict[str, FaultBegan], time: float) -> list[TrackingEvent]:
        """Make these the lasting faults, and return the ends of the old ones and then the beginnings of the new."""
        events: list[TrackingEvent] = []
        for serial, fault in self._lasting.items():
            if faults.get(serial) is not fault and fault in self._announced:
                self._announced.remove(fault)
                events.append(FaultEnded(fault, self._last_time))
        for fault in faults.values():
            is_brief_freeze = fault.status == Status.FROZEN and time - fault.start_s < SHORTEST_FREEZE_S
            if fault not in self._announced and not is_brief_freeze:
                self._announced.add(fault)
                events.append(fault)
        self._lasting = faults
        return events
