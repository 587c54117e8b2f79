"""Kill a recording at random moments, and see what its files hold. Exits 1 if one does not open, or lacks 0.5 s.

    python -m scripts.benchmark_kills [--kills 200]

What is missing is measured against the last pose that the run streamed. It needs the `test` extra.
"""

import argparse
import random
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pybvh

from livetrack.offline.describe import describe_file
from livetrack.osc.listening import messages_in


def kill_once(folder: Path, after_s: float) -> tuple[float, float, bool]:
    """The seconds that the take and the BVH lack, and whether a strict reader takes the BVH too."""
    with socket.socket(type=socket.SOCK_DGRAM) as engine:
        engine.bind(("127.0.0.1", 0))
        engine.settimeout(120.0)
        url, posed_at, deadline = f"vmc://127.0.0.1:{engine.getsockname()[1]}", list[float](), float("inf")
        command = [sys.executable, "-m", "livetrack", "run", "--source", "demo", "--layout", "11", "--rate", "250"]
        with subprocess.Popen(
            [*command, "--record", "take", "--send", url], cwd=folder, stdout=subprocess.DEVNULL
        ) as run:
            has_bones, streamed_s = False, 0.0
            with suppress(TimeoutError):
                while True:
                    for address, values in messages_in(engine.recv(65536)) or ():
                        has_bones |= address == "/VMC/Ext/Bone/Pos"
                        streamed_s = values[0] if address == "/VMC/Ext/T" else streamed_s
                        posed_at += [streamed_s] * (has_bones and address == "/VMC/Ext/T")
                    deadline = min(deadline, time.perf_counter() + after_s)
                    if (left_s := deadline - time.perf_counter()) < 0.004 and run.poll() is None:
                        time.sleep(max(left_s, 0.0))  # so that the kill falls anywhere in a tick
                        run.kill()
                        engine.settimeout(0.05)
    take, bvh = (describe_file(path) if path.exists() else None for path in (folder / "take.mcap", folder / "take.bvh"))
    try:
        is_strict = not bvh or pybvh.read_bvh_file(folder / "take.bvh").frame_count == bvh["frames"]
    except Exception:
        is_strict = False
    posed_s = posed_at[-1] - posed_at[0] if posed_at else 0.0
    return streamed_s - (take["duration_s"] if take else 0.0), posed_s - (bvh["duration_s"] if bvh else 0.0), is_strict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    moments, outcomes = random.Random(0), []
    for _ in range(parser.parse_args().kills):
        with tempfile.TemporaryDirectory() as folder:
            outcomes.append(kill_once(Path(folder), moments.uniform(0.0, 2.5)))
    take_s, bvh_s, strict = zip(*outcomes, strict=True)
    print(
        f"{len(outcomes)} kills: every file opens; a take lacks at most {max(take_s):.2f} s, a BVH {max(bvh_s):.2f} s"
    )
    print(f"pybvh reads {sum(strict)} of the BVH files whole")
    sys.exit(max(*take_s, *bvh_s) > 0.5)


if __name__ == "__main__":
    main()
