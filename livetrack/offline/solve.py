"""A whole recording to BVH, through the pipeline that runs live."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from livetrack.arrays import Floats
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.matching import DeviceCheck
from livetrack.errors import LivetrackError
from livetrack.formats.bvh_writer import BvhWriter
from livetrack.formats.files import whole_file
from livetrack.formats.recordings import Recording
from livetrack.offline.faults import FaultLog
from livetrack.offline.refine import refine
from livetrack.pipeline.presets import UNLOCKED, Preset
from livetrack.tracking.frame import Frame

_SLOWEST_LIKELY_HZ = 5.0


def checked_frames(recording: Recording, calibration: Calibration, warn: Callable[[str], None]) -> Iterator[Frame]:
    check, count, first_time, last_time = DeviceCheck(calibration, recording.roles), 0, 0.0, 0.0
    for frame in recording.frames():
        check.see(frame.devices)
        count, first_time, last_time = count + 1, first_time if count else frame.time, frame.time
        yield frame
    check.require_a_match()
    for warning in check.warnings():
        warn(warning)
    if count > 1 and count - 1 < _SLOWEST_LIKELY_HZ * (last_time - first_time):
        warn(
            f"{recording.path} has {count} frames in {last_time - first_time:.0f} s. Check that its times are seconds."
        )


def _as_live(frames: Iterable[Frame], log: FaultLog) -> Iterator[tuple[float, Floats]]:
    for frame in frames:
        solution = log.step(frame)
        assert solution
        yield solution.time, solution.local_poses


def _refined(
    frames: Iterable[Frame], calibration: Calibration, fps: float, log: FaultLog
) -> Iterator[tuple[float, Floats]]:
    motion = refine(frames, calibration, fps, log)
    for index in range(len(motion)):
        yield index / fps, np.hstack([motion.translations[index], motion.local_rotations[index]])


def solve_to_bvh(
    recording: Recording,
    calibration: Calibration,
    output: Path,
    fps: float,
    refining: bool,
    preset: Preset,
    warn: Callable[[str], None],
) -> int:
    """Return the number of frames written. Nothing is written unless all goes well."""
    frames, log, writer = (
        checked_frames(recording, calibration, warn),
        FaultLog(calibration, UNLOCKED if refining else preset),
        None,
    )
    with whole_file(output) as draft:
        try:
            for time, poses in _refined(frames, calibration, fps, log) if refining else _as_live(frames, log):
                writer = writer or BvhWriter(draft, calibration.body, fps, time)
                writer.add(time, poses)
        finally:
            if writer:
                writer.close()
        if not log.anything_tracked:
            raise LivetrackError(f"No sample in {recording.path} is valid. Record again while the devices are tracked.")
    for warning in log.warnings():
        warn(warning)
    assert writer
    return writer.frame_count
