"""What a user can say about a log that the log does not say itself."""

from dataclasses import dataclass

from livetrack.errors import LivetrackError, unknown_name
from livetrack.limits import LOG_RATES_HZ

UNITS_M = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
TIME_UNITS_S = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
AXES = ("openvr", "unity", "unreal", "blender")
QUATERNION_ORDERS = ("xyzw", "wxyz")


@dataclass(frozen=True, kw_only=True)
class LogOptions:
    """Each is a flag that starts with --input-. One that is not given is as the file says, or as is plausible."""

    rate: float | None = None  # rows, or frame numbers, a second
    unit: str | None = None
    time_unit: str | None = None
    axes: str | None = None
    quaternions: str | None = None  # the order of the four columns, whatever their names

    def __post_init__(self) -> None:
        if self.rate is not None and not LOG_RATES_HZ[0] <= self.rate <= LOG_RATES_HZ[1]:
            least, most = LOG_RATES_HZ
            raise LivetrackError(f"--input-rate is {self.rate:g}. Give from {least:g} to {most:g} Hz.")
        if self.rate and self.time_unit:
            raise LivetrackError("--input-rate takes the place of the file's times. Leave out --input-time-unit.")
        choices = {"unit": UNITS_M, "time_unit": TIME_UNITS_S, "axes": AXES, "quaternions": QUATERNION_ORDERS}
        for name, allowed in choices.items():
            if (value := getattr(self, name)) is not None and value not in allowed:
                raise unknown_name(f"--input-{name.replace('_', '-')}", value, allowed)
