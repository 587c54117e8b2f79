"""Asking SteamVR what a device is."""

import ctypes
import math
import re
from contextlib import suppress
from typing import Any

from livetrack.tracking.frame import Device
from livetrack.tracking.roles import PROP, ROLES

BASE_STATION = "base station"
NULL_HEADSET = "null headset"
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

    def device(self, index: int) -> Device | None:
        """None for an empty slot, or one whose serial number is not known yet."""
        openvr = self._openvr
        kind = _KINDS.get(self._system.getTrackedDeviceClass(index))
        if not kind or not (serial := self.serial(index)):
            return None
        model = self._text(index, openvr.Prop_ModelNumber_String)
        driver = self._text(index, openvr.Prop_TrackingSystemName_String)
        if kind == "headset" and (driver == "null" or model == "Null Model Number"):
            return Device(serial, "", NULL_HEADSET, model)
        role = "head" if kind == "headset" else ""
        if kind in ("controller", "tracker"):
            role = (
                role_in(self._text(index, openvr.Prop_ControllerType_String))
                or role_in(self._tracker_setting(index, driver, serial))
                or _HANDS.get(self._system.getControllerRoleForTrackedDeviceIndex(index), "")
            )
        return Device(serial, role, kind, model)

    def battery(self, index: int) -> float:
        system = self._system
        openvr = self._openvr
        with suppress(openvr.OpenVRError):
            if not system.getBoolTrackedDeviceProperty(index, openvr.Prop_DeviceProvidesBatteryStatus_Bool):
                return math.nan
        with suppress(openvr.OpenVRError):
            return system.getFloatTrackedDeviceProperty(index, openvr.Prop_DeviceBatteryPercentage_Float)
        return math.nan

    def _text(self, index: int, key: int) -> str:
        try:
            return self._system.getStringTrackedDeviceProperty(index, key)
        except (self._openvr.OpenVRError, UnicodeDecodeError):
            return ""

    def _tracker_setting(self, index: int, driver: str, serial: str) -> str:
        """What the user chose under Manage Trackers. Drivers name the key in several ways."""
        try:
            # The bindings' own getString always raises TypeError.
            get_string = self._openvr.VRSettings().function_table.getString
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
