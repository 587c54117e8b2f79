"""How soon a wrong calibration is reported on the validation clips, and how seldom a sound one is.

    python -m scripts.benchmark_misfits ../shared/data/motion

Rigs are worn anyhow. Each mishap is there from the clip's first frame, under a calibration whose mounts are all 2 to
4 cm and 5 to 15 degrees off as well. With --standing, the performer first stands for 1.5 s, as at the start of most
sessions. Exits 1 if a target is missed.
"""

import argparse
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from livetrack import Pipeline
from livetrack.body.motion import Motion
from livetrack.calibration.calibration import Calibration
from livetrack.calibration.checks.misfit import Cause, Misfit
from livetrack.geometry.rotations import difference
from livetrack.pipeline.pipeline import PerformerPipeline
from livetrack.simulation.population.holding import A_POSE, ARMS_DOWN, T_POSE
from livetrack.simulation.trackers import track
from livetrack.tracking.roles import LAYOUTS, WITH_ANKLES
from testkit.mishaps import Mounts, backwards, inexact, misfits_in, resized, shifted, swapped
from testkit.mocap_rigs import read_humanoid
from testkit.worn_rig import worn_anyhow

SOON_S = 3.0
LONGEST_S = 12.0  # of a clip with a mishap
RATE_HZ = 30
MENDED_WITHIN_DEG = 30.0
MOST_FALSE_ALARMS = 0.02  # of the sound runs
LEAST_SWAPS_SOON = 0.8
_ARMS = (T_POSE, A_POSE, ARMS_DOWN)
_STRAP = (Cause.TURNED, Cause.SLIPPED)


class Mishap(NamedTuple):
    roles: Sequence[str]
    causes: Sequence[Cause]  # that are right
    blamed: Sequence[str] = ()
    worn: Callable[[Mounts], Mounts] = tuple
    calibrated: Callable[[Calibration], Calibration] = lambda calibration: calibration


def _mishaps() -> Iterator[tuple[str, Mishap]]:
    for roles, first, second in (
        (WITH_ANKLES, "left_ankle", "right_ankle"),
        (LAYOUTS[6], "left_foot", "right_foot"),
        (LAYOUTS[6], "left_hand", "right_hand"),
        (LAYOUTS[6], "waist", "left_foot"),
        (LAYOUTS[10], "left_knee", "right_knee"),
        (LAYOUTS[10], "left_elbow", "right_elbow"),
    ):
        for keeps_rotation, how in ((False, "exactly"), (True, "on their own straps")):
            worn = partial(swapped, first=first, second=second, keeps_rotation=keeps_rotation)
            yield f"{first} and {second} swapped, {how}", Mishap(roles, (Cause.SWAPPED,), (first, second), worn)
    for layout, role, turn_deg in (
        (6, "waist", (0, 90, 0)),
        (6, "waist", (0, 50, 0)),
        (6, "left_foot", (0, 90, 0)),
        (6, "left_foot", (0, 0, 60)),
        (10, "right_knee", (0, 90, 0)),
        (10, "left_elbow", (90, 0, 0)),
    ):
        worn = partial(shifted, role=role, turn_deg=turn_deg)
        yield f"{role} turned by {turn_deg} degrees", Mishap(LAYOUTS[layout], _STRAP, (role,), worn)
    for roles, role in ((LAYOUTS[6], "waist"), (WITH_ANKLES, "left_ankle"), (LAYOUTS[10], "left_knee")):
        worn = partial(shifted, role=role, slide_m=(0.0, -0.2, 0.0))
        yield f"{role} slid by 20 cm", Mishap(roles, _STRAP, (role,), worn)
    for layout in (6, 10):
        for ratio in (1.2, 1.15, 1.1, 0.9, 0.85) if layout == 6 else (1.15, 0.85):
            cause = Cause.SHORTER if ratio > 1.0 else Cause.TALLER
            mishap = Mishap(LAYOUTS[layout], (cause,), calibrated=partial(resized, ratio=ratio))
            yield f"a body {ratio} times as large, {layout} devices", mishap
    yield "facing backwards", Mishap(LAYOUTS[6], (Cause.BACKWARDS,), calibrated=backwards)


