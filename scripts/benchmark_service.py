"""Hold 250 Hz with 11 devices while recording and sending, and time each poll to the end of its sending.

    python -m scripts.benchmark_service [--seconds 30] [--rate 250]

Where gcc can build the tests' stand-in runtime, the devices come through the real openvr package; elsewhere from
the demo source. Both targets are sockets on this machine. Exits 1 if a target is missed.
"""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from livetrack import read_frames
from livetrack.service.service import open_service
from livetrack.service.settings import RunSettings, Target
from livetrack.simulation.performer import DURATION_S, perform
from livetrack.simulation.trackers import track, wear
from livetrack.tick import Tick
from livetrack.tracking.frame import Frame
from livetrack.tracking.roles import LAYOUTS
from tests.standin import runtime


class Stopwatch:
    """Stands before the source and after the last output."""

    name = "stopwatch"

    def __init__(self) -> None:
        self.polled: list[float] = []
        self.sent: list[float] = []

    def send(self, tick: Tick) -> None:
        self.sent.append(time.perf_counter())


def script_steamvr(folder: Path, rate_hz: float, seconds: float) -> None:
    motion = perform(rate_hz)
    hardware, steps = runtime.script_of(track(motion, wear(motion.skeleton, LAYOUTS[11])))
    steps = np.tile(steps, int(seconds / DURATION_S) + 2)
    steps["poses"]["matrix"][..., 3] += np.random.default_rng(0).normal(0.0, 2e-4, (len(steps), 16, 3))
    os.environ.update(runtime.write_script(folder, runtime.build(folder / "runtime"), hardware, steps))


def warm_start_s(folder: Path) -> float:
    began = time.perf_counter()
    command = [sys.executable, "-m", "livetrack", "demo", "--no-monitor", "--duration", "0.01"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - began


def measure(folder: Path, rate_hz: float, seconds: float) -> bool:
    if runtime.CAN_BUILD:
        script_steamvr(folder, rate_hz, seconds)
        os.environ["XDG_STATE_HOME"] = str(folder)  # its calibration is not worth remembering
    source, options = ("steamvr", {}) if runtime.CAN_BUILD else ("demo", {"layout": "11", "loop": True})
    watch = Stopwatch()
    with socket.socket(type=socket.SOCK_DGRAM) as sink:
        sink.bind(("127.0.0.1", 0))
        targets = tuple(Target(f"{scheme}://127.0.0.1:{sink.getsockname()[1]}") for scheme in ("vmc", "osc"))
        settings = RunSettings(
            source, options, folder / "take", targets, rate_hz=rate_hz, duration_s=seconds, sounds=False
        )
        with open_service(settings, lambda _: None, print) as service:
            poll = service.source.poll

            def timed_poll(elapsed_s: float) -> Frame:
                watch.polled.append(time.perf_counter())
                return poll(elapsed_s)

            service.source.poll = timed_poll  # type: ignore[method-assign]
            service.outputs.append(watch)
            cpu_s = time.process_time()
            service.run()
            cpu_s = time.process_time() - cpu_s
    latency_ms = 1000.0 * np.subtract(watch.sent, watch.polled)
    held_hz = (len(watch.polled) - 1) / (watch.polled[-1] - watch.polled[0])
    recorded = sum(1 for _ in read_frames(folder / "take.mcap"))
    median, p99 = np.percentile(latency_ms, [50, 99])
    start_s = min(warm_start_s(folder) for _ in range(3))
    print(f"source            {source}, 11 devices, take + BVH + vmc:// + osc://")
    print(f"rate              {held_hz:.1f} Hz of {rate_hz:g}; {recorded} of {len(watch.polled)} frames in the take")
    print(f"poll to send      median {median:.2f} ms, 99th percentile {p99:.2f} ms, worst {latency_ms.max():.2f} ms")
    print(f"processor         {100.0 * cpu_s / seconds:.1f}% of one core")
    print(f"warm start        {start_s:.2f} s, from launch to exit")
    return held_hz > 0.995 * rate_hz and p99 < 1.0 and recorded == len(watch.polled) and start_s < 2.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=30.0)
    parser.add_argument("--rate", type=float, default=250.0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(0 if measure(Path(folder), arguments.rate, arguments.seconds) else 1)


if __name__ == "__main__":
    main()
