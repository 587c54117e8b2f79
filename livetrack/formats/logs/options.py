"""What a user can say about a log that the log does not say itself."""

import math
import os
import re
from dataclasses import dataclass

from livetrack.errors import LivetrackError, unknown_name
from livetrack.geometry.axes import ENGINE_AXES, pose_conversion
from livetrack.limits import LOG_RATES_HZ

UNITS_M = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
TIME_UNITS_S = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
ANGLE_UNITS_RAD = {"deg": math.pi / 180.0, "rad": 1.0}
QUATERNION_ORDERS = ("xyzw", "wxyz")
# An order names the axes of three turns, each about the axes that the one before has left: "yxz" is Ry Rx Rz.
ENGINE_EULER_ORDERS = {"unity": "yxz", "unreal": "z-y-x", "blender": "zyx", "ros": "zyx"}
TRIAD = "triad"  # the angles of triad_openvr's get_pose_euler, which no order describes
NAMED_YAWS = ("unity", "unreal", "ros", TRIAD)  # these say what their yaw, pitch and roll turn about, whatever is up
_CHOICES = {"unit": UNITS_M, "time_unit": TIME_UNITS_S, "angle_unit": ANGLE_UNITS_RAD, "quaternions": QUATERNION_ORDERS}
_FARTHEST_FLOOR_M = 1000.0


def size_of(unit: str | float | None, sizes: dict[str, float]) -> float:
    """Return the size of a unit that is given by its name or by its size, or 1 if it is not given."""
    return sizes[unit] if isinstance(unit, str) else unit or 1.0


def check_setting(key: str, value: object, called: str) -> None:
    """Refuse a value that a flag, or the mapping's key of the same name, cannot have. The user knows it as `called`."""
    match key, value:
        case "rate", int(rate_hz) | float(rate_hz) if not LOG_RATES_HZ[0] <= rate_hz <= LOG_RATES_HZ[1]:
            raise LivetrackError(f"{called} is {rate_hz:g}. Give from {LOG_RATES_HZ[0]:g} to {LOG_RATES_HZ[1]:g} Hz.")
        case "floor", int(floor_m) | float(floor_m) if not abs(floor_m) < _FARTHEST_FLOOR_M:
            raise LivetrackError(f"{called} is {floor_m:g}. Give the floor's height in metres, such as -1.6.")
        case "unit" | "time_unit", int(size) | float(size) if not size > 0.0:
            raise LivetrackError(f"{called} is {size:g}. Give a unit's name, or its size in metres or seconds.")
        case "axes", str(axes):
            try:
                pose_conversion(axes)
            except ValueError:
                unknown = unknown_name(called, axes, ENGINE_AXES)
                raise LivetrackError(f'{unknown} Or say where x, y and z point, as in "forward left up".') from None
        case "euler", str(order) if order not in (TRIAD, *ENGINE_EULER_ORDERS):
            if not re.fullmatch("(-?[xyz]){3}", order) or not set("xyz") <= set(order):
                unknown = unknown_name(called, order, (*ENGINE_EULER_ORDERS, TRIAD))
                raise LivetrackError(f"{unknown} Or give the axes of the three turns in order, such as yxz.")
        case _, str(name) if name not in _CHOICES.get(key, [name]):
            raise unknown_name(called, name, _CHOICES[key])


@dataclass(frozen=True, kw_only=True)
class LogOptions:
    """Each is a flag that starts with --input-. One that is not given is as the mapping or the log says, or guessed."""

    rate: float | None = None  # rows, or frame numbers, a second
    unit: str | None = None
    time_unit: str | None = None
    axes: str | None = None
    quaternions: str | None = None  # the order of the four columns, whatever their names
    euler: str | None = None
    floor: float | None = None  # its height in the log's space, in metres
    columns: str | os.PathLike[str] | None = None  # a mapping file, which the other options outrank

    def __post_init__(self) -> None:
        for key, value in vars(self).items():
            check_setting(key, value, f"--input-{key.replace('_', '-')}")
        if self.rate and self.time_unit:
            raise LivetrackError("--input-rate takes the place of the file's times. Leave out --input-time-unit.")
