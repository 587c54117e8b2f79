"""What one run of the service is asked to do."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

DEFAULT_RATE_HZ = 120.0
DEFAULT_FPS = 60.0


@dataclass(frozen=True)
class RunSettings:
    source: str = "steamvr"
    source_options: Mapping[str, object] = field(default_factory=dict)
    record: Path | None = None  # the files' common stem
    send: tuple[str, ...] = ()
    monitor: bool = False
    rate_hz: float | None = None  # None: the source's own pace, or DEFAULT_RATE_HZ if it has none
    fps: float = DEFAULT_FPS
    duration_s: float | None = None
    calibration: Path | None = None
    recalibrate: bool = False  # ignore a calibration that comes with the source
    no_tpose: bool = False
    fit_body: bool = False
    save_calibration: Path | None = None
    roles: Mapping[str, str] = field(default_factory=dict)  # by serial number
    preset: str = "animation"
    model: str = "ideal"  # a hardware model's name or file
    seed: int = 0
