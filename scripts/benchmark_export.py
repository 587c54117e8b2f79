"""Refine twenty one-minute takes and export them to FBX, with one command, on two cores.

    python -m scripts.benchmark_export [--takes 20] [--layout 6] [--rate 120] [--avatar mixamo]

The takes are copies of one: the demo's performer, through the vive model at a run's usual rate, with a sword and the
calibration that the opening pose gives. The export shares nothing between takes, so copies cost what others would. It
is timed as a process of its own, start-up included, once the code is compiled. Exits 1 if it needs more than 6 s a
take, which is two minutes for twenty; if a file is missing; or if a second export writes anything.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil

from livetrack.formats.documents.edits_toml import TakeEdits, save_edits
from livetrack.formats.documents.model_toml import load_model
from livetrack.offline.calibrate import calibration_in
from livetrack.offline.simulate import Simulation, write_simulation
from livetrack.service.settings import DEFAULT_RATE_HZ
from livetrack.simulation.demo import perform
from livetrack.simulation.models import stages_of_flags
from livetrack.simulation.trackers import track, usual_mounts
from livetrack.tracking.frame import Device, Frame
from livetrack.tracking.roles import LAYOUTS, PROP
from scripts.verdicts import are_all_met

_TAKE_S = 60.0
_MOST_S_A_TAKE = 120.0 / 20
_CORES = 2
_SWORD = Device("LHR-SWORD", PROP)


def _with_a_sword(frames: list[Frame]) -> list[Frame]:
    """Return the frames with a prop that goes where the right hand does."""
    hand = [device.role for device in frames[0].devices].index("right_hand")
    devices = (*frames[0].devices, _SWORD)
    return [Frame(frame.time, devices, np.append(frame.samples, frame.samples[hand])) for frame in frames]


def write_take(path: Path, layout: int, rate_hz: float, duration_s: float) -> None:
    """Write a kept take in which the demo plays forwards and backwards in turn, so that it never leaps."""
    demo = perform()
    last = len(demo) - 1
    rows = np.arange(round(duration_s / demo.frame_time_s) + 1)
    motion = demo.part(last - abs(rows % (2 * last) - last))
    frames = _with_a_sword(track(motion, usual_mounts(motion.skeleton, LAYOUTS[layout])))
    model = load_model("vive").overridden(stages_of_flags(None, rate_hz, None, None))
    simulation = Simulation(lambda: frames, None, model, seed=0)
    posed = calibration_in(simulation.frames(), path, lambda _: None)
    write_simulation(replace(simulation, calibration=posed), path, None, "benchmark", print)
    save_edits(path, TakeEdits(keep=True))


def _export_s(takes: Path, output: Path, avatar: str) -> float:
    """Return how long the export of a folder takes by the wall clock."""
    flags = ["-o", str(output), "--format", "fbx", "--refine", "--avatar", avatar]
    began = time.perf_counter()
    subprocess.run([sys.executable, "-m", "livetrack", "retarget", str(takes), *flags], check=True, capture_output=True)
    return time.perf_counter() - began


def _children_s() -> float:
    """Return the processor time of the processes that have ended. Windows gives 0."""
    times = psutil.Process().cpu_times()
    return float(times.children_user + times.children_system)


def measure(folder: Path, count: int, layout: int, rate_hz: float, avatar: str) -> bool:
    process = psutil.Process()
    process.cpu_affinity(process.cpu_affinity()[:_CORES])
    write_take(folder / "short/take.mcap", layout, rate_hz, 8.0)
    _export_s(folder / "short", folder / "compiled", avatar)
    takes = folder / "takes"
    write_take(takes / "take.mcap", layout, rate_hz, _TAKE_S)
    for number in range(2, count + 1):
        for suffix in (".mcap", ".edits.toml"):
            shutil.copyfile(takes / f"take{suffix}", takes / f"take-{number:03}{suffix}")

    before_s = _children_s()
    export_s = _export_s(takes, folder / "fbx", avatar)
    processor_s = _children_s() - before_s
    written = {path: path.stat().st_mtime_ns for path in folder.glob("fbx/*.fbx")}
    again_s = _export_s(takes, folder / "fbx", avatar)
    print(f"export      {len(written)} files of {count} takes in {export_s:.1f} s, of {count * _MOST_S_A_TAKE:.0f}")
    print(f"processor   {processor_s / count:.1f} s a take")
    print(f"again       {again_s:.1f} s")
    checks = {
        "time": export_s < count * _MOST_S_A_TAKE,
        "files": len(written) == count,
        "skipping": all(path.stat().st_mtime_ns == written_ns for path, written_ns in written.items()),
    }
    return are_all_met(checks, label_width=12)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--takes", type=int, default=20)
    parser.add_argument("--layout", type=int, default=6, choices=sorted(LAYOUTS))
    parser.add_argument("--rate", type=float, default=DEFAULT_RATE_HZ)
    parser.add_argument("--avatar", default="mixamo")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(0 if measure(Path(folder), given.takes, given.layout, given.rate, given.avatar) else 1)


if __name__ == "__main__":
    main()
