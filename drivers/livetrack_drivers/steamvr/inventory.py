"""Asking SteamVR what a device is."""

import ctypes
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from livetrack.tracking.frame import Device
from livetrack.tracking.roles import PROP, ROLES
from livetrack_drivers.steamvr.connection import interface

BASE_STATION = "base station"
NULL_HEADSET = "null headset"
NEVER_TRACKED = "never tracked"  # by design, as a gamepad or a treadmill
UNUSED_KINDS = (BASE_STATION, NULL_HEADSET, NEVER_TRACKED)
_KINDS = {1: "headset", 2: "controller", 3: "tracker", 4: BASE_STATION}
_HANDS = {1: "left_hand", 2: "right_hand"}
_ROLE_OF_WORD = {role.replace("_", ""): role for role in ROLES} | {"camera": PROP, "keyboard": PROP}


def role_in(text: str) -> str:
    """The role in `vive_tracker_left_foot`, `TrackerRole_LeftFoot` or `...,TrackedControllerRole_RightHand`."""
    letters = re.sub("[^a-z]", "", text.lower())
    return next((role for word, role in _ROLE_OF_WORD.items() if letters.endswith(word)), "")


class Inventory:
    def __init__(self, openvr: Any, system: Any) -> None:
        self._openvr = openvr
        self._system = system

    def serial(self, index: int) -> str:
        return self._text(index, self._openvr.Prop_SerialNumber_String)

    def kind(self, index: int) -> str:
        """The device's class in our words, or nothing for an empty slot."""
        return _KINDS.get(self._system.getTrackedDeviceClass(index), "")

    def classes(self, indices: Iterable[int]) -> list[int]:
        """OpenVR's numbers for the devices' classes. Every tick asks, so this goes straight to the function table."""
        return list(map(self._system.function_table.getTrackedDeviceClass, indices))

    def device(self, index: int) -> Device | None:
        """None for an empty slot, or one whose serial number is not known yet."""
        openvr = self._openvr
        kind = self.kind(index)
        if not kind or not (serial := self.serial(index)):
            return None
        model = self._text(index, openvr.Prop_ModelNumber_String)
        driver = self._text(index, openvr.Prop_TrackingSystemName_String)
        if kind == "headset" and (driver == "null" or model == "Null Model Number"):
            return Device(serial, "", NULL_HEADSET, model)
        if self._flag(index, openvr.Prop_NeverTracked_Bool):
            return Device(serial, "", NEVER_TRACKED, model)
        controller_type = self._text(index, openvr.Prop_ControllerType_String)
        role = "head" if kind == "headset" else ""
        if kind in ("controller", "tracker"):
            role = (
                role_in(controller_type)
                or role_in(self._tracker_setting(index, driver, serial))
                or _HANDS.get(self._system.getControllerRoleForTrackedDeviceIndex(index), "")
            )
        return Device(serial, role, kind, model, controller_type)

    def battery(self, index: int) -> float:
        openvr = self._openvr
        if self._flag(index, openvr.Prop_DeviceProvidesBatteryStatus_Bool) is False:
            return math.nan
        with suppress(openvr.OpenVRError):
            return self._system.getFloatTrackedDeviceProperty(index, openvr.Prop_DeviceBatteryPercentage_Float)
        return math.nan

    def _flag(self, index: int, key: int) -> bool | None:
        """None where the device does not have the property."""
        try:
            return bool(self._system.getBoolTrackedDeviceProperty(index, key))
        except self._openvr.OpenVRError:
            return None

    def _text(self, index: int, key: int) -> str:
        try:
            return self._system.getStringTrackedDeviceProperty(index, key)
        except (self._openvr.OpenVRError, UnicodeDecodeError):
            return ""

    def _tracker_setting(self, index: int, driver: str, serial: str) -> str:
        """What the user chose under Manage Trackers. Drivers name the key in several ways."""
        try:
            # The bindings' own getString always raises TypeError.
            get_string = interface(self._openvr, "VRSettings").function_table.getString
        except self._openvr.OpenVRError:
            return ""
        registered = self._text(index, self._openvr.Prop_RegisteredDeviceType_String)
        for name in (registered, f"htc/vive_tracker{serial}", f"{driver}/{serial}"):
            value = ctypes.create_string_buffer(256)
            error = self._openvr.EVRSettingsError()
            get_string(b"trackers", f"/devices/{name}".encode(), value, len(value), ctypes.byref(error))
            if value.value and not error.value:
                return value.value.decode(errors="replace")
        return ""
