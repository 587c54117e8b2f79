"""Body fits of simulated rigs, held against the truth."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from livetrack.arrays import Bools, Floats
from livetrack.body.humanoid import both_sides
from livetrack.body.motion import Motion
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.measures import MEASURES, SPREADS_IN_90_PERCENT, lengths_m, measures
from livetrack.calibration.same_person import known_body_of
from livetrack.offline.calibrate import calibration_in, fit_to_frames
from livetrack.tracking.roles import LAYOUTS
from testkit.worn_rig import HOLD_S, WornClip, solve, validation_clips, worn_anyhow

_RATE_HZ = 30.0
_LONGEST_S = 15.0
_LIMB_JOINTS = both_sides("UpperArm", "LowerArm", "Hand", "UpperLeg", "LowerLeg", "Foot")


class Trial(NamedTuple):
    errors_m: Floats  # of each of the MEASURES
    is_inside: Bools  # whether each true length is in its stated 90% interval
    limbs_before_m: float  # the live solve's mean error, with the pose's calibration
    limbs_after_m: float  # and with the fit's


def short_clips(folder: Path) -> Iterator[Motion]:
    """Give the start of each validation clip, thinned."""
    for _, clip in validation_clips(folder):
        stride = max(round(1.0 / (_RATE_HZ * clip.frame_time_s)), 1)
        part = clip.part(slice(0, round(_LONGEST_S / clip.frame_time_s), stride))
        yield replace(part, frame_time_s=stride * clip.frame_time_s)


def limb_error_m(worn: WornClip, calibration: Calibration) -> float:
    """Return the live solve's mean error at the limbs' joints, once the pose is over."""
    positions_m = np.array([solution.positions for solution in solve(worn.frames, calibration)])
    errors_m = np.linalg.norm(positions_m - worn.motion.world_poses()[0], axis=-1)
    return float(errors_m[round(2.0 * HOLD_S / worn.motion.frame_time_s) :, _LIMB_JOINTS].mean())


def run_trial(clip: Motion, layout: int, seeds: list[int]) -> Trial:
    """Fit one take of a clip for each seed, each starting from the body that the last one found. Judge the last."""
    known = None
    for seed in seeds:
        worn = worn_anyhow(clip, LAYOUTS[layout], seed)
        start = calibration_in(worn.frames, "the trial", lambda _: None)
        (fitted,), _ = fit_to_frames([worn.frames], [start], known)
        known = known_body_of(fitted)
    assert known
    found_m, spreads_m = np.transpose([measures(known)[name] for name in MEASURES])
    errors_m = found_m - lengths_m(clip.skeleton)
    is_inside = abs(errors_m) < SPREADS_IN_90_PERCENT * spreads_m
    return Trial(errors_m, is_inside, limb_error_m(worn, start), limb_error_m(worn, fitted))
