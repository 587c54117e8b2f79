"""Whether a calibration and the user's roles belong to the devices at hand."""

from collections.abc import Mapping

from livetrack.calibration.calibration import Calibration
from livetrack.calibration.sorting.members import FEWEST_DEVICES
from livetrack.errors import LivetrackError
from livetrack.tracking.frame import Device, Frame, Status
from livetrack.tracking.roles import PROP, place_of

_IF_SWAPPED = "If the movement shows it to be swapped, livetrack says so and offers the mend."


class DeviceCheck:
    """Holds the devices seen so far against a calibration and the roles that the user chose, by serial number."""

    def __init__(self, calibration: Calibration | None, chosen_roles: Mapping[str, str]) -> None:
        self.chosen = chosen_roles
        self._seen: dict[str, Device] = {}
        self._devices: tuple[Device, ...] = ()
        self._calibrated: dict[str, str] = {}
        self._tracked: set[str] = set()
        self.awaited: dict[str, str] = {}  # the roles of the calibration's devices that have not been tracked yet
        if calibration:
            self.adopt(calibration)
        for serial, role in chosen_roles.items():
            if place_of(self._calibrated.get(serial, role)) != place_of(role):
                raise LivetrackError(
                    f"The calibration has {serial} as {self._calibrated[serial]}, not {role}. "
                    "Drop that --role, or calibrate afresh with --recalibrate."
                )

    def adopt(self, calibration: Calibration) -> None:
        self._calibrated = calibration.roles
        self.awaited = {serial: role for serial, role in self._calibrated.items() if serial not in self._tracked}

    def see(self, frame: Frame) -> None:
        """Note a frame's devices, and which of those that are awaited it tracks."""
        if frame.devices is not self._devices:
            self._devices = frame.devices
            self._seen |= {device.serial: device for device in frame.devices}
        if self.awaited:
            for device, status in zip(frame.devices, frame.samples["status"].tolist(), strict=True):
                if device.serial in self.awaited and status == Status.OK:
                    self._tracked.add(device.serial)
                    del self.awaited[device.serial]

    def has_tracked(self, serial: str) -> bool:
        """Return whether one of a calibration's devices has ever been tracked."""
        return serial in self._tracked

    def require_a_match(self) -> None:
        """Raise the user's error if there is a calibration and none of its devices has been seen."""
        if mismatch := self._mismatch():
            raise LivetrackError(mismatch)

    def warnings(self) -> list[str]:
        """Return a sentence for each device that is missing, unused, or not in the role that the user chose."""
        if mismatch := self._mismatch():
            return [mismatch]
        found = [
            f"No device has the serial number {serial}, given with --role. The devices are {', '.join(self._seen)}."
            for serial in self.chosen
            if serial not in self._seen
        ]
        for serial, role in self._calibrated.items():
            if serial in self.awaited:
                lack = "tracked" if serial in self._seen else "seen"
                found.append(f"{serial} ({role}) is in the calibration but has not been {lack}. Solving without it.")
            elif self.chosen.get(serial, role) != role:
                found.append(f"{serial} was calibrated as {role}, and stays so despite --role. {_IF_SWAPPED}")
        for device in self._devices:
            if self._calibrated and device.role != PROP and device.serial not in self._calibrated:
                found.append(
                    f"{device.label} is not in the calibration, so it is unused. If it is worn, calibrate again."
                )
        unused = [each for each in self._devices if each.role != PROP and each.serial not in self._calibrated]
        if self._calibrated and len(unused) >= FEWEST_DEVICES:
            found.append("If the unused devices are on other people, say how many there are, with --performers N.")
        return found

    def _mismatch(self) -> str:
        """Return why nothing drives the body, or an empty string if something does or there is no calibration."""
        if not self._calibrated or self._calibrated.keys() & self._seen.keys():
            return ""
        return (
            f"Nothing drives the body: the calibration is for {', '.join(self._calibrated)}, but the devices are "
            f"{', '.join(self._seen) or 'none'}. Use a calibration made with these devices."
        )
