"""Full-body motion capture from Vive trackers. `__all__` is the public interface; the rest is internal."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from livetrack.calibration.calibration import Calibration
    from livetrack.errors import LivetrackError
    from livetrack.formats.calibration_json import save_calibration
    from livetrack.formats.recordings import load_calibration, read_frames
    from livetrack.pipeline.pipeline import Pipeline
    from livetrack.pipeline.solution import Solution
    from livetrack.tracking.frame import Frame

__all__ = [
    "Calibration",
    "Frame",
    "LivetrackError",
    "Pipeline",
    "Solution",
    "load_calibration",
    "read_frames",
    "save_calibration",
]

_HOMES = {
    "Calibration": "calibration.calibration",
    "Frame": "tracking.frame",
    "LivetrackError": "errors",
    "Pipeline": "pipeline.pipeline",
    "Solution": "pipeline.solution",
    "load_calibration": "formats.recordings",
    "read_frames": "formats.recordings",
    "save_calibration": "formats.calibration_json",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `--help` and the monitor do not wait for Numba and SciPy.
    if name not in _HOMES:
        raise AttributeError(f"module 'livetrack' has no attribute {name!r}")
    return getattr(import_module(f"livetrack.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
