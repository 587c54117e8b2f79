"""Which of a source's devices to use, whose they are, and in which roles."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from livetrack.tracking.frame import SAMPLE, Channel, Device, Frame
from livetrack.tracking.grips import BARE_HAND, grip_of
from livetrack.tracking.naming import name_key
from livetrack.tracking.roles import PROP

_SAMPLE_AS_BYTES = np.dtype((np.void, SAMPLE.itemsize))  # NumPy copies records field by field, which a tick feels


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


class PerformerChoice:
    """Keeps only the devices and channels of one of several performers. With no serial numbers it keeps no device.

    A channel belongs to whoever has its `device`, else to its `performer`, else to the first. Hand tracking has serial
    numbers of its own, which come and go: it belongs to whoever has the headset.
    """

    def __init__(self, name: str, serials: Collection[str], *, is_first: bool) -> None:
        self._name = name_key(name)
        self._serials = frozenset(serials)
        self._is_first = is_first
        self._given: tuple[Device, ...] | None = None
        self._kept: tuple[Device, ...] = ()
        self._kept_serials = self._serials
        self._slots = np.zeros(0, int)

    def __call__(self, frame: Frame) -> Frame:
        if frame.devices is not self._given:
            self._follow(frame.devices)
        samples = frame.samples.view(_SAMPLE_AS_BYTES).take(self._slots).view(SAMPLE)
        channels = {key: channel for key, channel in frame.channels.items() if self.owns(channel)}
        return Frame(frame.time, self._kept, samples, channels)

    def _follow(self, devices: tuple[Device, ...]) -> None:
        self._given = devices
        self._kept_serials = self._serials
        if any(device.kind == "headset" and device.serial in self._serials for device in devices):
            self._kept_serials |= {device.serial for device in devices if grip_of(device) == BARE_HAND}
        slots = [slot for slot, device in enumerate(devices) if device.serial in self._kept_serials]
        self._slots = np.array(slots, int)
        kept = tuple(devices[slot] for slot in slots)
        if kept != self._kept:  # a change in someone else's devices must not show
            self._kept = kept

    def owns(self, channel: Channel) -> bool:
        """Return whether a channel is this performer's."""
        if channel.device:
            return channel.device in self._kept_serials
        return name_key(channel.performer) == self._name if channel.performer else self._is_first


def ownerless_channels(channels: Mapping[str, Channel], names: Collection[str]) -> list[str]:
    """Return a sentence for each channel that is for a name which none of these performers has."""
    keys = set(map(name_key, names))
    return [
        f"Nobody is given the channel {key}: it was recorded for {channel.performer}, and the performers are "
        f"{', '.join(names)}. It is shown where one has that name, or is alone."
        for key, channel in channels.items()
        if channel.performer and not channel.device and name_key(channel.performer) not in keys
    ]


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
