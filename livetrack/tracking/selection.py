"""What the user says about a source's devices: which to use, and in which roles."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from livetrack.tracking.frame import Device, Frame
from livetrack.tracking.grips import BARE_HAND, grip_of
from livetrack.tracking.roles import PROP


class DeviceChoice:
    """Keeps only the devices with these serial numbers, or all if none is given."""

    def __init__(self, serials: Collection[str]) -> None:
        self._serials = serials
        self._given: tuple[Device, ...] | None = None
        self._kept: tuple[Device, ...] = ()
        self._slots: list[int] = []

    def __call__(self, frame: Frame) -> Frame:
        if not self._serials:
            return frame
        if frame.devices is not self._given:
            self._given = frame.devices
            self._slots = [slot for slot, device in enumerate(frame.devices) if device.serial in self._serials]
            self._kept = tuple(frame.devices[slot] for slot in self._slots)
        if len(self._kept) == len(frame.devices):
            return frame
        return frame.with_samples(frame.samples[self._slots], self._kept)


class RoleOverride:
    """Gives devices the roles that the user chose, by serial number, taking those roles from any other device."""

    def __init__(self, roles: Mapping[str, str]) -> None:
        self.roles = roles  # replaced, never changed, so that a tick can keep it
        self._given: tuple[Device, ...] | None = None
        self._changed: tuple[Device, ...] = ()

    def choose(self, serial: str, role: str) -> None:
        """Give a device a role. An empty one leaves the device to its source again."""
        roles = {other: own for other, own in self.roles.items() if other != serial and (own != role or role == PROP)}
        if role:
            roles[serial] = role
        self.roles = roles
        self._given = None

    def __call__(self, frame: Frame) -> Frame:
        if not self.roles:
            return frame
        if frame.devices is not self._given:
            self._given = frame.devices
            self._changed = tuple(map(self._with_role, frame.devices))
        return frame.with_samples(frame.samples, self._changed)

    def _with_role(self, device: Device) -> Device:
        if device.serial in self.roles:
            return replace(device, role=self.roles[device.serial])
        may_share = device.role == PROP or grip_of(device) == BARE_HAND  # which takes turns with a controller
        is_taken = device.role in self.roles.values() and not may_share
        return replace(device, role="") if is_taken else device
