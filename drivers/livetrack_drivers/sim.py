"""`sim:CLIP.bvh` and `demo`: animation through ideal trackers."""

from pathlib import Path

from livetrack.formats.bvh_reader import as_humanoid, read_bvh
from livetrack.simulation.performer import perform
from livetrack.simulation.trackers import layout_roles, track, wear
from livetrack_drivers.playback import Playback


def open_clip(clip: str, *, layout: int = 6, speed: float = 1.0, loop: bool = False) -> Playback:
    """The clip needs no T-pose: its true calibration comes with it."""
    path = Path(clip).expanduser()
    bvh = read_bvh(path)
    motion = as_humanoid(bvh.motion, path)
    calibration = wear(motion.skeleton, layout_roles(layout))
    frames = track(motion, calibration)
    return Playback(lambda: frames, calibration, bvh.warnings, speed, loop)


def open_demo(*, layout: int = 6, speed: float = 1.0, loop: bool = False) -> Playback:
    """The true calibration is withheld, so the service has to find the T-pose as it would live."""
    motion = perform()
    frames = track(motion, wear(motion.skeleton, layout_roles(layout)))
    return Playback(lambda: frames, None, (), speed, loop)
