"""Measure what a skeleton's wrist does for the hands' mounts, on simulated people with a headset and two hands.

    python -m scripts.benchmark_wrists [PEOPLE]

How far real wrists are from their skeleton's is assumed, in `testkit.held_wrists`. People whose pose is refused with or
without the wrist are left out.
"""

import sys

import numpy as np

from livetrack.tracking.roles import LAYOUTS
from testkit.held_rigs import held_rigs
from testkit.held_wrists import HOLDS, from_the_pose, holding, without_a_pose, without_wrists, wrist_errors

_SEED = 2026


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    for calibrate in (from_the_pose, without_a_pose):
        print(f"{calibrate.__name__.replace('_', ' '):34}people   without: cm  degrees   with: cm  degrees")
        for name, hold in HOLDS.items():
            rng = np.random.default_rng(_SEED)
            errors = []
            for truth, frames in (holding(rig, hold, rng) for rig in held_rigs(_SEED, count, LAYOUTS[3])):
                before, after = calibrate(without_wrists(frames)), calibrate(frames)
                if before and after:
                    errors.append(np.concatenate([wrist_errors(before, truth), wrist_errors(after, truth)]))
            print(f"{name:34}{len(errors):6}" + "".join(f"{each:11.1f}" for each in np.mean(errors, axis=0)))


if __name__ == "__main__":
    main()
