"""A whole recording to BVH, through the pipeline that runs live."""

from collections.abc import Callable
from pathlib import Path

from livetrack.calibration.calibration import Calibration
from livetrack.calibration.matching import DeviceCheck
from livetrack.calibration.summary import describe_calibration
from livetrack.errors import LivetrackError
from livetrack.formats.bvh_writer import BvhWriter
from livetrack.formats.files import whole_file
from livetrack.formats.recordings import Recording, load_calibration, read_provenance
from livetrack.pipeline.pipeline import ObservedPipeline, Pipeline


def first_tpose(recording: Recording) -> Calibration:
    pipeline = ObservedPipeline()
    watch = pipeline.watch
    assert watch
    for frame in recording.frames():
        pipeline.step(frame)
        if pipeline.calibration:
            return pipeline.calibration
    raise LivetrackError(watch.explain_failure(recording.path))


def choose_calibration(
    recording: Recording, given: Path | None, recalibrate: bool, say: Callable[[str], None]
) -> Calibration:
    """The one given, else the take's own, else one from the first T-pose."""
    provenance = read_provenance(recording.path)
    for warning in provenance.warnings:
        say(warning)
    if given:
        return load_calibration(given)
    if provenance.calibration and not recalibrate:
        return provenance.calibration
    calibration = first_tpose(recording)
    say(describe_calibration(calibration))
    return calibration


def solve_to_bvh(
    recording: Recording, calibration: Calibration, output: Path, fps: float, warn: Callable[[str], None]
) -> int:
    """Return the number of frames written. Nothing is written unless all goes well."""
    pipeline, check = Pipeline(calibration), DeviceCheck(calibration, recording.roles)
    writer = None
    with whole_file(output) as draft:
        try:
            for frame in recording.frames():
                writer = writer or BvhWriter(draft, calibration.body, fps, frame.time)
                check.see(frame.devices)
                solution = pipeline.step(frame)
                assert solution
                writer.add(solution.time, solution.local_poses)
        finally:
            if writer:
                writer.close()
        check.require_a_match()
    for warning in check.warnings():
        warn(warning)
    assert writer
    return writer.frame_count