def false_alarms(clips: Sequence[Motion], seeds: int) -> bool:
    """Print how many sound calibrations are called misfits, and return whether that is few enough."""
    alarms: dict[str, list[bool]] = {"inexact": [], "inexact, with no pose first": [], "from the pose": []}
    minutes = 0.0
    for seed, clip in enumerate(list(clips) * seeds):
        for roles in (LAYOUTS[3], LAYOUTS[6], WITH_ANKLES, LAYOUTS[10]):
            motion, frames, truth = worn_anyhow(clip, roles, seed)
            minutes += motion.duration_s / 60.0
            saved = inexact(truth, np.random.default_rng(seed))
            alarms["inexact"].append(bool(misfits_in(frames, saved)))
            alarms["inexact, with no pose first"].append(bool(misfits_in(frames[-len(clip) :], saved)))
            pipeline = Pipeline()
            if any(map(pipeline.step, frames)) and pipeline.calibration:
                alarms["from the pose"].append(bool(misfits_in(frames, pipeline.calibration)))
    for name, raised in alarms.items():
        print(f"false alarms, calibrations {name}: {sum(raised)} in {len(raised)} runs, of up to {minutes:.0f} minutes")
    return all(np.mean(raised) <= MOST_FALSE_ALARMS for raised in alarms.values())


class Outcome(NamedTuple):
    is_soon: bool
    is_reported: bool
    # The rest are false unless it is.
    is_right: bool = False  # in its cause, its devices and any mend
    is_repeated: bool = False
    has_ended: bool = False  # once the clip has played again, with the straps put back


def detections(clips: Sequence[Motion], seeds: int) -> bool:
    """Print how each mishap fares, and return whether enough of the swaps are reported soon."""
    print(f"{'':58} in {SOON_S:g} s   ever; of those, right  twice  ended")
    swaps_soon = []
    for name, mishap in _mishaps():
        soon, ever, *rest = np.mean([_outcome(mishap, *run) for run in enumerate(list(clips) * seeds)], axis=0)
        right, twice, ended = np.divide(rest, ever) if ever else np.zeros(3)
        ending = f"{ended:6.0%}" if mishap.blamed else ""
        print(f"{name:58} {soon:6.0%} {ever:6.0%} {right:16.0%} {twice:6.0%} {ending}")
        if Cause.SWAPPED in mishap.causes:
            swaps_soon.append(soon)
    return bool(np.mean(swaps_soon) >= LEAST_SWAPS_SOON)


def _outcome(mishap: Mishap, seed: int, clip: Motion) -> Outcome:
    truth = worn_anyhow(clip.part(slice(1)), mishap.roles, seed).truth
    pipeline = PerformerPipeline(mishap.calibrated(inexact(truth, np.random.default_rng(seed))))
    opening = clip.part(slice(round(LONGEST_S / clip.frame_time_s)))
    worn = mishap.worn(truth.mounts)
    results = map(pipeline.step, track(opening, worn))
    reports = [(each.frame.time, event) for each in results for event in each.events if isinstance(event, Misfit)]
    if not reports:
        return Outcome(is_soon=False, is_reported=False)

    noticed_s, misfit = reports[0]
    is_right = misfit.cause in mishap.causes and {mount.role for mount in misfit.mounts} == set(mishap.blamed)
    if misfit.cause == Cause.SWAPPED:
        is_right = is_right and misfit.mended is not None and _are_alike(misfit.mended.mounts, worn)
    later_s = len(opening) * clip.frame_time_s
    has_ended = any(not pipeline.step(frame.shifted(later_s)).misfit for frame in track(opening, truth.mounts))
    return Outcome(noticed_s <= SOON_S, True, is_right, len(reports) > 1, has_ended)


def _are_alike(mended: Mounts, worn: Mounts) -> bool:
    turns = difference([mount.rotation for mount in mended], [mount.rotation for mount in worn])
    return bool(np.degrees(np.linalg.norm(turns, axis=1)).max() < MENDED_WITHIN_DEG)


def _after_standing(seed: int, clip: Motion) -> Motion:
    """Return the clip after a careless T-pose, A-pose or stand with the arms down."""
    return worn_anyhow(clip, LAYOUTS[3], seed, arms=_ARMS[seed % len(_ARMS)]).motion


def _thinned(clip: Motion) -> Motion:
    stride = max(1, round(1.0 / (RATE_HZ * clip.frame_time_s)))
    return Motion(
        clip.skeleton, clip.translations[::stride], clip.local_rotations[::stride], stride * clip.frame_time_s
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--standing", action="store_true")
    arguments = parser.parse_args()
    clips = [_thinned(read_humanoid(path)) for path in sorted(arguments.folder.glob("validation*/*.bvh"))]
    long_enough = [clip for clip in clips if clip.duration_s >= SOON_S]
    print(f"{len(clips)} clips, of which {len(long_enough)} last long enough for a mishap")
    if arguments.standing:
        long_enough = [_after_standing(*run) for run in enumerate(long_enough)]
    are_met = [false_alarms(clips, arguments.seeds), detections(long_enough, arguments.seeds)]
    sys.exit(0 if all(are_met) else 1)


if __name__ == "__main__":
    main()
