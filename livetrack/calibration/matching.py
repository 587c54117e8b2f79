"""Whether a calibration and the user's roles belong to the devices at hand."""

from collections.abc import Mapping

from livetrack.calibration.calibration import Calibration
from livetrack.errors import LivetrackError
from livetrack.tracking.frame import Device
from livetrack.tracking.roles import PROP


class DeviceCheck:
    def __init__(self, calibration: Calibration | None, chosen_roles: Mapping[str, str]) -> None:
        self._calibrated = {mount.device: mount.role for mount in calibration.mounts} if calibration else {}
        self._chosen = chosen_roles
        self._seen: dict[str, str] = {}
        self._devices: tuple[Device, ...] = ()
        for serial, role in chosen_roles.items():
            if self._calibrated.get(serial, role) != role:
                raise LivetrackError(
                    f"The calibration has {serial} as {self._calibrated[serial]}, not {role}. "
                    "Drop that --role, or calibrate afresh with --recalibrate."
                )

    def see(self, devices: tuple[Device, ...]) -> None:
        if devices is not self._devices:
            self._devices = devices
            self._seen |= {device.serial: device.role for device in devices}

    def require_a_match(self, source: object) -> None:
        if self._calibrated and not self._calibrated.keys() & self._seen.keys():
            raise LivetrackError(
                f"The calibration is for {', '.join(self._calibrated)}, but {source} has "
                f"{', '.join(self._seen) or 'no devices'}. Use a calibration made with these devices."
            )

    def warnings(self) -> list[str]:
        found = [
            f"No device has the serial number {serial}, given with --role. The devices are {', '.join(self._seen)}."
            for serial in self._chosen
            if serial not in self._seen
        ]
        for serial, role in self._calibrated.items():
            if serial not in self._seen:
                found.append(f"{serial} ({role}) is in the calibration but has not been seen. Solving without it.")
        for serial, role in self._seen.items():
            if self._calibrated and role not in ("", PROP) and serial not in self._calibrated:
                found.append(f"{serial} ({role}) is not in the calibration, so it is not used. Calibrate with it on.")
        return found
