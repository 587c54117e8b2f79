"""A whole recording to BVH, through the pipeline that runs live."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import numpy as np

from livetrack.animation.filters.settings import Filters
from livetrack.animation.retiming import motion_at
from livetrack.animation.staging import Staging, kept_in_place
from livetrack.arrays import Floats
from livetrack.body.rigs.rig import Hints
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.checks.devices import DeviceCheck
from livetrack.errors import LivetrackError
from livetrack.formats.bvh.humanoid_clip import read_humanoid_clip
from livetrack.formats.bvh.writer import BvhWriter
from livetrack.formats.files import whole_file
from livetrack.formats.kinds import kind_of
from livetrack.formats.recordings import Recording
from livetrack.formats.take.reader import TakeReader
from livetrack.offline.calibrate import choose_calibration, fit_to_recordings
from livetrack.offline.faults import FaultLog
from livetrack.offline.performance import Performance, solve_performance
from livetrack.offline.refine import refine
from livetrack.pipeline.presets import ANIMATION, UNLOCKED, Preset
from livetrack.tracking.frame import Frame

_LONGEST_LEAD_S = 1800.0


def checked_frames(recording: Recording, calibration: Calibration, warn: Callable[[str], None]) -> Iterator[Frame]:
    check = DeviceCheck(calibration, recording.roles)
    for frame in recording.frames():
        check.see(frame.devices)
        yield frame
    check.require_a_match()
    for warning in check.warnings():
        warn(warning)


@dataclass(frozen=True)
class SolveOptions:
    fps: float
    refine: bool = False
    preset: Preset = ANIMATION
    filters: Filters = field(default_factory=Filters)
    recentre: bool = False
    in_place: bool = False

    def __post_init__(self) -> None:
        if self.refine and self.preset != ANIMATION:
            raise LivetrackError(
                "--refine smooths and plants feet, which that --preset forbids. To fit the body alone, "
                "run livetrack calibrate and pass its file as --calibration."
            )
        if self.refine and (undone := sorted(self.filters.on - {"torso", "tilt", "floor", "mirror"})):
            raise LivetrackError(f"--refine solves the pose afresh, and would undo {', '.join(undone)}. Leave one out.")

    def pipeline(self, calibration: Calibration) -> FaultLog:
        return FaultLog(calibration, UNLOCKED if self.refine else self.preset, self.filters)

    def staging(self) -> Staging:
        staging = Staging(self.recentre)
        staging.mirror = "mirror" in self.filters.on
        return staging


def _report(log: FaultLog, recording: Recording, warn: Callable[[str], None]) -> None:
    if not log.found.anything_tracked:
        raise LivetrackError(f"No sample in {recording.path} is valid. Record again while the devices are tracked.")
    for warning in log.found.warnings():
        warn(warning)


def _timed_poses(frames: Iterable[Frame], log: FaultLog, options: SolveOptions) -> Iterator[tuple[float, Floats]]:
    assert log.calibration
    if options.refine:
        for index, poses in enumerate(refine(frames, log.calibration, options.fps, log).local_poses()):
            yield index / options.fps, poses
    else:
        yield from ((solution.time, solution.local_poses) for solution in map(log.step, frames) if solution)


def solve_to_bvh(
    recording: Recording,
    calibration: Calibration,
    output: Path,
    options: SolveOptions,
    warn: Callable[[str], None],
    lead_s: float = 0.0,
) -> int:
    """Return the number of frames written. Nothing is written unless all goes well.

    The first pose is held for `lead_s` before the recording begins.
    """
    log, staging, writer = options.pipeline(calibration), options.staging(), None
    with whole_file(output) as draft:
        try:
            for time, solved in _timed_poses(checked_frames(recording, calibration, warn), log, options):
                poses = kept_in_place(staging.body(solved)) if options.in_place else staging.body(solved)
                if writer is None:
                    writer = BvhWriter(draft, calibration.body, options.fps, time - lead_s)
                    writer.add(time - lead_s, poses)
                writer.add(time, poses)
        finally:
            if writer:
                writer.close()
        _report(log, recording, warn)
    assert writer
    return writer.frame_count


def recording_performance(
    recording: Recording, given: Path | None, options: SolveOptions, warn: Callable[[str], None]
) -> Performance:
    """Staged, but not yet kept in place. `given` is a calibration."""
    calibration = choose_calibration(recording, given, False, warn)
    if options.refine:
        (calibration,) = fit_to_recordings([recording], [calibration], warn)
    log, frames = options.pipeline(calibration), checked_frames(recording, calibration, warn)
    performance = solve_performance(frames, calibration, log, options.fps, options.refine)
    _report(log, recording, warn)
    return performance.staged(options.staging())


def clip_performance(
    path: Path, hints: Hints, options: SolveOptions, fps: float | None, warn: Callable[[str], None]
) -> Performance:
    """The same for a BVH, at `fps` or at its own rate."""
    if needs_devices := sorted(options.filters.on - {"torso", "mirror"}):
        raise LivetrackError(
            f"{path} is solved already, so {', '.join(needs_devices)} cannot act on it. Give its take."
        )
    clip = read_humanoid_clip(path, hints)
    for warning in clip.warnings:
        warn(warning)
    motion = clip.on_floor()
    if fps:
        motion = motion_at(motion, np.arange(round(motion.duration_s * fps) + 1) / fps, 1.0 / fps)
    return Performance(motion).staged(options.staging())


def _started(path: Path) -> datetime | None:
    if kind_of(path) != "take":
        return None
    next((take := TakeReader(path)).frames(), None)
    return take.started


def leads_s(paths: Sequence[Path]) -> list[float]:
    """How long after the earliest of some takes each began, by the wall clock."""
    starts = []
    for path in paths:
        if not (started := _started(path)):
            raise LivetrackError(f"{path} has no wall-clock time to line it up by. Give takes (.mcap).")
        starts.append(started)
    leads = [(start - min(starts)).total_seconds() for start in starts]
    if max(leads) > _LONGEST_LEAD_S:
        raise LivetrackError(f"The takes began {max(leads) / 60:.0f} minutes apart. Give takes of one performance.")
    return leads
