"""Time `livetrack solve` on a long take of six trackers at 90 Hz, and report its peak memory. Needs Linux or macOS.

python -m scripts.benchmark_long_take [--minutes 6 60] [--refine]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from livetrack_drivers.playback import looped

from livetrack.formats.tracker_csv import write_csv
from livetrack.simulation.performer import perform
from livetrack.tracking.roles import LAYOUTS
from scripts.worn_rig import worn_frames


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--minutes", type=float, nargs="+", default=[6.0, 60.0])
    parser.add_argument("--refine", action="store_true")
    arguments = parser.parse_args()
    lap = worn_frames(perform(90.0), LAYOUTS[6], seed=0)
    for minutes in arguments.minutes:
        with tempfile.TemporaryDirectory() as folder:
            write_csv(Path(folder, "take.csv"), islice(looped(lambda: lap), round(minutes * 60 * 90)))
            command = [sys.executable, "-m", "livetrack", "solve", "take.csv", "-o", "take.bvh"]
            began = time.perf_counter()
            solver = subprocess.Popen(command + ["--refine"] * arguments.refine, cwd=folder)
            _, solver.returncode, usage = os.wait4(solver.pid, 0)
            if solver.returncode:
                raise SystemExit("the solve failed")
            megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
            print(f"{minutes:g} minutes: {time.perf_counter() - began:.1f} s, at most {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
