"""Solving recordings into BVH files, one for each performer, without holding any whole."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from livetrack.animation.staging import Stager, Staging
from livetrack.calibration.calibration import Calibration
from livetrack.formats.bvh.writer import write_bvh_in_parts
from livetrack.formats.recordings import Recording
from livetrack.offline.calibrate import NoCalibration
from livetrack.offline.own_outputs import checked_outputs
from livetrack.offline.own_recording import late_s
from livetrack.offline.route import Route


@dataclass(frozen=True, kw_only=True)
class BvhChoices:
    """What the user asks of the files."""

    staging: Staging
    rotation_order: str | None
    overwrite: bool
    leads_s: Sequence[float] | None  # to line all up: how long after the earliest recording each one began


class _Job(NamedTuple):
    """One performer of one recording."""

    recording: Recording
    start: Calibration
    path: Path
    input_index: int
    stager: Stager


def solve_to_bvh(
    route: Route, recordings: Sequence[Recording], outputs: Sequence[Path], choices: BvhChoices
) -> Iterator[tuple[Path, int]]:
    """Write each performer's BVH, and give its path and its number of frames as soon as it is whole.

    The performers of one recording are re-centred together, on the first, so that they keep their places.
    One of several who has no calibration is refused only after the others' files are written.
    """
    apart = route.apart(recordings, keeps_props=True)  # so that they are told of
    paths = iter(checked_outputs(apart, outputs, route.performer, ".bvh", choices.overwrite))
    jobs = []
    refusals = []
    for at, own in enumerate(apart):
        stager = Stager(choices.staging)
        for recording, path in zip(own, paths, strict=False):
            try:
                jobs.append(_Job(recording, route.calibration_of(recording), path, at, stager))
            except NoCalibration as refusal:
                if len(own) == 1:
                    raise
                refusals.append(str(refusal))
    is_lined_up = choices.leads_s is not None
    solvings = route.prepare_from([job.recording for job in jobs], [job.start for job in jobs], is_lined_up)
    for job, solving in zip(jobs, solvings, strict=True):
        behind_s = late_s(job.recording)
        lead_s = choices.leads_s[job.input_index] + behind_s if choices.leads_s else 0.0
        if not (is_lined_up or route.time_range) and route.performer is None and behind_s > 0.5 / route.options.fps:
            solving.say(f"{job.path} begins {behind_s:.3f} s into the log. --line-up starts all at one time.")
        parts = solving.in_parts(job.stager, lead_s)
        yield job.path, write_bvh_in_parts(job.path, parts, choices.rotation_order, solving.say)
    if refusals:
        raise NoCalibration(" ".join(refusals) + (" The other performers' files are written." if jobs else ""))
