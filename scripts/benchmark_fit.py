"""Print how often the truth lies inside the body fit's 90% intervals, and what the fit gains, on simulated rigs.

    python -m scripts.benchmark_fit ../shared/data/motion [--rigs 3] [--takes 4]

Each validation clip is worn anyhow, by so many rigs. With --takes, a rig's body is fitted to that many takes in turn,
each strapped afresh but of the same movement, as a profile would be. It fails if the share is outside 80 to 97%.
"""

import argparse
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np

from livetrack.calibration.measures import MEASURES
from livetrack.offline.calibrate import NoCalibration
from testkit.fit_trials import run_trial, short_clips

_HONEST_SHARES = (0.8, 0.97)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rigs", type=int, default=3)
    parser.add_argument("--takes", type=int, default=1)
    arguments = parser.parse_args()
    clips = list(short_clips(arguments.folder)) * arguments.rigs
    seeds = np.arange(len(clips) * arguments.takes).reshape(len(clips), -1).tolist()
    is_honest = True
    for layout in (6, 10):
        trials = []
        for clip, own_seeds in zip(clips, seeds, strict=True):
            with suppress(NoCalibration):
                trials.append(run_trial(clip, layout, own_seeds))
        errors_m, is_inside, before_m, after_m = map(np.array, zip(*trials, strict=True))
        print(
            f"{layout} trackers, {len(trials)} of {len(clips)} rigs calibrated: {is_inside.mean():.0%} inside. "
            f"Limbs {100 * before_m.mean():.2f} cm from the pose, {100 * after_m.mean():.2f} cm fitted."
        )
        for name, of_measure_m, inside in zip(MEASURES, errors_m.T, is_inside.T, strict=True):
            print(f"  {name:15}{inside.mean():5.0%} inside, {100 * np.sqrt(np.mean(of_measure_m**2)):4.1f} cm RMS")
        is_honest &= _HONEST_SHARES[0] <= is_inside.mean() <= _HONEST_SHARES[1]
    sys.exit(0 if is_honest else 1)


if __name__ == "__main__":
    main()
