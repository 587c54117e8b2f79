"""Measure how often people who pose together once, and go straight into mocap clips, are told apart.

    python -m scripts.benchmark_sorting_clips CLIPS [COMPANIES] [SEED]

CLIPS is a folder of BVH on the reference data's rigs. Each person plays the first seconds of one, with their own
layout, from a careless T-pose or A-pose, and they may walk through each other. Each company is sorted live, and as
`solve` does, with hindsight. It is "guessed" if `solve` sorts it rightly but warns that it is not sure, and "wrong" if
anyone has a device too many or too few.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

from livetrack.animation.retiming import motion_at
from livetrack.body.motion import Motion
from livetrack.calibration.sorting.hindsight import watch_recording
from livetrack.calibration.sorting.members import numbered
from livetrack.calibration.sorting.watch import SortingWatch
from scripts.benchmark_sorting import outcome_of
from testkit.acting_companies import draw_acting_company
from testkit.companies import Company, Staging
from testkit.mocap_rigs import read_humanoid

_SPACINGS_M = (0.8, 1.0, 1.5)
_FRAME_TIME_S = 1 / 30
_CLIP_S = 4.0  # a shorter one holds its last pose


def opening_of(path: Path) -> Motion:
    clip = read_humanoid(path)
    return motion_at(clip, np.minimum(np.arange(0.0, _CLIP_S, _FRAME_TIME_S), clip.duration_s), _FRAME_TIME_S)


def outcome_with_hindsight(company: Company) -> str:
    watch = SortingWatch(numbered(len(company.truth)))
    watch_recording(watch, company.frames)
    guessed = watch.guess_the_rest()
    if any(member.is_sorted and member.serials not in company.truth for member in watch.members):
        is_told = guessed or watch.unclaimed()  # `solve` names the devices that are nobody's
        return "wrong, with a warning" if is_told else "wrong"
    return "guessed" if guessed else "right" if watch.is_done else "refused"


def main() -> None:
    clips = [opening_of(path) for path in sorted(Path(sys.argv[1]).glob("*.bvh"))]
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 12
    seed = int(sys.argv[3]) if len(sys.argv) > 3 else 2027
    for people in (2, 3, 4):
        for at, spacing_m in enumerate(_SPACINGS_M):
            rng = np.random.default_rng([seed, people, at])
            drawn = [draw_acting_company(rng, clips, Staging(people, spacing_m)) for _ in range(count)]
            live = Counter(outcome_of(company)[0] for company in drawn)
            recorded = Counter(map(outcome_with_hindsight, drawn))
            print(f"{people} people, {spacing_m} m apart: live {dict(live)}, recorded {dict(recorded)}", flush=True)


if __name__ == "__main__":
    main()
