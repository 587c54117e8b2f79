"""Turning the gate's verdicts into a list of faults."""

from dataclasses import dataclass

from livetrack.arrays import Ints
from livetrack.tracking.frame import Device, Frame, Status

SHORTEST_FREEZE_S = 0.03  # a sample or two that repeat are bridged, but are not worth a word


@dataclass
class Fault:
    device: Device
    status: Status
    start_s: float
    end_s: float  # the last frame in which it was seen so far
    reported: bool = False

    def describe(self) -> str:
        return f"{self.device.label}: {self.status.label}"


class FaultWatch:
    def __init__(self) -> None:
        self._open: dict[str, Fault] = {}
        self._devices: tuple[Device, ...] = ()
        self._gone: dict[str, Device] = {}  # which a source no longer lists at all

    def observe(self, frame: Frame, health: Ints) -> list[Fault]:
        """The faults that are new in this frame. Their `end_s` moves on for as long as they last."""
        if frame.devices is not self._devices:
            known, there = (
                self._gone | {each.serial: each for each in self._devices},
                {each.serial for each in frame.devices},
            )
            self._devices, self._gone = (
                frame.devices,
                {serial: known[serial] for serial in known if serial not in there},
            )
        if not (self._open or self._gone or any(health.tolist())):
            return []
        begun, lasting = [], {}
        unwell = [(frame.devices[slot], Status(health[slot])) for slot in health.nonzero()[0].tolist()]
        for device, status in (*unwell, *((device, Status.DISCONNECTED) for device in self._gone.values())):
            fault = self._open.get(device.serial)
            if fault is None or fault.status != status:
                fault = Fault(device, status, frame.time, frame.time)
            fault.end_s, lasting[device.serial] = frame.time, fault
            if not fault.reported and (status != Status.FROZEN or fault.end_s - fault.start_s >= SHORTEST_FREEZE_S):
                fault.reported = True
                begun.append(fault)
        self._open = lasting
        return begun
