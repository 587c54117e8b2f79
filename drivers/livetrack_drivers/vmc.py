"""`vmc:PORT`: devices' poses from another program or machine."""

import math
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from livetrack.geometry.axes import unity_device_poses
from livetrack.osc.listening import listen, messages_in, parse_address, waiting_datagrams
from livetrack.outputs.vmc.addresses import DEVICE_ADDRESSES, UNSCALED, WEIGHT
from livetrack.tracking.frame import Device, Frame, Status, blank_samples, copy_of
from livetrack.tracking.gate import RELAYED_MODEL
from livetrack.tracking.source import Source
from livetrack_drivers.vmc_sharing import SharedPort

_KINDS = {address: kind for kind, address in DEVICE_ADDRESSES.items()}
_WANTED = tuple(address.encode() for address in _KINDS)
_TIME_SHARE, _MOST_SAVED_S = 0.25, 0.002  # for reading, so that a flood cannot hold up the loop
_UNSCALED_FOR_S = 0.5  # a device's real pose outranks the one at an avatar's scale for this long
_SILENT_S = 0.25
_REPORT_INTERVAL_S = 5.0
_PATIENCE_S = 0.5  # for a device, from the first VMC packet on
_ANY_VMC = b"/VMC/"
_NO_DEVICES = (
    "VMC packets arrive, but they hold no /VMC/Ext/Hmd/Pos, /VMC/Ext/Con/Pos or /VMC/Ext/Tra/Pos, so there are 0 "
    "devices. livetrack solves from devices, and does not use a sender's bones. Have the sender send its trackers."
)
_SIGNS_OF_DETAILS = (WEIGHT.encode(), b"Proximal\0", b"LeftEye\0")
_MOST_DEVICES = 64  # as in SteamVR
_LONGEST_SERIAL = 128
_LARGEST_NUMBER = 1e6
_NUMBER_TYPES = frozenset((float, int))


def is_a_pose(values: list[Any]) -> bool:
    """Return whether a message's arguments are a name, a position and a rotation."""
    return (
        len(values) >= 8
        and isinstance(values[0], str)
        and 0 < len(values[0]) <= _LONGEST_SERIAL
        and values[0].isprintable()
        and _NUMBER_TYPES.issuperset(map(type, values[1:8]))
        and math.hypot(*values[1:8]) < _LARGEST_NUMBER
    )


class VmcSource(Source):
    """The headset, controllers and trackers that a VMC sender reports."""

    def __init__(self, port: str) -> None:
        host, number = parse_address(port)
        self._socket = listen(host, number)
        self.port = self._socket.getsockname()[1]
        self._shared = SharedPort(self._socket)
        self._advice_on_details = (
            f"The VMC sender also gives fingers, eyes or expressions. To keep them, add --merge vmc:{self.port}."
        )
        self.dropped = 0
        self._notices = [f"Listening for VMC devices on {host}:{self.port}."]
        self._devices: tuple[Device, ...] = ()
        self._slots: dict[str, int] = {}
        self._samples = blank_samples(0)
        self._unscaled_at: dict[str, float] = {}
        self._reported = 0
        self._reported_at = -math.inf
        self._budget_s = _MOST_SAVED_S
        self._polled_at = 0.0
        self._first_packet_at = math.inf
        self._has_told_of_no_devices = False

    def poll(self, elapsed_s: float) -> Frame:
        heard: dict[int, list[float]] = {}
        for datagram in self._affordable_datagrams(elapsed_s):
            self._see_to_details(datagram)
            messages = messages_in(datagram, _WANTED)
            if messages is None or not all(is_a_pose(values) for _, values in messages):
                self.dropped += 1
                continue
            if not self._devices and _ANY_VMC in datagram:
                self._first_packet_at = min(self._first_packet_at, elapsed_s)
            for address, (serial, *pose) in messages:
                if (slot := self._slot_of(address, serial, elapsed_s)) is not None:
                    heard[slot] = pose[:7]
        samples = self._samples
        slots = list(heard)
        samples["status"][samples["time"] < elapsed_s - _SILENT_S] = Status.LOST
        samples["time"][samples["status"] == Status.LOST] = elapsed_s
        if heard:
            poses = unity_device_poses(np.array(list(heard.values())))
            samples["position"][slots] = poses[:, :3]
            samples["rotation"][slots] = poses[:, 3:]
            samples["time"][slots] = elapsed_s
            samples["status"][slots] = Status.OK
        if self.dropped > self._reported and elapsed_s - self._reported_at > _REPORT_INTERVAL_S:
            self._reported = self.dropped
            self._reported_at = elapsed_s
            self._notices.append(f"Malformed VMC packets dropped so far: {self.dropped}.")
        if not (self._devices or self._has_told_of_no_devices) and elapsed_s - self._first_packet_at > _PATIENCE_S:
            self._has_told_of_no_devices = True
            self._notices.append(_NO_DEVICES)
        return Frame(elapsed_s, self._devices, copy_of(samples))

    def drain_notices(self) -> Sequence[str]:
        notices = self._notices
        self._notices = []
        return notices

    def close(self) -> None:
        self._shared.close()
        self._socket.close()

    def _see_to_details(self, datagram: bytes) -> None:
        """Pass a datagram on to `--merge`. Without that, say once how to keep what it holds besides devices."""
        if self._shared.is_merged:
            self._shared.pass_on(datagram)
        elif self._advice_on_details and any(sign in datagram for sign in _SIGNS_OF_DETAILS):
            self._notices.append(self._advice_on_details)
            self._advice_on_details = ""

    def _affordable_datagrams(self, elapsed_s: float) -> Iterator[bytes]:
        saved_s = self._budget_s + _TIME_SHARE * (elapsed_s - self._polled_at)
        self._budget_s = min(saved_s, max(_MOST_SAVED_S, saved_s - self._budget_s))
        self._polled_at = elapsed_s
        while self._budget_s > 0.0:
            began = time.perf_counter()
            if not (waiting := waiting_datagrams(self._socket, 1)):
                return
            yield waiting[0][0]
            self._budget_s -= time.perf_counter() - began

    def _slot_of(self, address: str, serial: str, elapsed_s: float) -> int | None:
        """None for a message that is to be passed over."""
        kind = _KINDS.get(address.removesuffix(UNSCALED))
        if kind is None or (serial not in self._slots and len(self._slots) == _MOST_DEVICES):
            return None
        if serial not in self._slots:
            self._slots[serial] = len(self._devices)
            self._devices = (*self._devices, Device(serial, "head" if kind == "headset" else "", kind, RELAYED_MODEL))
            self._samples = np.append(self._samples, blank_samples(1))
        if address.endswith(UNSCALED):
            self._unscaled_at[serial] = elapsed_s
        elif elapsed_s - self._unscaled_at.get(serial, -math.inf) < _UNSCALED_FOR_S:
            return None
        return self._slots[serial]
