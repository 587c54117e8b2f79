"""Time commands on long takes of six trackers at 90 Hz, and report their peak memory. Needs Linux or macOS.

python -m scripts.benchmark_long_take [--minutes 10 100] [--refine]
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

from livetrack.formats.logs.tracker_csv import write_csv
from livetrack.simulation.demo import perform
from livetrack.tracking.roles import LAYOUTS
from testkit.worn_rig import worn_frames

_COMMANDS = (
    "solve take.csv -o a.bvh",
    "info by-device.csv",
    "simulate take.csv -o take.mcap",
    "solve take.mcap -o b.bvh",
    "info a.bvh",
)


def _sort_by_device(source: Path, target: Path, serials: list[str]) -> None:
    with target.open("w") as out:
        for wanted in ("device", *serials):
            with source.open() as rows:
                out.writelines(row for row in rows if row.split(",")[1] == wanted)


def _measure(command: str, folder: Path) -> str:
    began, quiet = time.perf_counter(), subprocess.DEVNULL
    child = subprocess.Popen(
        [sys.executable, "-m", "livetrack", *command.split()], cwd=folder, stdout=quiet, stderr=quiet
    )
    _, child.returncode, usage = os.wait4(child.pid, 0)
    if child.returncode:
        raise SystemExit(f"livetrack {command} failed")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return f"{time.perf_counter() - began:.1f} s, at most {megabytes:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--minutes", type=float, nargs="+", default=[10.0, 100.0])
    parser.add_argument("--refine", action="store_true")
    arguments = parser.parse_args()
    lap = worn_frames(perform(90.0), LAYOUTS[6], seed=0)
    for minutes in arguments.minutes:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_csv(folder / "take.csv", islice(looped(lambda: lap), round(minutes * 60 * 90)))
            _sort_by_device(folder / "take.csv", folder / "by-device.csv", [each.serial for each in lap[0].devices])
            for command in (*_COMMANDS, *["solve take.mcap -o c.bvh --refine"] * arguments.refine):
                print(f"{minutes:g} minutes, {command}: {_measure(command, folder)}", flush=True)


if __name__ == "__main__":
    main()
