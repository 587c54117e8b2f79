"""Solving no more of a recording than a range of it needs, so that the range has the frames of the whole solve."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

import numpy as np

from livetrack.animation.performance import Performance
from livetrack.body.limbs import LEGS
from livetrack.calibration.calibration import Calibration
from livetrack.offline.solve import SolveOptions, pipeline_for
from livetrack.pipeline.result import StepResult
from livetrack.tracking.frame import Frame

_RUN_UP_S = 20.0  # after which the solver, its prior and the smoothing have forgotten how they began
_RUN_OUT_S = 1.0  # for the samples after the last frame, and a prop that is briefly lost
_FILTERS_THAT_LEARN = {"tilt", "floor"}  # from all that came before


def _forgets(calibration: Calibration, options: SolveOptions) -> bool:
    """Return whether a pose depends only on the last seconds. A foot without a device stays where it once stepped."""
    worn = {mount.bone for mount in calibration.mounts}
    are_feet_worn = not any(worn.isdisjoint((leg.end, leg.lower)) for leg in LEGS)
    return are_feet_worn and options.filters.on.isdisjoint(_FILTERS_THAT_LEARN)


def steps_for_range(
    frames: Iterable[Frame], calibration: Calibration, options: SolveOptions, start_s: float, end_s: float
) -> Iterator[StepResult]:
    """Give the frames' results until just after `end_s`. Those long before `start_s` may have no solution.

    Refining looks at the whole recording, so it gets all of it.
    """
    pipeline = pipeline_for(calibration, options)
    if options.refine:
        yield from map(pipeline.step, frames)
        return
    solved_from_s = start_s - _RUN_UP_S if _forgets(calibration, options) else 0.0
    first_time = None
    for frame, following in pairwise(chain(frames, [None])):
        assert frame
        if first_time is None:
            first_time = frame.time
        is_early = following and following.time - first_time < solved_from_s
        yield pipeline.step(frame, skims=bool(is_early))
        if frame.time - first_time > end_s + _RUN_OUT_S:
            return


def frames_of(parts: Iterable[Performance], first_frame: int, last_frame: int) -> Iterator[Performance]:
    """Give these frames, and those between, of a performance that comes in parts. Beyond its ends it holds still."""
    part_start = 0
    next_frame = first_frame
    for part, following in pairwise(chain(parts, [None])):
        assert part is not None
        stop = last_frame + 1 if following is None else min(last_frame + 1, part_start + len(part))
        if stop > next_frame:
            rows = np.clip(np.arange(next_frame, stop) - part_start, 0, len(part) - 1)
            props = {serial: poses[rows] for serial, poses in part.props.items()}
            yield Performance((part.actor.part(rows),), props)
            next_frame = stop
        part_start += len(part)
