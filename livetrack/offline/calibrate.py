"""A recording's calibration, and fitting the body to recordings."""

import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from livetrack.calibration.calibration import Calibration
from livetrack.calibration.fit.verdict import fit_if_informative
from livetrack.calibration.summary import describe_calibration
from livetrack.errors import LivetrackError
from livetrack.formats.recordings import Recording, load_calibration
from livetrack.pipeline.glimpses import collect_glimpses
from livetrack.pipeline.observed import ObservedPipeline
from livetrack.tracking.frame import Frame

Say = Callable[[str], None]


class NoCalibration(LivetrackError):
    """The recording has no calibration pose."""


def calibration_in(frames: Iterable[Frame], name: object, say: Say) -> Calibration:
    """From the first calibration pose; or, for a headset and controllers without one, from the head's height."""
    pipeline = ObservedPipeline()
    watch = pipeline.watch
    assert watch
    for frame in frames:
        pipeline.step(frame)
        if pipeline.calibration:
            return pipeline.calibration
    if calibration := watch.headset.calibration():
        say(f"No T-pose in {name}. Using the head's height and the usual mounts, which is less exact.")
        return calibration
    raise NoCalibration(watch.explain_failure(name))


def choose_calibration(recording: Recording, given: Path | None, recalibrate: bool, say: Say) -> Calibration:
    """The one given, else the take's own, else one found in the recording."""
    provenance = recording.provenance
    for warning in provenance.warnings:
        say(warning)
    if provenance.about.get("model_applied") == "false":
        again = (
            f'livetrack simulate "{recording.path}" --model "{recording.path}" --seed {provenance.about.get("seed")}'
        )
        say(f"This is the raw stream, without the model that the run had. For that: {again} -o OUT.mcap")
    if used := [name for name in json.loads(provenance.about.get("filters", "{}")) if name != "torso"]:
        say(f"{recording.path} is raw: the run's filters ({', '.join(used)}) act on it only if given with --filter.")
    if given:
        return load_calibration(given)
    if provenance.calibration and not recalibrate:
        return provenance.calibration
    calibration = calibration_in(recording.frames(), recording.path, say)
    say(describe_calibration(calibration))
    return calibration


def fit_to_recordings(recordings: Sequence[Recording], starts: Sequence[Calibration], say: Say) -> list[Calibration]:
    """A calibration for each recording, all with one body."""
    takes = [(start, collect_glimpses(it.frames(), start)) for it, start in zip(recordings, starts, strict=True)]
    calibrations, report = fit_if_informative(takes)
    say(report)
    return calibrations
